-- What the tests do in Ardour, as a user would with the mouse.
local t = {}

function t.at(beat) return Temporal.timepos_t.from_ticks(math.floor(beat * 1920 + 0.5)) end

local function beats(value)
  local ticks = math.floor(value * 1920 + 0.5)
  return Temporal.Beats(ticks // 1920, ticks % 1920)
end

function t.set_tempo(beat, bpm)
  local map = Temporal.TempoMap.write_copy()
  map:set_tempo(Temporal.Tempo(bpm, bpm, 4), t.at(beat))
  Temporal.TempoMap.update(map)
end

function t.set_meter(beat, numerator, denominator)
  local map = Temporal.TempoMap.write_copy()
  map:set_meter(Temporal.Meter(numerator, denominator), t.at(beat))
  Temporal.TempoMap.update(map)
end

function t.track(name)
  local route = Session:route_by_name(name)
  if not route:isnil() then return route:to_track() end
  local midi = ARDOUR.ChanCount(ARDOUR.DataType("midi"), 1)
  return Session:new_midi_track(midi, midi, true, ARDOUR.PluginInfo(), nil, nil, 1, name,
    ARDOUR.PresentationInfo.max_order, ARDOUR.TrackMode.Normal, false, false):front()
end

-- Each note is its start and length in the region, then its pitch.
function t.add_region(track_name, name, position, length, notes)
  local track = t.track(track_name)
  local blank = track:bounce_range(t.at(4000):samples(), t.at(4001):samples(), ARDOUR.InterThreadInfo(),
    ARDOUR.LuaAPI.nil_proc(), false, name)
  track:playlist():add_region(ARDOUR.RegionFactory.clone_region(blank, true, false), t.at(position), 1, false)
  local region = track:playlist():top_region_at(t.at(position + 0.01)):to_midiregion()
  local edit = region:model():new_note_diff_command("notes")
  for _, note in ipairs(notes) do edit:add(ARDOUR.LuaAPI.new_noteptr(0, beats(note[1]), beats(note[2]), note[3], 90)) end
  region:model():apply_diff_command_as_commit(Session, edit)
  region:set_length(Temporal.timecnt_t.from_ticks(length * 1920))
  region:set_name(name)
  return region
end

-- `length` seconds of a file, from `offset` on, at half its level.
function t.add_audio(track_name, name, position, path, offset, length)
  Session:new_audio_track(2, 2, nil, 1, track_name, ARDOUR.PresentationInfo.max_order,
    ARDOUR.TrackMode.Normal, false, false)
  local track, paths = t.track(track_name), C.StringVector()
  paths:push_back(path)
  Editor:do_import(paths, Editing.ImportSerializeFiles, Editing.ImportToTrack, ARDOUR.SrcQuality.SrcBest,
    ARDOUR.MidiTrackNameSource.SMFTrackName, ARDOUR.MidiTempoMapDisposition.SMFTempoIgnore,
    Temporal.timepos_t(t.at(position):samples()), ARDOUR.PluginInfo(), track, false)
  local region = track:playlist():region_list():table()[1]
  region:set_length(Temporal.timecnt_t(math.floor(length * 44100)))
  region:set_start(Temporal.timepos_t(math.floor(offset * 44100 + 0.5)))
  region:to_audioregion():set_scale_amplitude(0.5)
  region:set_name(name)
end

local function regions_of(track) return track:to_track():playlist():region_list():table() end

function t.region(name)
  for track in Session:get_tracks():iter() do
    for _, region in ipairs(regions_of(track)) do
      if region:name() == name then return region end
    end
  end
  error("no region " .. name)
end

function t.select(names)
  local views = ArdourUI.SelectionList()
  for _, name in ipairs(names) do views:push_back(Editor:regionview_from_region(t.region(name))) end
  Editor:get_selection():clear_all()
  if #names > 0 then Editor:set_selection(views, ArdourUI.SelectionOp.Set) end
end

function t.select_top_vocal(beat)
  t.track("Songbridge vocal"):playlist():top_region_at(t.at(beat)):set_name("top " .. os.clock())
  t.select({ t.track("Songbridge vocal"):playlist():top_region_at(t.at(beat)):name() })
end

function t.view(track_name, first, last)
  local track, views = Session:route_by_name(track_name), {}
  for _, region in ipairs(track:isnil() and {} or regions_of(track)) do
    local start, midi, notes = region:position():ticks() / 1920, region:to_midiregion(), {}
    for index, note in ipairs(midi:isnil() and {} or ARDOUR.LuaAPI.note_list(midi:model()):table()) do
      local whole, ticks = note:time():str():match("(%d+):(%d+)")
      notes[index] = { start + whole + ticks / 1920 - region:start():ticks() / 1920, note:note() }
    end
    if start >= first and start < last then
      table.insert(views, {
        name = region:name(), muted = region:muted(), layer = region:layer(), notes = notes, start = start,
        seconds = region:position():samples() / 44100, path = region:source(0):to_filesource():path(),
      })
    end
  end
  table.sort(views, function(a, b) return a.layer < b.layer end)
  return views
end

local function banner()
  for location in Session:locations():list():iter() do
    if location:name():find("^Songbridge") then return location end
  end
end

function t.banner() return banner() and banner():name() end
function t.clear_banner() return banner() and Session:locations():remove(banner()) end

function t.serve(folder)
  return function()
    local file = io.open(folder .. "/test.lua")
    if not file then return end
    local code = file:read("a")
    file:close()
    os.remove(folder .. "/test.lua")
    local succeeded, value = pcall(function() return assert(load("local t = ...; " .. code))(t) end)
    file = io.open(folder .. "/test.partial", "w")
    file:write(("[%s, %s]"):format(succeeded, loadfile(folder .. "/json.lua")()(value)))
    file:close()
    os.rename(folder .. "/test.partial", folder .. "/test.json")
  end
end

return t
