-- `DS.Schedule`.

local handles = require("tidewire.runtime.handles")
local onClose = require("tidewire.runtime.on_close")

---@class tidewire.Job: tidewire.Registration
---@field name string
---@field cron string
---@field scope any
---@field method function

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  ---@type table<string, tidewire.Job>
  local jobs = {}
  local schedule = {}

  local onDue = handles.keep(function(name, dueTime)
    local job, hasSucceeded = jobs[name], false
    local _ <close> = onClose(function()
      host.finish(name, hasSucceeded)
    end)
    job.method(job.scope, dueTime)
    hasSucceeded = true
  end)

  ---@type tidewire.RegistrationKind
  local JOB = {
    start = function(job)
      host.start(job.name, job.cron, onDue)
      jobs[job.name] = job
    end,
    stop = function(job)
      if not rawequal(jobs[job.name], job) then
        return false
      end
      jobs[job.name] = nil
      host.stop(job.name)
      return true
    end,
  }

  ---@param name string
  ---@param cron string
  ---@param scope any
  ---@param method function
  ---@return tidewire.Job
  function schedule.every(name, cron, scope, method)
    -- A reload's dry run comes here too, and so refuses an edit that has a wrong expression.
    host.check(name, cron)
    return { kind = JOB, name = name, cron = cron, scope = scope, method = method }
  end

  return schedule
end
