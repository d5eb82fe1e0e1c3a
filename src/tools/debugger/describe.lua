-- A value as one line of an editor's list of variables.

-- These are the sandbox's, which for a function's place and a table's metatable are as good as Lua's own.
local getinfo, getRawMetatable = debug.getinfo, debug.getmetatable

local LONGEST_TEXT = 1000
local LONGEST_TEXT_IN_PREVIEW = 30
local FIELDS_IN_PREVIEW = 6
---A `__pairs` may never end.
local MOST_COMPUTED_FIELDS = 100000

local describe = {}

---@param value any
---@param name string
---@return any
local function metafield(value, name)
  local metatable = getRawMetatable(value)
  return metatable and rawget(metatable, name)
end

---@param text string
---@param longest integer
---@return string
local function quote(text, longest)
  local isText = utf8.len(text) ~= nil
  local last = isText and (utf8.offset(text, longest + 1) or #text + 1) - 1 or longest
  local quoted = ("%q"):format(text:sub(1, last)):gsub("\\\n", "\\n")
  if not isText then
    quoted = quoted:gsub("[\128-\255]", function(byte)
      return "\\" .. byte:byte()
    end)
  end
  return #text > last and ("%s... (%d bytes)"):format(quoted, #text) or quoted
end

---@param fn function
---@return string? place If the function is the game's.
function describe.place(fn)
  local info = getinfo(fn, "S")
  return info.source:sub(1, 1) == "@" and info.source:sub(2) .. ":" .. info.linedefined or nil
end

---The fields that `pairs` gives, or the raw ones if that fails.
---@param owner table
---@return table
function describe.fields(owner)
  if not metafield(owner, "__pairs") then
    return owner
  end
  local fields, count = {}, 0
  local isRead = pcall(function()
    for key, value in pairs(owner) do
      fields[key], count = value, count + 1
      if count == MOST_COMPUTED_FIELDS then
        break
      end
    end
  end)
  return isRead and fields or owner
end

---Numbers come first, and then strings.
---@param fields table
---@param isShown fun(key: any, value: any): boolean
---@return any[]
function describe.sortedKeys(fields, isShown)
  local groups = { number = {}, string = {}, other = {} }
  for key, value in next, fields do
    if isShown(key, value) then
      table.insert(groups[type(key)] or groups.other, key)
    end
  end
  local keys = groups.number
  table.sort(keys)
  table.sort(groups.string)
  table.move(groups.string, 1, #groups.string, #keys + 1, keys)
  return table.move(groups.other, 1, #groups.other, #keys + 1, keys)
end

---@param value any
---@param longest integer
---@return string? text Nothing for a table that has no text of its own.
local function ownText(value, longest)
  if type(value) == "string" then
    return quote(value, longest)
  elseif type(value) == "function" then
    return "function " .. (describe.place(value) or "(built in)")
  elseif type(value) ~= "table" or metafield(value, "__tostring") then
    local isShown, text = pcall(tostring, value)
    return isShown and text:sub(1, LONGEST_TEXT) or nil
  end
end

---@param key any
---@return string
function describe.key(key)
  if type(key) == "string" and key:find("^[%a_][%w_]*$") then
    return key
  end
  return "["
    .. (type(key) ~= "function" and ownText(key, LONGEST_TEXT) or ("%s: %p"):format(type(key), key))
    .. "]"
end

---@param value any
---@return string
function describe.value(value)
  local text = ownText(value, LONGEST_TEXT)
  if text or type(value) ~= "table" then
    return text or type(value)
  end
  local parts, count = {}, 0
  local fields = describe.fields(value)
  local keys = describe.sortedKeys(fields, function()
    count = count + 1
    return count <= FIELDS_IN_PREVIEW
  end)
  for index, key in ipairs(keys) do
    local part = ownText(rawget(fields, key), LONGEST_TEXT_IN_PREVIEW) or "{...}"
    parts[index] = key == index and part or describe.key(key) .. " = " .. part
  end
  parts[#parts + 1] = count > #keys and ("... (%d in all)"):format(count) or nil
  local name = metafield(value, "__name")
  return (type(name) == "string" and name .. " " or "") .. "{" .. table.concat(parts, ", ") .. "}"
end

return describe
