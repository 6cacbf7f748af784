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

local FORMAT = 1

-- The options and the command. `name` is a command, or "last".
function settings.recall(name)
  local path = own .. "/" .. name .. ".osc"
  local readable, command, options = pcall(osc.decode, files.read(path))
  if not readable then return {}, "draft" end
  if (tonumber(options.file_format) or FORMAT) > FORMAT then
    error(path .. " is from a later Songbridge; upgrade this one, and run `songbridge install` again.", 0)
  end
  options.file_format = nil
  return options, command
end

function settings.remember(command, options)
  local stored = { file_format = FORMAT }
  for name, value in pairs(options) do stored[name] = stored[name] or value end
  for _, name in ipairs({ command, "last" }) do
    settings.recall(name) -- which refuses a later file
    files.write(own .. "/" .. name .. ".osc", osc.encode(command, "", stored))
  end
end

return settings
