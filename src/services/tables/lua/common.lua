-- The global `Tables`. The host holds each table once, encoded, and a script decodes only the rows that it reads.

local graph = require("tidewire.reload.graph")
local readOnly = require("tidewire.services.tables.lua.read_only")

local math, next, setmetatable, tostring, type = math, next, setmetatable, tostring, type

---This many of the rows that were decoded last are kept. An older row lasts as long as the script holds it.
local KEPT_ROWS = 2048
---A table of up to this many rows stays decoded once a script has gone through it.
local SMALL_TABLE_ROWS = 512
local INT64_LIMIT = 2 ^ 63

---@class tidewire.DesignTable
---@field name string
---@field keyField string Empty if a row's key is its position.
---@field count integer
---@field rows table<any, table> The decoded rows, by key. It is weak.
---@field removed table<any, table> The rows that an edit has removed and the script still holds. It is weak.
---@field proxy table What scripts get.

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  ---@type table<string, tidewire.DesignTable>
  local known = {}
  local kept, lastKept = {}, 0 -- luacheck: ignore 241
  ---@type table<string, function>?
  local iterators

  ---@param row table
  local function keep(row)
    lastKept = lastKept % KEPT_ROWS + 1
    kept[lastKept] = row
  end

  ---@param design tidewire.DesignTable
  ---@param key any
  ---@return integer?
  local function positionOf(design, key)
    local isInteger = type(key) == "number" and key % 1 == 0 and key >= -INT64_LIMIT and key < INT64_LIMIT
    if design.keyField == "" then
      return isInteger and key >= 1 and key <= design.count and key or nil
    elseif isInteger or type(key) == "string" then
      return host.positionOf(design.name, isInteger and tostring(math.tointeger(key)) or key)
    end
  end

  ---@param design tidewire.DesignTable
  ---@param key any
  ---@return table? data
  local function decode(design, key)
    local position = positionOf(design, key)
    local data = position and host.row(design.name, position)
    -- The host has keys as text, to which 1 and "1" are the same.
    return data and (design.keyField == "" or data[design.keyField] == key) and data or nil
  end

  ---@param name string
  ---@return tidewire.DesignTable
  local function newTable(name)
    local design = { name = name, removed = setmetatable({}, { __mode = "v" }) }
    design.rows = setmetatable({}, {
      __mode = "v",
      __index = function(rows, key)
        local data = decode(design, key)
        if data then
          local row = readOnly.wrap(data)
          rows[key] = row
          keep(row)
          return row
        end
      end,
    })

    local function nextRow(_, previous)
      local position = previous == nil and 1 or (positionOf(design, previous) or design.count) + 1
      if position > design.count then
        return nil
      end
      local data = host.row(name, position)
      local key = design.keyField == "" and position or data[design.keyField]
      local row = rawget(design.rows, key) or readOnly.wrap(data)
      design.rows[key] = row
      return key, row
    end

    local function iterate()
      if design.count > SMALL_TABLE_ROWS then
        return nextRow, design.proxy, nil
      end
      if not design.nextKept then
        local following, first, last = {}, nil, nil
        local all = {}
        for key, row in nextRow do
          if last == nil then
            first = key
          else
            following[last] = key
          end
          all[key], last = row, key
        end
        function design.nextKept(_, previous)
          local key = following[previous]
          if previous == nil then
            key = first
          end
          return key, all[key]
        end
      end
      return design.nextKept, design.proxy, nil
    end

    design.proxy = readOnly.newProxy({
      __index = design.rows,
      __pairs = iterate,
      __len = function()
        return design.count
      end,
      -- The encoder takes a table with `__len` for a list, unless this tells it to count the keys.
      __isMap = true,
    })
    return design
  end

  ---Brings the rows that are decoded up to date. One that is gone keeps its last values for those who hold it.
  ---@param design tidewire.DesignTable
  local function refresh(design)
    local held = {}
    for _, rows in ipairs({ design.rows, design.removed }) do
      for key, row in next, rows do
        held[key], rows[key] = row, nil
      end
    end
    design.nextKept = nil
    for key, row in next, held do
      local data = decode(design, key)
      if data then
        readOnly.refill(row, data)
      end
      (data and design.rows or design.removed)[key] = row
    end
  end

  return {
    ---Switches to the tables of the script's present snapshot.
    ---@param globals? table Gets `Tables`, unless the host has a global of that name.
    openTables = function(globals)
      local tables = {}
      for _, listed in ipairs(host.open()) do
        local design = known[listed.name] or newTable(listed.name)
        known[listed.name], tables[listed.name] = design, design.proxy
        if listed.isChanged then
          design.keyField, design.count = listed.keyField, listed.count
          refresh(design)
        end
      end
      for name, design in next, known do
        if not tables[name] then
          design.count = 0
          refresh(design)
        end
      end
      if globals and globals.Tables == nil and next(tables) then
        globals.Tables, iterators = tables, iterators or readOnly.iterators(globals)
        for name, iterator in next, iterators do
          globals[name], graph.foreign[iterator] = iterator, true
        end
      end
    end,
  }
end
