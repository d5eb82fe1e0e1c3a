-- What the library itself needs from every host, which fills this table before anything else runs.
-- What scripts can call is not here: each service declares that.

---@class tidewire.Port
---@field log fun(level: "info"|"warn"|"error", text: string, uid?: integer, messageId?: integer)
---@field countError? fun(report: string, uid?: integer) Hears of a repeated error that is not logged.
---@field now fun(): number In milliseconds, from any start.
---@field invoke fun(fn: any, ...) Calls a function that the host has given to Lua. Only the first call counts.
---@field useBudget? fun(callback?: string) Gives the running coroutine the time of the named callback, or the usual time again.
---@field onUncaughtError? fun(thread: thread, report: string): boolean Returns true if a debugger has stopped there, and will wake the thread.
local port = {}

return port
