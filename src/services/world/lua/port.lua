-- All that `DS.World` can do outside Lua; src/services/world/lua-port.ts is its other side. A point crosses as three numbers.

local errors = require("tidewire.runtime.errors")

---@class tidewire.WorldPort
---@field spawn fun(kind: string, x: number, y: number, z: number, heading?: number, speed?: number, owner?: integer, stateType?: string, state?: table): table?, integer
---@field setState fun(id: integer, wantsDefaults: boolean, state: table): table?
---@field readState fun(id: integer): table
---@field destroy fun(id: integer)
---@field position fun(id: integer): number, number, number
---@field heading fun(id: integer): number
---@field setPosition fun(id: integer, ...: number)
---@field teleport fun(id: integer, ...: number)
---@field setHeading fun(id: integer, heading: number)
---@field setSpeed fun(id: integer, speed: number)
---@field moveTo fun(id: integer, handle?: integer, radius?: number, ...: number) Ends in a point, or an entity's id.
---@field stop fun(id: integer)
---@field isMoving fun(id: integer): true?
---@field pathOf fun(id: integer): number[]
---@field within fun(radius: number, kind?: string, ...: number): integer[]
---@field findPath fun(...: number): number[], string
---@field raycast fun(...: number): number?, number?, number?
---@field nearestPoint fun(within?: number, ...: number): number?, number?, number?
---@field randomPoint fun(radius?: number, ...: number): number?, number?, number?
---@field addObstacle fun(heading?: number, ...: number): integer
---@field addLink fun(isOneWay?: boolean, ...: number): integer
---@field remove fun(handle: integer)
---@field triangles fun(): number[]
local port = {}

---The host answers a mistake with false and its text.
---@return any ...
local function raisingMistakes(first, ...)
  if first == false then
    errors.raise(...)
  end
  return first, ...
end

---@param host table<string, function>
function port.connect(host)
  for name, fn in pairs(host) do
    port[name] = function(...)
      return raisingMistakes(fn(...))
    end
  end
end

return port
