-- Putting a take into the Ardour session, as one undo step. Earlier takes stay on the layers below, muted.
local import = ...
local Target, files, session = import("target"), import("files"), import("session")

local writing = {}

local function find_track(name, is_midi)
  local route = Session:route_by_name(name)
  if route:isnil() then return nil end
  local track = route:to_track()
  if track:isnil() or track:to_midi_track():isnil() == is_midi then
    error(('"%s" is the wrong kind of track; rename it, and run the action again.'):format(name), 0)
  end
  return track
end

local function new_track(name, is_midi)
  local last, mode = ARDOUR.PresentationInfo.max_order, ARDOUR.TrackMode.Normal
  local function add(group)
    if not is_midi then return Session:new_audio_track(1, 2, group, 1, name, last, mode, false, false) end
    local midi = ARDOUR.ChanCount(ARDOUR.DataType("midi"), 1)
    return Session:new_midi_track(midi, midi, true, ARDOUR.PluginInfo(), nil, group, 1, name, last, mode, false, false)
  end
  if not pcall(function() add(ARDOUR.RouteGroup()) end) then add(nil) end -- Ardour 9 wants the first, 7 the second
  return assert(find_track(name, is_midi))
end

-- The region that `work` adds to those that `list` gives.
local function added_by(work, list)
  local known = {}
  for _, region in ipairs(list()) do known[session.id(region)] = true end
  work()
  for _, region in ipairs(list()) do
    if not known[session.id(region)] then return region end
  end
end

local function whole_files()
  local regions = {}
  for _, region in ARDOUR.RegionFactory.regions():iter() do
    if region:whole_file() then table.insert(regions, region) end
  end
  return regions
end

-- Outside the undo step, where an import would go missing from the history. Lyric events become markers.
local function imported(path)
  local paths = C.StringVector()
  paths:push_back(path)
  return added_by(function()
    Editor:do_import(paths, Editing.ImportSerializeFiles, Editing.ImportAsRegion, ARDOUR.SrcQuality.SrcBest,
      ARDOUR.MidiTrackNameSource.SMFTrackName, ARDOUR.MidiTempoMapDisposition.SMFTempoIgnore, session.at(0),
      ARDOUR.PluginInfo(), ARDOUR.Track(), true)
  end, whole_files) or error("Ardour cannot import " .. path, 0)
end

local function undoably(object, change)
  object:to_stateful():clear_changes()
  change()
  Session:add_stateful_diff_command(object:to_statefuldestructible())
end

-- What `covers` lies over the old audio and hides it. Otherwise earlier takes are muted.
local function place(track, source, position, clips, covers)
  local playlist = track:playlist()
  local function regions() return playlist:region_list():table() end
  for _, old in ipairs(covers and {} or regions()) do
    local start, finish = session.edges(old)
    if Target.is_replaced(start, finish, clips) then undoably(old, function() old:set_muted(true) end) end
  end
  undoably(playlist, function()
    -- The playlist makes a copy. A clone of our own would have a new source, without the lyrics.
    local region = added_by(function() playlist:add_region(source, position, 1, false) end, regions)
    region:set_opaque(covers) -- a lead-in would hide the end of the take before it
    region:set_name(clips.name)
  end)
end

local function named_track(name, is_midi) return find_track(name, is_midi) or new_track(name, is_midi) end

-- `anchor` is a clip of the track on which the audio replaces what is there.
function writing.write(clips, anchor)
  local parts, start = {}, session.at(clips.start)
  if clips.midi then
    local track, source = named_track(clips.midi_track or Target.VOCAL, true), imported(clips.midi)
    files.write(session.lyrics_file(source), clips.notes)
    table.insert(parts, { track, source, start, clips, false })
  end
  if clips.audio then
    local track = named_track(anchor and anchor.track or clips.audio_track or Target.GUIDE, false)
    local exact = clips.audio_start and math.floor(clips.audio_start * Session:nominal_sample_rate() + 0.5)
    local position = Temporal.timepos_t(exact or start:samples())
    table.insert(parts, { track, imported(clips.audio), position, clips, anchor ~= nil })
  end
  Session:begin_reversible_command("Songbridge take")
  local succeeded, problem = pcall(function()
    for _, part in ipairs(parts) do place(table.unpack(part)) end
  end)
  Session:commit_reversible_command(nil)
  if not succeeded then error(problem, 0) end
end

function writing.has_guide_at(clips)
  local track, name = find_track(Target.GUIDE, false), clips.audio:match("([^/\\]*)%.wav$")
  for _, region in ipairs(track and track:playlist():region_list():table() or {}) do
    if region:source(0):name():find(name, 1, true) then
      return math.abs(region:position():samples() - session.at(clips.start):samples()) <= 1
    end
  end
end

return writing
