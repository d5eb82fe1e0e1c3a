-- The server's host, as a test replaces it. A room uses whatever the test has put in place of a host's function.

local errors = require("tidewire.runtime.errors")
local rpc = require("tidewire.testing.stage.rpc")

local host = {}

---Calls `visit` for each function and object that the host exposes in this state.
---@param visit fun(path: string, owner: table, key: string)
local function walk(visit)
  local function descend(path, owner, key)
    if type(owner[key]) ~= "table" then
      return visit(path, owner, key)
    end
    for inner in pairs(owner[key]) do
      descend(path .. "." .. inner, owner[key], inner)
    end
  end
  for _, name in ipairs(rpc.port.hostNames()) do
    descend(name, _G, name)
  end
end

---@param path string
---@return any
local function lookUp(path)
  local value = _G
  for key in path:gmatch("[^.]+") do
    value = type(value) == "table" and value[key] or nil
  end
  return value
end

---For the test's own state.
---@return fun() freeze Keeps the present replacements, so that rooms still have them as they close.
function host.offer()
  local originals, frozen = {}, nil
  walk(function(path, owner, key)
    originals[path] = owner[key]
  end)

  function rpc.services.replacement(path)
    local value = lookUp(path)
    if frozen then
      value = frozen[path]
    end
    return value ~= originals[path], value
  end

  return function()
    frozen = {}
    for path in pairs(originals) do
      frozen[path] = lookUp(path)
    end
  end
end

---For a room, before its scripts load.
function host.follow()
  walk(function(path, owner, key)
    local original = owner[key]
    local function current()
      local isReplaced, value = rpc.call(rpc.TEST, "replacement", path)
      if not isReplaced then
        return original
      end
      return value
    end
    if type(original) ~= "function" then
      owner[key] = current()
      return
    end
    owner[key] = function(...)
      return (current() or errors.raise("the test has taken away the host's " .. path))(...)
    end
  end)
end

---For a client, before its scripts load.
---@param replacements table
---@param owner? table
---@param prefix? string
function host.replace(replacements, owner, prefix)
  for key, value in pairs(replacements) do
    local path, original = (prefix or "") .. tostring(key), (owner or _G)[key]
    if original == nil then
      errors.raise("client/host.ts exposes no " .. path)
    elseif type(original) == "table" and type(value) == "table" then
      host.replace(value, original, path .. ".")
    else
      (owner or _G)[key] = value
    end
  end
end

return host
