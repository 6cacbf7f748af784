-- Reading the Ardour session. Regions are kept by id, since one that outlives its session brings Ardour down.
local import = ...
local files = import("files")

local TICKS = 1920

local session = { BANNER = "Songbridge » " }

function session.at(beat) return Temporal.timepos_t.from_ticks(math.floor(beat * TICKS + 0.5)) end
function session.seconds(beat) return session.at(beat):samples() / Session:nominal_sample_rate() end

-- Ardour 7 gives beats only as text.
local function from_beats(beats)
  local whole, ticks = beats:str():match("(-?%d+):(-?%d+)")
  return tonumber(whole) + tonumber(ticks) / TICKS
end

-- The end and the meter of the bar that starts at this beat. Exactly on a change, Ardour gives the old meter.
function session.bar(beat)
  local meter = Temporal.TempoMap.read():meter_at(session.at(beat + 1 / TICKS))
  local numerator, denominator = meter:divisions_per_bar(), meter:note_value()
  return beat + 4 * numerator / denominator, numerator, denominator
end

function session.time_selection()
  local range = Editor:get_selection().time
  if range:end_sample() > range:start_sample() then
    return range:start_time():ticks() / TICKS, range:end_time():ticks() / TICKS
  end
end

function session.is_banner(location) return location:name():sub(1, #session.BANNER) == session.BANNER end

function session.markers()
  local markers = {}
  for location in Session:locations():list():iter() do
    if (location:is_mark() or location:is_range_marker()) and not session.is_banner(location) then
      table.insert(markers, { beat = location:start():ticks() / TICKS, name = location:name() })
    end
  end
  return markers
end

function session.id(region) return region:to_stateful():id():to_s() end

function session.edges(region)
  local start = region:position():ticks() / TICKS
  return start, start + region:length():ticks() / TICKS
end

function session.clips()
  local clips, selected, number = {}, {}, 0
  for region in Editor:get_selection().regions:regionlist():iter() do selected[session.id(region)] = true end
  for route in Session:get_tracks():iter() do
    number = number + 1
    local name, muted, soloed = route:name(), route:muted() or not route:active(), route:soloed()
    local is_audio = route:to_track():to_midi_track():isnil()
    for region in route:to_track():playlist():region_list():iter() do
      local id, start, finish = session.id(region), session.edges(region)
      table.insert(clips, {
        id = id, start = start, finish = finish, selected = selected[id], muted = region:muted(),
        layer = region:layer(), track = name, track_number = number, track_muted = muted, soloed = soloed,
        track_selected = route:is_selected(), is_audio = is_audio,
      })
    end
  end
  table.sort(clips, function(a, b) return a.layer < b.layer end)
  return clips
end

-- Lua cannot read the markers that Ardour makes of lyrics, so a copy lies beside the session's source.
function session.lyrics_file(region) return region:source(0):to_filesource():path() .. ".lyrics" end

local function region_of(clip)
  local region = ARDOUR.RegionFactory.region_by_id(PBD.ID(clip.id))
  if region:isnil() then error("A selected region was deleted meanwhile; run the action again.", 0) end
  return region
end

-- Facts about an audio clip. Its times are seconds. Ardour stretches and reverses into new files.
function session.sound(clip)
  local region, rate, paths = region_of(clip), Session:nominal_sample_rate(), {}
  local audio = region:to_audioregion()
  for channel = 1, audio:n_channels() do
    local file = region:source(channel - 1):to_filesource()
    if file:isnil() then return { files = { "" }, start = 0, length = 1, offset = 0, gain = 1, plain = false } end
    if file:path() ~= paths[#paths] then table.insert(paths, file:path()) end -- an embedded file holds both channels
  end
  return {
    files = paths, start = region:position():samples() / rate, length = region:length():samples() / rate,
    offset = region:start():samples() / rate, gain = audio:scale_amplitude(), opaque = region:opaque(), plain = true,
  }
end

-- Facts about a MIDI clip, and a function that hands its next event to `add`, or returns false after the last.
function session.open(clip)
  local region = region_of(clip)
  local trimmed = region:start():ticks() / TICKS
  local notes = ARDOUR.LuaAPI.note_list(region:to_midiregion():model())
  local next_note = notes:iter()
  local next_lyric = (files.read(session.lyrics_file(region)) or ""):gmatch("(%S+) %S+ %d+ %d+ ([^\n]+)")
  return { shift = clip.start - trimmed, opaque = region:opaque() }, function(add)
    local note = notes and next_note() -- naming the list keeps it alive for its iterator
    if note then
      local start = from_beats(note:time())
      -- Ardour does not play the rest of a note whose start is trimmed away.
      if start >= trimmed then
        add.note(start, start + from_beats(note:length()), note:note(), note:velocity(), note:channel())
      end
      return true
    end
    notes = nil
    local start, lyric = next_lyric()
    if start then add.lyric(tonumber(start), lyric) end
    return start ~= nil
  end
end

return session
