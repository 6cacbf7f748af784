-- Putting a take into the active REAPER project, as one undo step.
local import = ...
local Target, project = import("target"), import("project")

local NEAR = 1e-3 -- beats
local ALL_STATE, REBUILD_MISSING_PEAKS = -1, 40047

local writing = {}

local function find_track(name)
  for index = 0, reaper.CountTracks(0) - 1 do
    local track = reaper.GetTrack(0, index)
    if project.track_name(track) == name then return track end
  end
end

local function new_track(name)
  local index = reaper.CountTracks(0)
  reaper.InsertTrackAtIndex(index, true)
  local track = reaper.GetTrack(0, index)
  reaper.GetSetMediaTrackInfo_String(track, "P_NAME", name, true)
  return track
end

-- The item that holds earlier takes of this span, and those that the new take replaces.
local function earlier_items(track, clips)
  local same, replaced = nil, {}
  for index = 0, reaper.CountTrackMediaItems(track) - 1 do
    local item = reaper.GetTrackMediaItem(track, index)
    local start, finish = project.edges(item)
    local fits = math.abs(start - clips.start) < NEAR and math.abs(finish - clips["end"]) < NEAR
    -- An edit has the gain of the audio that it was made from already.
    if fits and not same and not (clips.in_place and reaper.GetMediaItemInfo_Value(item, "D_VOL") ~= 1) then
      same = item
    elseif Target.is_replaced(start, finish, clips) then
      table.insert(replaced, item)
    end
  end
  return same, replaced
end

local function named_track(name) return find_track(name) or new_track(name) end

-- An edit has its own fades, so REAPER's would only make a dip.
local function split_at(track, seconds)
  for index = reaper.CountTrackMediaItems(track) - 1, 0, -1 do
    local left, beat = reaper.GetTrackMediaItem(track, index), project.beat(seconds)
    local start, finish = project.edges(left)
    if start < beat - NEAR and finish > beat + NEAR then
      local right = reaper.SplitMediaItem(left, seconds)
      reaper.SetMediaItemInfo_Value(left, "D_FADEOUTLEN", 0)
      reaper.SetMediaItemInfo_Value(right, "D_FADEINLEN", 0)
    end
  end
end

-- An edit's audio has a place of its own, which is exact to the sample.
local function seconds_of(clips)
  local start = tonumber(clips.audio_start) or project.seconds(clips.start)
  return start, clips.audio_start and start + tonumber(clips.audio_seconds) or project.seconds(clips["end"])
end

local function add_take(track, source, clips)
  local item, replaced = earlier_items(track, clips)
  for _, old in ipairs(replaced) do reaper.SetMediaItemInfo_Value(old, "B_MUTE", 1) end
  if not item then
    local position, finish = seconds_of(clips)
    item = reaper.AddMediaItemToTrack(track)
    reaper.SetMediaItemInfo_Value(item, "D_POSITION", position)
    reaper.SetMediaItemInfo_Value(item, "D_LENGTH", finish - position)
    reaper.SetMediaItemInfo_Value(item, "D_FADEINLEN", 0)
    reaper.SetMediaItemInfo_Value(item, "D_FADEOUTLEN", 0)
  end
  reaper.SetMediaItemInfo_Value(item, "B_LOOPSRC", 0)
  reaper.SetMediaItemInfo_Value(item, "B_MUTE", 0)
  local take = reaper.AddTakeToMediaItem(item)
  reaper.SetMediaItemTake_Source(take, source)
  reaper.GetSetMediaItemTakeInfo_String(take, "P_NAME", clips.name, true)
  reaper.SetActiveTake(take)
end

local function source_of(path)
  return path and (reaper.PCM_Source_CreateFromFile(path) or error("REAPER cannot open " .. path, 0))
end

-- `anchor` is a clip of the track on which the audio replaces what is there.
function writing.write(clips, anchor)
  local notes, guide = source_of(clips.midi), source_of(clips.audio)
  reaper.Undo_BeginBlock2(0)
  local succeeded, problem = pcall(function()
    for _, edge in ipairs(anchor and { seconds_of(clips) } or {}) do split_at(anchor.track_handle, edge) end
    if notes then add_take(named_track(clips.midi_track or Target.VOCAL), notes, clips) end
    if guide then
      add_take(anchor and anchor.track_handle or named_track(clips.audio_track or Target.GUIDE), guide, clips)
    end
  end)
  reaper.Undo_EndBlock2(0, "Songbridge take", ALL_STATE)
  if guide then reaper.Main_OnCommand(REBUILD_MISSING_PEAKS, 0) end
  reaper.UpdateArrange()
  if not succeeded then error(problem, 0) end
end

function writing.has_guide_at(clips)
  local track = find_track(Target.GUIDE)
  local item = track and earlier_items(track, clips)
  local take = item and reaper.GetActiveTake(item)
  return take and reaper.GetMediaSourceFileName(reaper.GetMediaItemTake_Source(take), "") == clips.audio
end

return writing
