-- Returns the function that tells the daemon that the DAW is open, and while the panel is, what is selected.
local import = ...
local Capture, Target, files, host = import("capture"), import("target"), import("files"), import("host")
local installed, osc, settings = import("installed"), import("osc"), import("settings")

local HEARTBEAT, GLANCE, STALE = 2, 0.5, 5 -- seconds

local beat_at, glanced_at, mark, outline, capture = -math.huge, -math.huge, nil, nil, nil

local function show(values)
  values.mark, values.version = mark, installed.version
  files.write(("%sshow-%s.osc"):format(settings.requests, installed.daw), osc.encode("show", installed.daw, values))
end

local function capture_for(command)
  return Capture.new(Target.selected(command) or error("Select some bars or clips.", 0))
end

local function glance(command, wanted)
  local found, outcome = pcall(capture_for, command)
  local present = found and outcome.target:outline() or tostring(outcome)
  if wanted == mark and present == outline then return end
  mark, outline, capture = wanted, present, found and outcome or nil
  if not found then show({ problem = present }) end
end

return function(deadline)
  if host.now() - beat_at > HEARTBEAT then
    beat_at = host.now()
    files.write(settings.heartbeat, tostring(os.time()))
  end
  local packet = host.project() and not host.is_recording() and files.read(settings.look)
  if not packet then return end
  local command, look = osc.decode(packet)
  if os.time() - tonumber(look.sent) > STALE then return end
  -- A capture may not go on through a change, which could have deleted its clips.
  if look.mark ~= mark or host.now() - glanced_at > GLANCE or capture then
    glanced_at = host.now()
    glance(command, look.mark)
  end
  local selection = capture and capture:advance(deadline)
  if selection then
    local span = capture.target.start .. " " .. capture.target.finish
    capture = nil
    show({ selection = selection, span = span })
  end
end
