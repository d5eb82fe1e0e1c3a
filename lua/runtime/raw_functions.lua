-- A room's `next`, `rawget`, `rawset` and `rawlen`. Lua's own would find the proxies of entities' states empty.
-- These are in place from the start, since a script may keep them in locals before the world has loaded.

local errors = require("tidewire.runtime.errors")

local rawlen = rawlen
local isProxy, nextEntry, index, length = {}, nil, nil, nil

local raw = {}

---Lua's own error would name this file's line.
local function raiseNoTable(name, wanted, value)
  errors.raise(("bad argument #1 to '%s' (%s expected, got %s)"):format(name, wanted, type(value)))
end

function raw.next(container, previous)
  if isProxy[container] then
    return nextEntry(container, previous)
  elseif previous == nil and type(container) ~= "table" then
    raiseNoTable("next", "table", container)
  end
  return next(container, previous)
end

function raw.rawget(container, key)
  if isProxy[container] then
    return index(container, key)
  elseif type(container) ~= "table" then
    raiseNoTable("rawget", "table", container)
  end
  return rawget(container, key)
end

function raw.rawset(container, key, value)
  if isProxy[container] then
    container[key] = value
    return container
  elseif type(container) ~= "table" then
    raiseNoTable("rawset", "table", container)
  end
  return rawset(container, key, value)
end

function raw.rawlen(container)
  if isProxy[container] then
    return length(container)
  elseif type(container) ~= "table" and type(container) ~= "string" then
    raiseNoTable("rawlen", "table or string", container)
  end
  return rawlen(container)
end

return {
  globals = raw,
  ---@param proxies table<table, any> Has each proxy as a key.
  ---@param functions { next: function, index: function, length: function }
  useProxies = function(proxies, functions)
    isProxy, nextEntry, index, length = proxies, functions.next, functions.index, functions.length
  end,
}
