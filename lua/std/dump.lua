-- Formats any value for a person to read. The text has a bounded length, and has no addresses, so it is the same
-- on every run.

local errors = require("tidewire.runtime.errors")

errors.allowInterruption()

local getinfo, getRawMetatable = debug.getinfo, debug.getmetatable

---@class tidewire.DumpState
---@field left integer Entries that may still be shown.
---@field isOpen table<table, true>
---@field isSortKey? true The text is only used to sort entries.

local DEEPEST, MOST_IN_TABLE, MOST_ENTRIES, LONGEST_STRING, WIDTH = 8, 100, 500, 200, 100
local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }
local RANKS = { number = 1, string = 2, boolean = 3 }

---The values whose `__tostring` is running, which may itself ask for their dump.
local isDescribing = {}

---@param text string
---@return string
local function quote(text)
  local isText, shown = utf8.len(text), text:sub(1, LONGEST_STRING)
  if isText and #text > LONGEST_STRING then
    shown = text:sub(1, utf8.offset(text, 0, LONGEST_STRING + 1) - 1)
  end
  shown = shown:gsub(isText and "[^ !#-[%]^-~\128-\255]" or "[^ !#-[%]^-~]", function(character)
    return ESCAPES[character] or ("\\x%02X"):format(character:byte())
  end)
  return '"' .. shown .. '"' .. (#text > LONGEST_STRING and ("... (%d bytes)"):format(#text) or "")
end

---@param value any
---@param name string
---@return any
local function metafield(value, name)
  local metatable = getRawMetatable(value)
  return metatable and rawget(metatable, name)
end

---@param value any
---@return string? text Nil for a table whose entries have to be listed.
local function describe(value)
  local kind = type(value)
  if kind == "string" then
    return quote(value)
  elseif value ~= value and kind == "number" then
    return "nan"
  elseif kind == "nil" or RANKS[kind] then
    return tostring(value)
  elseif kind == "function" then
    local isGames = getinfo(value, "S").what ~= "C" and getinfo(value, "S").source ~= errors.LIBRARY
    return isGames and "<function " .. errors.definition(value) .. ">" or "<function>"
  elseif metafield(value, "__tostring") and not isDescribing[value] then
    isDescribing[value] = true
    local ok, text = pcall(tostring, value)
    isDescribing[value] = nil
    if ok then
      return #text > LONGEST_STRING * 10 and quote(text) or text
    end
  end
  return kind ~= "table" and ("<%s>"):format(metafield(value, "__name") or kind) or nil
end

local show

---Sorts by key: numbers first, then strings, then other keys by their text.
---@param container table
---@param state tidewire.DumpState
---@return { key: any, value: any, rank: integer, order: any }[]
local function sortedEntries(container, state)
  local entries = {}
  local function sortKeyOf(value)
    return show(value, DEEPEST - 1, { left = MOST_IN_TABLE, isOpen = state.isOpen, isSortKey = true })
  end
  -- An error in a `__pairs` must not prevent the line from being logged.
  pcall(function()
    for key, value in pairs(container) do
      local rank = RANKS[type(key)] or 4
      local order = rank < 3 and key or state.isSortKey and "" or sortKeyOf(key) .. sortKeyOf(value)
      entries[#entries + 1] = { key = key, value = value, rank = rank, order = order }
    end
  end)
  table.sort(entries, function(first, second)
    return first.rank < second.rank or first.rank == second.rank and first.order < second.order
  end)
  return entries
end

---@param value any
---@param depth integer
---@param state tidewire.DumpState
---@return string
function show(value, depth, state)
  local text = describe(value) or state.isOpen[value] and "<cycle>"
  if text then
    return text
  end
  local name = metafield(value, "__name")
  local opening = type(name) == "string" and name .. " {" or "{"
  if depth == DEEPEST then
    return opening .. "...}"
  end
  state.isOpen[value] = true
  local entries, parts, listed = sortedEntries(value, state), {}, 0
  for index, entry in ipairs(entries) do
    if index > MOST_IN_TABLE or state.left == 0 then
      parts[index] = ("... (%d more)"):format(#entries - index + 1)
      break
    end
    state.left = state.left - 1
    local key, label = entry.key, ""
    if rawequal(key, listed + 1) then
      listed = key
    else
      local isName = type(key) == "string" and #key <= LONGEST_STRING and key:find("^[%a_][%w_]*$")
      label = (isName and key or "[" .. show(key, depth + 1, state) .. "]") .. " = "
    end
    parts[index] = label .. show(entry.value, depth + 1, state)
  end
  state.isOpen[value] = nil
  local line = table.concat(parts, ", ")
  if #line + 2 * depth <= WIDTH and not line:find("\n", 1, true) then
    return opening .. (line == "" and "" or " " .. line .. " ") .. "}"
  end
  return opening .. ("\n" .. table.concat(parts, ",\n")):gsub("\n", "\n  ") .. "\n}"
end

---@param value any
---@return string
return function(value)
  return show(value, 0, { left = MOST_ENTRIES, isOpen = {} })
end
