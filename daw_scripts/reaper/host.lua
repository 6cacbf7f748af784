-- REAPER 6 and 7, as the shared scripts see a host. Times are quarter notes unless they say otherwise.
local import = ...
local installed, project = import("installed"), import("project")

local ACTIVE = -1
local SILENT_AFTER = 2 -- seconds without a heartbeat
-- GetUserInputs merges fields whose defaults have unpaired quotes or brackets, so lookalikes stand in for them.
local LOOKALIKES = { ["'"] = "ʼ", ['"'] = "＂", ["("] = "（", [")"] = "）", ["["] = "［", ["]"] = "］" }

local host = { now = reaper.time_precise }
for name, member in pairs(project) do host[name] = member end

function host.write(clips, anchor) import("writing").write(clips, anchor) end
function host.has_guide_at(clips) return import("writing").has_guide_at(clips) end
function host.undo() reaper.Undo_DoUndo2(0) end

-- A closed project's tab, and so its handle, is used again by the next one.
local function identity(handle, path) return tostring(handle) .. " " .. path end

function host.project() return identity(reaper.EnumProjects(ACTIVE, "")) end

function host.is_open(wanted)
  for index = 0, math.huge do
    local handle, path = reaper.EnumProjects(index, "")
    if not handle or identity(handle, path) == wanted then return handle ~= nil end
  end
end

function host.is_recording() return reaper.GetPlayState() & 4 ~= 0 end
function host.revision() return reaper.GetProjectStateChangeCount(0) end
function host.media_folder() return reaper.GetProjectPath("") end

function host.sample_rate()
  local rate = math.floor(reaper.GetSetProjectInfo(0, "PROJECT_SRATE", 0, false))
  return rate >= 16000 and rate <= 192000 and rate or nil
end

-- The help bar under the track list, and for what must not be missed, the console. Neither waits for a click.
function host.show(text) reaper.Help_Set("Songbridge: " .. text, false) end
function host.log() end

function host.warn(text)
  host.show(text)
  reaper.ShowConsoleMsg("Songbridge: " .. text .. "\n")
end
host.alert = host.warn

function host.ask(title, labels, defaults)
  local typed = table.concat(defaults, "\n"):gsub(".", LOOKALIKES)
  local captions = table.concat(labels, ",") .. ",extrawidth=400,separator=\n"
  local confirmed, text = reaper.GetUserInputs(title, #labels, captions, typed)
  if not confirmed then return nil end
  for plain, lookalike in pairs(LOOKALIKES) do text = text:gsub(lookalike, plain) end
  local answers = {}
  for answer in (text .. ("\n"):rep(#labels)):gmatch("([^\n]*)\n") do table.insert(answers, answer) end
  return answers
end

function host.start_daemon() reaper.ExecProcess(installed.start, -2) end

function host.tick() reaper.SetExtState("Songbridge", "heartbeat", tostring(os.time()), false) end

-- The listener is a script of its own, since starting an action that still runs makes REAPER ask a question.
function host.wake_listener()
  if os.time() - (tonumber(reaper.GetExtState("Songbridge", "heartbeat")) or 0) <= SILENT_AFTER then return end
  local command = reaper.AddRemoveReaScript(true, 0, installed.listener, true)
  if command == 0 then error("The listener script is missing; run `songbridge install reaper` again.", 0) end
  reaper.Main_OnCommand(command, 0)
end

return host
