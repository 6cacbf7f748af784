-- Ardour 7 to 9, as the shared scripts see a host. Times are quarter notes unless they say otherwise.
local import = ...
local files, installed, session = import("files"), import("installed"), import("session")
local settings = import("settings")

local SILENT_AFTER = 6 -- seconds without a heartbeat
local SHOWN_BRIEFLY, SHOWN_LONG = 3, 15 -- seconds
-- Its length is also what makes the boxes wide enough for lyrics.
local DIALOG_FOOTER = 'An empty box means the default. These options are remembered, and "another take" repeats them.'

local host = {}
for name, member in pairs(session) do host[name] = member end

function host.write(clips, anchor) import("writing").write(clips, anchor) end
function host.has_guide_at(clips) return import("writing").has_guide_at(clips) end
function host.undo() Editor:undo(1) end

function host.now() return ARDOUR.LuaAPI.monotonic_time() / 1e6 end
function host.project() return Session and Session:path() .. "/" .. Session:snap_name() end
function host.is_open(project) return host.project() == project end
function host.is_recording() return Session ~= nil and Session:actively_recording() end
function host.revision() end -- a region's notes are copied in one call
function host.media_folder() end -- importing copies the files
function host.sample_rate() return Session:nominal_sample_rate() end

local banner_until, seen_project = nil, nil

local function remove_banner()
  banner_until = nil
  for location in Session:locations():list():iter() do
    if session.is_banner(location) then Session:locations():remove(location) end
  end
end

-- Ardour's progress window would block the editor, so a range marker across the view serves as a banner.
local function banner(text, seconds)
  if not Session then return end
  remove_banner()
  local left, page = Editor:leftmost_sample(), Editor:current_page_samples()
  local range = Session:locations():add_range(Temporal.timepos_t(left), Temporal.timepos_t(left + 2 * page))
  range:set_name(session.BANNER .. text)
  banner_until = seconds and host.now() + seconds
end

function host.log(text) print("Songbridge: " .. text) end

local warned_until = -math.huge

function host.show(text, is_last, is_worth_reading)
  if host.now() > warned_until or text == "Reading the selection" then
    warned_until = -math.huge
    banner(text, is_last and (is_worth_reading and SHOWN_LONG or SHOWN_BRIEFLY))
  end
end

function host.warn(text)
  host.log(text)
  banner(text, SHOWN_LONG)
  warned_until = host.now() + SHOWN_LONG
end

function host.alert(text)
  LuaDialog.Message("Songbridge", text, LuaDialog.MessageType.Info, LuaDialog.ButtonType.Close):run()
end

function host.ask(title, labels, defaults)
  local boxes, answers = {}, {}
  for index, label in ipairs(labels) do
    boxes[index] = { type = "entry", key = "box" .. index, title = label, default = defaults[index] }
  end
  table.insert(boxes, { type = "label", title = DIALOG_FOOTER, colspan = 2 })
  local typed = LuaDialog.Dialog(title, boxes):run()
  if not typed then return nil end
  for index in ipairs(labels) do answers[index] = typed["box" .. index] end
  return answers
end

function host.start_daemon() os.execute(installed.start) end

function host.tick()
  -- A session that was saved with a banner still has it when it is opened again.
  if Session and (seen_project ~= host.project() or (banner_until and host.now() > banner_until)) then
    remove_banner()
  end
  seen_project = host.project()
end

-- Actions and hooks share no memory, and an action cannot add a hook.
function host.wake_listener()
  if os.time() - (tonumber(files.read(settings.heartbeat) or "") or 0) > SILENT_AFTER then
    error('Add the hook "Songbridge listener" under Edit > Lua Scripts > Script Manager > Action Hooks.', 0)
  end
end

return host
