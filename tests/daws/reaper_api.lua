-- The part of REAPER's API that the scripts may call, from its generated help for 6.24 and 7.08.
-- Any other name, argument or key is an error, and so is an edit outside an undo block.
local t = ...
local api = {}

-- Each letter is an argument: Project, tRack, Item, taKe, source (C), integer, number, boolean or string.
-- A "?" marks a string that only version 6 needs.
local HANDLES = { R = "MediaTrack", I = "MediaItem", K = "MediaItem_Take", C = "PCM_source" }
local TYPES = { n = "number", b = "boolean", s = "string", f = "function" }

local function fits(letter, value)
  if letter == "P" then return value == 0 end
  if letter == "i" then return type(value) == "number" and math.tointeger(value) ~= nil end
  if letter == "?" then return value == "" or (value == nil and t.version >= 7) end
  if HANDLES[letter] then return type(value) == "table" and value.kind == HANDLES[letter] and not value.deleted end
  return type(value) == TYPES[letter]
end

local function define(name, signature, work)
  api[name] = function(...)
    assert(select("#", ...) <= #signature, name .. " has too many arguments")
    for index = 1, #signature do
      if not fits(signature:sub(index, index), (select(index, ...))) then
        error(("bad argument #%d to '%s'"):format(index, name), 2)
      end
    end
    return work(...)
  end
end

local function change(object, key, value)
  local old, block = object[key], assert(t.block, "an edit outside an undo block")
  table.insert(block, function() object[key] = old end)
  object[key], t.project.changes = value, t.project.changes + 1
end

local function append(list, value)
  change(list, #list + 1, value)
  return value
end

local NEW_IN_7 = { I_FREEMODE = true, C_LANEPLAYS = true } -- REAPER answers 0 to a key that it does not know

local function value_of(object, key)
  assert(key:match("^[BCDI]_") and object[key], "unknown key " .. key)
  return NEW_IN_7[key] and t.version < 7 and 0.0 or object[key] + 0.0
end

local function text_of(object, key, text, is_set)
  if key == "GUID" and not is_set then return true, ("{%08X}"):format(object.id) end
  assert(key == "P_NAME" and object.P_NAME, "unknown key " .. key)
  if is_set then change(object, key, text) end
  return true, object[key]
end

local function nothing() end

define("time_precise", "", function() return t.now() end)
define("defer", "f", function(work) table.insert(t.deferred, work) end)
define("atexit", "f", nothing)
define("get_action_context", "", function() return false, t.script end)
define("GetExtState", "ss", function(section, key) return t.state[section .. key] or "" end)
define("SetExtState", "sssb", function(section, key, value) t.state[section .. key] = value end)
define("Help_Set", "sb", function(text) table.insert(t.status, text) end)
define("ShowConsoleMsg", "s", function(text) table.insert(t.console, text) end)
define("UpdateArrange", "", nothing)
define("ExecProcess", "si", function(command, timeout)
  assert(timeout < 0, "waiting for a process would block REAPER")
  os.execute(command .. " >/dev/null 2>&1 &")
end)
define("AddRemoveReaScript", "bisb", function(_, _, path)
  t.registered = path
  return io.open(path) and 55000 or 0
end)
define("Main_OnCommand", "ii", function(command)
  if command == 55000 then return t.run_script(t.registered) end
  assert(command == 40047, "unknown action")
end)
define("GetUserInputs", "siss", function(_, count, captions, defaults)
  assert(count <= 16 and select(2, captions:gsub(",", "")) == count + 1, "a comma splits a caption")
  assert(captions:find("separator=\n", 1, true) and not defaults:find("['\"()%[%]]"), "the fields would merge")
  local fields = {}
  for field in (defaults .. "\n"):gmatch("([^\n]*)\n") do table.insert(fields, field) end
  assert(#fields == count)
  for index, typed in pairs(t.typed or {}) do fields[index] = typed end
  return t.typed ~= nil, table.concat(fields, "\n")
end)

define("EnumProjects", "i?", function(index)
  local project = index < 0 and t.project or t.projects[index + 1]
  return project, project and project.path
end)
define("GetProjectPath", "?", function() return t.project.path:match("^(.*)/") .. "/Média" end)
define("GetProjectStateChangeCount", "P", function() return t.project.changes end)
define("GetPlayState", "", function() return t.project.play_state end)
define("GetSetProjectInfo", "Psnb", function(_, key, _, is_set) return assert(key == "PROJECT_SRATE" and not is_set) and 44100.0 end)
define("GetSet_LoopTimeRange2", "Pbbnnb", function(_, is_set, is_loop)
  assert(not (is_set or is_loop))
  return t.seconds(t.project.selection[1]), t.seconds(t.project.selection[2])
end)
define("TimeMap2_timeToQN", "Pn", function(_, seconds) return t.beat(seconds) end)
define("TimeMap2_QNToTime", "Pn", function(_, beat) return t.seconds(beat) end)
define("TimeMap_QNToMeasures", "Pn", function(_, beat)
  local bar, start, finish = t.bar(function(_, first, length) return math.floor((beat - first) / length) end)
  return bar + 1, start, finish
end)
define("TimeMap_GetMeasureInfo", "Pi", function(_, bar)
  local _, start, finish, numerator, denominator = t.bar(function(before) return bar - before end)
  return t.seconds(start), start, finish, numerator, denominator
end)
define("CountProjectMarkers", "P", function() return #t.project.markers, #t.project.markers, 0 end)
define("EnumProjectMarkers3", "Pi", function(_, index)
  local marker = t.project.markers[index + 1]
  return index + 1, false, t.seconds(marker[1]), 0.0, marker[2], index + 1, 0
end)

define("CountTracks", "P", function() return #t.project.tracks end)
define("GetTrack", "Pi", function(_, index) return t.project.tracks[index + 1] end)
define("GetParentTrack", "R", function(track) return track.parent end)
define("IsTrackSelected", "R", function(track) return track.selected or false end)
define("GetMediaTrackInfo_Value", "Rs", value_of)
define("GetSetMediaTrackInfo_String", "Rssb", text_of)
define("InsertTrackAtIndex", "ib", function(index)
  assert(index == #t.project.tracks, "the user's tracks would move")
  t.track("new " .. index)
  append(t.project.tracks, table.remove(t.project.tracks))
end)

define("CountTrackMediaItems", "R", function(track) return #track.items end)
define("GetTrackMediaItem", "Ri", function(track, index) return track.items[index + 1] end)
define("AddMediaItemToTrack", "R", function(track) return append(track.items, t.blank_item()) end)
define("IsMediaItemSelected", "I", function(item) return item.selected or false end)
define("GetMediaItemInfo_Value", "Is", value_of)
define("SetMediaItemInfo_Value", "Isn", function(item, key, value) return value_of(item, key) and change(item, key, value) end)
define("GetSetMediaItemInfo_String", "Issb", text_of)

define("GetActiveTake", "I", function(item) return item.active end)
define("SetActiveTake", "K", function(take) change(take.item, "active", take) end)
define("AddTakeToMediaItem", "I", function(item) return append(item.takes, t.blank_take(item)) end)
define("TakeIsMIDI", "K", function(take) return take.source.notes ~= nil end)
define("GetMediaItemTakeInfo_Value", "Ks", value_of)
define("GetSetMediaItemTakeInfo_String", "Kssb", text_of)
define("GetMediaItemTake_Source", "K", function(take) return take.source end)
define("SetMediaItemTake_Source", "KC", function(take, source) change(take, "source", source) end)
define("PCM_Source_CreateFromFile", "s", t.source)
define("GetMediaSourceFileName", "C?", function(source) return source.path or "" end)
define("GetMediaSourceLength", "C", function(source) return source.beats or source.seconds, source.beats ~= nil end)
define("GetMediaSourceParent", "C", function(source) return source.parent end)
define("GetTakeNumStretchMarkers", "K", function(take) return take.stretch_markers or 0 end)
define("SplitMediaItem", "In", function(left, seconds)
  local right, kept = t.blank_item(), seconds - left.D_POSITION
  assert(kept > 0 and kept < left.D_LENGTH, "REAPER would return nil")
  right.D_POSITION, right.D_LENGTH, right.D_VOL, right.B_MUTE = seconds, left.D_LENGTH - kept, left.D_VOL, left.B_MUTE
  right.active = t.blank_take(right)
  right.takes, right.active.source = { right.active }, left.active.source
  right.active.D_STARTOFFS = left.active.D_STARTOFFS + kept
  change(left, "D_LENGTH", kept)
  change(left, "D_FADEOUTLEN", 0.01)
  for _, track in ipairs(t.project.tracks) do
    for _, item in ipairs(track.items) do
      if item == left then return append(track.items, right) end
    end
  end
end)

define("MIDI_GetProjQNFromPPQPos", "Kn", t.song_beat)
define("MIDI_CountEvts", "K", function(take)
  return true, #take.source.notes, #take.source.controls, #take.source.texts
end)
define("MIDI_GetNote", "Ki", function(take, index)
  local note = take.source.notes[index + 1]
  return true, false, note[5], note[1] + 0.0, note[2] + 0.0, 0, note[3], note[4]
end)
define("MIDI_GetCC", "Ki", function(take, index)
  local ticks, control, value = table.unpack(take.source.controls[index + 1])
  return true, false, false, ticks + 0.0, 0xB0, 0, control, value
end)
define("MIDI_GetTextSysexEvt", "Ki", function(take, index)
  return true, false, false, table.unpack(take.source.texts[index + 1])
end)

define("Undo_BeginBlock2", "P", function() t.block = assert(not t.block) and {} end)
define("Undo_EndBlock2", "Psi", function()
  table.insert(t.project.history, assert(t.block))
  t.block = nil
end)
define("Undo_DoUndo2", "P", function()
  local block = table.remove(t.project.history)
  for index = #block, 1, -1 do block[index]() end
  t.project.changes = t.project.changes + 1
end)

return setmetatable({}, {
  __index = function(_, name) return api[name] or error("REAPER has no function " .. name, 2) end,
  __newindex = function() error("the API is read-only", 2) end,
})
