-- Prints the CPU milliseconds of one step of a job, with both of the engine library's sides in this state.
--
--   lua5.4 bench/sizes/engine.lua <library> <job> <size> <times>

local library, job, size, times = arg[1], arg[2], tonumber(arg[3]), tonumber(arg[4])
package.path = ("%s/?.lua;%s/?.lua"):format(library, arg[0]:gsub("engine%.lua$", "game/shared"))

local Tidewire = require("Tidewire")
-- No time passes here, so a send window that had filled would never open again.
Tidewire.StartDS({ SendWindow = math.huge })
Tidewire.StartClient({ SendWindow = math.huge })
local component = setmetatable({ UID = 1 }, { __index = require("RPCComponent") })
component.C2S_ReqMessageWithBytes = component.C2S_ReqMessageWithBytes_Lua
component.S2C_RspMessageWithBytes = component.S2C_RspMessageWithBytes_Lua
component:ReceiveBeginPlay()

DS.Network:RegisterMessage(MessageEnum.E_CARGO, nil, function(_, _, cargo, reply)
  reply(0, MessageEnum.E_CARGO, cargo)
end)

local step, done, start = require("jobs")[job](size), 0, os.clock()
for _ = 1, times do
  Async(function()
    step()
    done = done + 1
  end)
  Tidewire.Tick(0)
end
assert(done == times, "a step has failed")
print((os.clock() - start) * 1000 / times)
