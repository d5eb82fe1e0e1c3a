-- lua5.4 measure.lua <module file> <workload> <seconds>
-- Prints the processor time of one operation in nanoseconds, with its loop and the collection of its garbage.

local path, name, seconds = ...
local subject = assert(package.loadlib(path, "luaopen_subject"))()
local Vec = subject.Vec
local player, vec = subject.Player(), Vec(1, 2)

local BATCH = 20000

--- The statement that is timed, and what must be true after it.
---@type table<string, [string, string]>
local WORKLOADS = {
  ["member-call"] = { "result = player:heal(i)", "result == count + 1" },
  ["field-get"] = { "result = vec.y", "result == 2" },
  ["field-set"] = { "vec.x = i", "vec.x == count" },
  ["inherited-call"] = { "result = player:id()", "result == 7" },
  ["overload"] = { "result = player:move(vec)", "result == 3" },
  ["construction"] = { "result = Vec(i, 2)", "result.x == count" },
  ["returned-value"] = { "result = player:position()", "result.y == 2" },
  ["returned-pointer"] = { "result = player:target()", "result:id() == 7" },
  ["fresh-pointer"] = { "result = player:stranger()", "result:id() == 7" },
}

local source = "local Vec, player, vec, count = ... local result for i = 1, count do %s end assert(%s)"
local batch = assert(load(source:format(table.unpack(WORKLOADS[name]))))

batch(Vec, player, vec, BATCH)
local start, count = os.clock(), 0
repeat
  batch(Vec, player, vec, BATCH)
  count = count + BATCH
until os.clock() - start >= tonumber(seconds)
print((os.clock() - start) / count * 1e9)
