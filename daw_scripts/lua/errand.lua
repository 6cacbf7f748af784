-- A request that needs nothing from the project. The listener moves it on as it does a job.
local import = ...
local Exchange, host = import("exchange"), import("host")

local Errand = {}
Errand.__index = Errand

function Errand.new(command) return setmetatable({ exchange = Exchange.send(command, {}) }, Errand) end

function Errand:cancel() end

function Errand:advance()
  local kind, values = self.exchange:receive()
  self.finished = kind == "done" or kind == "error"
  if kind == "error" then
    host.warn(values.text)
  elseif kind then
    host.show(values.text, self.finished)
  end
end

return Errand
