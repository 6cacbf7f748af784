-- Reading the active REAPER project.
local project = {}

local LYRIC, CONTROLLER, SUSTAIN, FIXED_LANES = 5, 0xB0, 64, 2
local INSIDE = 1e-4 -- beats past a barline, so that rounding cannot land in the bar before

function project.beat(seconds) return reaper.TimeMap2_timeToQN(0, seconds) end
function project.seconds(beat) return reaper.TimeMap2_QNToTime(0, beat) end

-- The end and the meter of the bar that this beat is in.
function project.bar(beat)
  local counted_from_one = reaper.TimeMap_QNToMeasures(0, beat + INSIDE)
  local _, _, finish, numerator, denominator = reaper.TimeMap_GetMeasureInfo(0, counted_from_one - 1)
  return finish, numerator, denominator
end

function project.time_selection()
  local start, finish = reaper.GetSet_LoopTimeRange2(0, false, false, 0, 0, false)
  if finish > start then return project.beat(start), project.beat(finish) end
end

function project.markers()
  local markers = {}
  for index = 0, reaper.CountProjectMarkers(0) - 1 do
    local _, _, position, _, name = reaper.EnumProjectMarkers3(0, index)
    markers[index + 1] = { beat = project.beat(position), name = name }
  end
  return markers
end

function project.track_name(track) return (select(2, reaper.GetSetMediaTrackInfo_String(track, "P_NAME", "", false))) end

function project.edges(item)
  local position = reaper.GetMediaItemInfo_Value(item, "D_POSITION")
  return project.beat(position), project.beat(position + reaper.GetMediaItemInfo_Value(item, "D_LENGTH"))
end

-- Mute and solo reach down from folders.
local function inherits(track, key)
  return track ~= nil and (reaper.GetMediaTrackInfo_Value(track, key) ~= 0 or inherits(reaper.GetParentTrack(track), key))
end

function project.clips()
  local clips = {}
  for number = 0, reaper.CountTracks(0) - 1 do
    local track = reaper.GetTrack(0, number)
    local name, muted, soloed = project.track_name(track), inherits(track, "B_MUTE"), inherits(track, "I_SOLO")
    local has_lanes = reaper.GetMediaTrackInfo_Value(track, "I_FREEMODE") == FIXED_LANES
    for index = 0, reaper.CountTrackMediaItems(track) - 1 do
      local item = reaper.GetTrackMediaItem(track, index)
      local take = reaper.GetActiveTake(item)
      if take then
        local start, finish = project.edges(item)
        local in_silent_lane = has_lanes and reaper.GetMediaItemInfo_Value(item, "C_LANEPLAYS") == 0
        table.insert(clips, {
          id = select(2, reaper.GetSetMediaItemInfo_String(item, "GUID", "", false)),
          item = item, take = take, is_audio = not reaper.TakeIsMIDI(take), track_handle = track,
          start = start, finish = finish, selected = reaper.IsMediaItemSelected(item),
          muted = in_silent_lane or reaper.GetMediaItemInfo_Value(item, "B_MUTE") ~= 0,
          track = name, track_number = number, track_muted = muted, soloed = soloed,
          track_selected = reaper.IsTrackSelected(track),
        })
      end
    end
  end
  return clips
end

-- Facts about an audio clip. Its times are seconds.
function project.sound(clip)
  local item, take, source = clip.item, clip.take, reaper.GetMediaItemTake_Source(clip.take)
  local offset = reaper.GetMediaItemTakeInfo_Value(take, "D_STARTOFFS")
  local length = reaper.GetMediaItemInfo_Value(item, "D_LENGTH")
  local loops = reaper.GetMediaItemInfo_Value(item, "B_LOOPSRC") ~= 0
    and (offset < 0 or offset + length > reaper.GetMediaSourceLength(source) + 1e-3)
  return {
    files = { reaper.GetMediaSourceFileName(source, "") },
    start = reaper.GetMediaItemInfo_Value(item, "D_POSITION"), length = length, offset = offset,
    gain = reaper.GetMediaItemInfo_Value(item, "D_VOL") * reaper.GetMediaItemTakeInfo_Value(take, "D_VOL"),
    -- A section or a reversed take is a source that wraps the file's.
    plain = not loops and not reaper.GetMediaSourceParent(source) and reaper.GetTakeNumStretchMarkers(take) == 0
      and reaper.GetMediaItemTakeInfo_Value(take, "D_PLAYRATE") == 1
      and reaper.GetMediaItemTakeInfo_Value(take, "D_PITCH") == 0,
  }
end

-- Facts about a MIDI clip, and a function that hands its next event to `add`, or returns false after the last.
function project.open(clip)
  local take = clip.take
  local function beat(ticks) return reaper.MIDI_GetProjQNFromPPQPos(take, ticks) end -- with offset and play rate
  local facts = { shift = 0, transpose = math.floor(reaper.GetMediaItemTakeInfo_Value(take, "D_PITCH") + 0.5) }
  local length, in_beats = reaper.GetMediaSourceLength(reaper.GetMediaItemTake_Source(take))
  if reaper.GetMediaItemInfo_Value(clip.item, "B_LOOPSRC") ~= 0 and length > 0 then
    local first, pass = beat(0), length / reaper.GetMediaItemTakeInfo_Value(take, "D_PLAYRATE")
    facts.loop = { first, in_beats and first + pass or project.beat(project.seconds(first) + pass) }
    local period = facts.loop[2] - first
    facts.shift = -period * math.max(math.ceil((first - clip.start) / period - 1e-6), 0) -- it loops backward too
  end
  local _, notes, controls, texts = reaper.MIDI_CountEvts(take)
  local index = -1
  return facts, function(add)
    index = index + 1
    if index < notes then
      local _, _, muted, start, finish, channel, pitch, velocity = reaper.MIDI_GetNote(take, index)
      if not muted then add.note(beat(start), beat(finish), pitch, velocity, channel) end
    elseif index < notes + controls then
      local _, _, muted, ticks, kind, channel, control, value = reaper.MIDI_GetCC(take, index - notes)
      if kind == CONTROLLER and control == SUSTAIN and not muted then add.pedal(beat(ticks), value, channel) end
    elseif index < notes + controls + texts then
      local _, _, muted, ticks, kind, text = reaper.MIDI_GetTextSysexEvt(take, index - notes - controls)
      if kind == LYRIC and not muted then add.lyric(beat(ticks), text) end
    end
    return index < notes + controls + texts
  end
end

return project
