-- Keeps `Client.UID` and `Client.Room` true.

---@param host table<string, function> The internal calls of declaration.ts.
---@param globals table
---@return table
return function(host, globals)
  local rooms = {}

  function rooms.clearRoom()
    globals.Client.UID, globals.Client.Room = nil, nil
  end

  ---@param options? table
  ---@param callback? function
  function rooms.join(options, callback)
    rooms.clearRoom()
    host.beginJoin(options, callback)
  end

  function rooms.leave()
    rooms.clearRoom()
    host.endSession()
  end

  ---@param callback function
  ---@param room string
  ---@param uid integer
  function rooms.onJoin(callback, room, uid)
    globals.Client.UID, globals.Client.Room = uid, room
    callback(room)
  end

  return rooms
end
