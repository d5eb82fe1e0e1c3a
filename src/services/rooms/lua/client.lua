-- Keeps `Client.UID` and `Client.Room` true, and marks the code whose messages are meant for the next room.

local tasks = require("tidewire.runtime.tasks")

---@param host table<string, function> The internal calls of declaration.ts.
---@param globals table
---@return table
return function(host, globals)
  local rooms = {}
  ---The task that has just left a room. If it joins another, that is a change of rooms too.
  ---@type thread?
  local leaver

  function rooms.clearRoom()
    globals.Client.UID, globals.Client.Room = nil, nil
    tasks.group = nil
  end

  ---@param options? table
  ---@param callback? function
  function rooms.join(options, callback)
    local isChange = globals.Client.Room or tasks.group or leaver == coroutine.running()
    leaver = nil
    rooms.clearRoom()
    if isChange then
      tasks.beginGroup()
    end
    host.beginJoin(options, callback)
  end

  function rooms.leave()
    -- The game's `running` tells the host not to use this coroutine again.
    leaver = globals.Client.Room and _G.coroutine.running()
    rooms.clearRoom()
    host.endSession()
  end

  ---@param callback function
  ---@param room string
  ---@param uid integer
  function rooms.onJoin(callback, room, uid)
    globals.Client.UID, globals.Client.Room = uid, room
    tasks.group = nil
    callback(room)
  end

  return rooms
end
