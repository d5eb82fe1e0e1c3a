-- Remembers the edits of values that a reload has skipped. An edit that only undoes those needs no warning.

local graph = require("tidewire.reload.graph")

---By a value's name: what the file had before the first skipped edit, and after the last.
---@type table<string, { first: string, last: string }>
local skipped = {}

---A text by which equal values are recognised in a later reload. An object has none.
---@param value any
---@return string?
local function textOf(value)
  return not graph.IS_OBJECT[type(value)] and ("%s %s"):format(type(value), tostring(value)) or nil
end

---@param list table
---@return string?
local function textOfList(list)
  local texts = {}
  for index = 1, rawlen(list) do
    local text = textOf(rawget(list, index))
    if not text then
      return nil
    end
    texts[index] = ("%q"):format(text)
  end
  return table.concat(texts)
end

---Records a change that the game cannot take.
---@param name string
---@param change tidewire.Change
---@param isList boolean
---@return boolean isUndo Whether the file is now as it was before any edit of this value was skipped.
return function(name, change, isList)
  local before, after = textOf(change.oldValue), textOf(change.value)
  if isList then
    before, after = textOfList(change.oldParent), textOfList(change.parent)
  end
  local earlier = skipped[name]
  local first = earlier and earlier.last == before and earlier.first or before
  skipped[name] = first and after and first ~= after and { first = first, last = after } or nil
  return first ~= nil and first == after
end
