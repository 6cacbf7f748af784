-- One job, from capturing its target to writing its takes back. It moves on a little at each tick.
local import = ...
local Capture, Exchange, host = import("capture"), import("exchange"), import("host")

local MOVED = "The selected clips or the tempo map changed meanwhile, so nothing was written; run the action again."
local CLOSED = "The project was closed or renamed meanwhile, so nothing was written."

local Job = {}
Job.__index = Job

-- `written` is called with each take's clips, once they are in the project.
function Job.new(command, options, target, written)
  local fields = { command = command, options = options, target = target, written = written, takes = 0 }
  fields.capture = Capture.new(target)
  host.show("Reading the selection")
  return setmetatable(fields, Job)
end

function Job:cancel(message)
  if self.exchange and not self.cancelled then self.exchange:cancel() end
  self.cancelled, self.finished, self.clips = true, not self.exchange, nil
  if message then host.warn(message) end
end

function Job:read_project(deadline)
  if host.revision() ~= self.capture.revision then
    local target = self.target:refreshed()
    if not target then return self:cancel(MOVED) end
    self.capture = Capture.new(target)
  end
  local selection = self.target.captured or self.capture:advance(deadline)
  if not selection then return end
  local request = { media = host.media_folder() }
  if self.target.edited or self.command == "continue" then self.target.captured = selection end
  if not (self.target.edited or self.command == "export") then request.sample_rate = host.sample_rate() end
  for name, value in pairs(self.options) do request[name] = value end
  if request.lyrics_text or request.lyrics or request.no_lyrics then request.theme = nil end
  request.selection = selection
  self.exchange, self.capture = Exchange.send(self.command, request), nil
end

function Job:write()
  local clips = self.clips
  self.clips = nil
  local target = self.target:refreshed()
  if not target then return self:cancel(MOVED) end
  clips.start, clips["end"] = tonumber(clips.start), tonumber(clips["end"])
  host.write(clips, clips.in_place and target:anchor())
  if clips.in_place then self.target:settle(target.edited) end
  self.takes = self.takes + 1
  if self.written then self.written(clips) end
end

function Job:hear(kind, values)
  self.finished = kind == "done" or kind == "error"
  if self.cancelled or values.code == "cancelled" then
    return
  elseif kind == "progress" then
    self.doing = values.text
  elseif kind == "heard" then
    self.key = self.key or values.key
    if values.sections then host.log("Sections: " .. values.sections) end
    host.log(("Bars %s, %s: %s"):format(values.bars, values.key, values.chords))
  elseif kind == "region" then
    self.found = ("Source: %s%s"):format(values.source, values.words and ('. Heard: "%s"'):format(values.words) or "")
    host.log(self.found)
  elseif kind == "notice" then
    host.warn(values.text)
  elseif kind == "clips" then
    self.clips = values
  elseif kind == "error" then
    self.doing = nil
    host.warn(values.text)
  elseif values.exported then
    self.found = "Exported to " .. values.exported
    self.doing = self.found
  elseif kind == "done" then
    local key = self.found and ". " .. self.found or self.key and ", in " .. self.key or ""
    self.doing = ("Wrote %d take%s%s"):format(self.takes, self.takes == 1 and "" or "s", key)
  end
end

function Job:advance(deadline)
  local project = self.target.project
  if not (host.is_open(project) or self.cancelled) then self:cancel(CLOSED) end
  local is_at_hand = host.project() == project and not host.is_recording()
  if self.capture then
    if is_at_hand and not self.cancelled then self:read_project(deadline) end
    return
  end
  local shown = self.doing
  while not (self.finished or self.clips) and host.now() < deadline do
    local kind, values = self.exchange:receive()
    if not kind then break end
    self:hear(kind, values)
  end
  if self.clips and is_at_hand then
    self:write()
  elseif self.clips then
    self.doing = "A take is waiting for its project to be in front, and not recording"
  end
  if self.doing and self.doing ~= shown and not self.cancelled then host.show(self.doing, self.finished, self.found) end
end

return Job
