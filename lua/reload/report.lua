-- Tells the user what a reload has left as it was.

local graph = require("tidewire.reload.graph")
local port = require("tidewire.runtime.port")

local MOST_LISTED = 20

local report = {}

---@param slot any
---@return string
local function accessorOf(slot)
  if slot == graph.METATABLE then
    return "'s metatable"
  elseif type(slot) == "string" then
    return slot:find("^[%a_][%w_]*$") and "." .. slot or ("[%q]"):format(slot)
  end
  return slot == nil and ""
    or "[" .. (graph.IS_OBJECT[type(slot)] and "a " .. type(slot) or tostring(slot)) .. "]"
end

---The expression by which the game's code reaches an edited value.
---@param parent table|tidewire.Upvalue
---@param slot any
---@param objects tidewire.ObjectGraph
---@param run tidewire.Run
---@return string
local function pathOf(parent, slot, objects, run)
  local path = ""
  while objects.references[parent] do
    if rawequal(parent, run.copies[_G]) then
      return (accessorOf(slot):gsub("^%.", "")) .. path
    elseif rawequal(parent, run.copies[package.loaded]) then
      local script = run.scripts[slot]
      return slot .. path .. (script and " in " .. script.path or "")
    end
    path, parent, slot = accessorOf(slot) .. path, objects.parents[parent], objects.slots[parent]
  end
  return parent and ("%s%s in %s"):format(parent.name, path, parent.source:sub(2))
    or "a handler's or timer's table"
end

---@param parent table|tidewire.Upvalue
---@param slot any
---@param objects tidewire.ObjectGraph
---@param run tidewire.Run
---@return string
function report.name(parent, slot, objects, run)
  -- A class keeps its members in its metatable, but its users write `Class.member`.
  return (pathOf(parent, slot, objects, run):gsub("'s metatable%.members", ""))
end

---@param heading string
---@param items table<string, true>
function report.warn(heading, items)
  local lines = {}
  for item in pairs(items) do
    lines[#lines + 1] = item
  end
  table.sort(lines)
  if #lines > MOST_LISTED then
    lines = table.move(
      lines,
      1,
      MOST_LISTED,
      1,
      { [MOST_LISTED + 1] = ("and %d more"):format(#lines - MOST_LISTED) }
    )
  end
  if lines[1] then
    port.log("warn", heading .. ": " .. table.concat(lines, "; "))
  end
end

return report
