-- Where things are in Songbridge's home, and the options that were last used.
local import = ...
local files, installed, osc = import("files"), import("installed"), import("osc")

local own = installed.home .. "/daws/" .. installed.daw
local settings = {
  requests = installed.home .. "/spool/requests/",
  replies = installed.home .. "/spool/replies/",
  ticket = own .. "/ticket.osc",
  look = own .. "/look.osc",
  heartbeat = own .. "/listening",
}

function settings.remember(command, options)
  local packet = osc.encode(command, "", options)
  files.write(own .. "/" .. command .. ".osc", packet)
  files.write(own .. "/last.osc", packet)
end

-- The options and the command. `name` is a command, or "last".
function settings.recall(name)
  local readable, command, options = pcall(osc.decode, files.read(own .. "/" .. name .. ".osc"))
  if readable then return options, command end
  return {}, "draft"
end

return settings
