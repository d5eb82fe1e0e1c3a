-- What a room's script can do about rooms: create one, list them, and lock its own.

local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local serializer = require("tidewire.runtime.serializer")
local tasks = require("tidewire.runtime.tasks")

---Those that take a handle answer through `script.onAnswer`, later.
---@class tidewire.LobbyPort
---@field createRoom fun(handle: integer, kind: string, options: string, seats: integer[], isPublic?: boolean): string?
---@field listRooms fun(handle: integer, kind: string, most?: number): string?
---@field lock fun(isLocked: boolean)

local TERMS = { Seats = "table", Public = "boolean" }

---@param DS table
---@param script table
---@param lobby tidewire.LobbyPort
return function(DS, script, lobby)
  ---@type table<integer, thread>
  local waiting = {}
  local lastHandle = 0

  ---@param name string
  ---@param ask fun(handle: integer, ...): string? Returns what is wrong with the call.
  local function await(name, ask, ...)
    local thread = tasks.current(name)
    lastHandle = lastHandle + 1
    errors.checkOutcome(ask(lastHandle, ...) or 0)
    waiting[lastHandle] = thread
    return coroutine.yield()
  end

  ---@param handle integer
  function script.onAnswer(handle, ...)
    local thread = waiting[handle]
    waiting[handle] = nil
    tasks.wake(thread, ...)
  end

  ---@param kind string
  ---@param options? table For its `OnStart`.
  ---@param terms? { Seats?: integer[], Public?: boolean }
  ---@return string? name
  ---@return string? problem
  function DS:CreateRoom(kind, options, terms)
    options, terms = options or {}, terms or {}
    errors.expect(kind, "string", "the kind")
    errors.expect(options, "table", "the options")
    errors.expectOptions(terms, TERMS, "CreateRoom")
    local seats = {}
    for index, uid in pairs(terms.Seats or {}) do
      if math.type(index) ~= "integer" or type(uid) ~= "number" then
        errors.raise("Seats must be a list of UIDs")
      end
      seats[#seats + 1] = uid
    end
    local bytes, problem = serializer.serialize(options, "options")
    errors.checkOutcome(problem or 0)
    return await("CreateRoom", lobby.createRoom, kind, bytes, seats, terms.Public)
  end

  ---@param kind string
  ---@param most? integer
  ---@return table[] rooms
  ---@return string? problem
  function DS:ListRooms(kind, most)
    errors.expect(kind, "string", "the kind")
    local rooms, problem =
      await("ListRooms", lobby.listRooms, kind, errors.optional(most, "number", "the limit"))
    for _, room in ipairs(rooms) do
      room.Options = serializer.deserialize(room.Options) or {}
    end
    return rooms, problem
  end

  DS.LockRoom = effects.acting("DS:LockRoom", function()
    lobby.lock(true)
  end)

  DS.UnlockRoom = effects.acting("DS:UnlockRoom", function()
    lobby.lock(false)
  end)
end
