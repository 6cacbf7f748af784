-- Returns the function that the host calls several times a second. It takes tickets and moves jobs on.
local import = ...
local Job, Target, files, host = import("job"), import("target"), import("files"), import("host")
local osc, selftest, settings = import("osc"), import("selftest"), import("settings")
local Errand, show_selection = import("errand"), import("showing")

local BUDGET = 0.008 -- seconds a tick
local STALE = 5 -- seconds after which a ticket is no longer what the user wants

local jobs, last_target = {}, nil

local function target_for(command, fallback)
  local target = Target.selected(command) or (fallback and fallback:refreshed())
  return target or error("Select some bars or clips first.", 0)
end

local function obey(action, options)
  if action == "cancel" then
    for _, job in ipairs(jobs) do job:cancel() end
    host.show(#jobs > 0 and "Cancelled" or "Nothing is running", true)
  elseif action == "selftest" then
    table.insert(jobs, Job.new("draft", selftest.OPTIONS, target_for("draft"), selftest.check))
  elseif action == "panel" then
    table.insert(jobs, Errand.new(action))
  elseif action == "place" then
    local target = Target.to_place(options.reach, options.track)
    options.reach, options.track, options.in_session = nil, nil, nil
    table.insert(jobs, Job.new(action, options, target))
  elseif action == "again" then
    options, action = settings.recall("last")
    options.seed = math.floor(host.now() * 1000) % 1000000
    -- What is selected after an edit or a continuation is its result, and another take starts from what was before.
    local as_it_was = last_target and last_target.captured and last_target:refreshed()
    last_target = as_it_was or target_for(action, last_target)
    table.insert(jobs, Job.new(action, options, last_target))
  else
    settings.remember(action, options)
    last_target = nil -- it was for another action, even if there is no new one
    last_target = target_for(action)
    table.insert(jobs, Job.new(action, options, last_target))
  end
end

local function take_ticket()
  local packet = files.read(settings.ticket)
  if not packet then return end
  local action, options = osc.decode(packet)
  local is_fresh = os.time() - tonumber(options.sent) <= STALE
  if is_fresh and options.project and not host.is_open(options.project) then return end -- for another window
  options.sent, options.project = nil, nil
  if os.remove(settings.ticket) and is_fresh then obey(action, options) end
end

-- An error that got out would make Ardour remove the hook.
local function safely(work, ...)
  local succeeded, problem = pcall(work, ...)
  if not succeeded then pcall(host.warn, tostring(problem)) end
  return succeeded
end

return function()
  local deadline, unfinished = host.now() + BUDGET, {}
  safely(host.tick)
  if not safely(take_ticket) then os.remove(settings.ticket) end
  for _, job in ipairs(jobs) do
    if not safely(job.advance, job, deadline) then
      job.finished = job.cancelled or not pcall(job.cancel, job) or job.finished
    end
    if not job.finished then table.insert(unfinished, job) end
  end
  jobs = unfinished
  pcall(show_selection, deadline)
end
