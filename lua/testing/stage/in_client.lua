-- The entry of what a test adds to a client's Lua.

local host = require("tidewire.testing.stage.host")
local openInside = require("tidewire.testing.stage.inside")
local rpc = require("tidewire.testing.stage.rpc")

---@param port tidewire.RpcPort
---@return table functions What the host calls.
return function(port)
  openInside(port)
  local Client, services = rawget(_G, "Client"), rpc.services
  -- What a bare client runs.
  package.preload["tidewire.bare"] = function() end

  ---@param ids integer[]
  ---@param onPush fun(id: integer, message: any)
  ---@param replacements table
  function services.prepare(ids, onPush, replacements)
    host.replace(replacements)
    for _, id in ipairs(ids) do
      Client.Network:RegisterMessage(id, services, function(_, message)
        onPush(id, message)
      end)
    end
  end

  function services.send(id, message)
    return Client.Network:SendMessage(id, message)
  end

  function services.request(id, message)
    return Client.Network:Request(id, message)
  end

  function services.begin(method, options, onEnd)
    Client[method](Client, options, onEnd)
  end

  function services.leave()
    Client:Leave()
  end

  function services.entities(kind)
    return Client.World:GetEntities(kind)
  end

  return {
    receive = rpc.receive,
    seat = function()
      return { uid = Client.UID, room = Client.Room }
    end,
  }
end
