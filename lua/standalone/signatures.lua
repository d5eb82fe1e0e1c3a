-- Checks the signature of a release with the host's primitive, or else in Lua.

local fromHex = require("tidewire.native.adapter").tools.fromHex

---Without a JIT a check in Lua takes several frames, and it gets this much of each.
local SLICE_MS = 4

---@param primitives tidewire.Primitives
---@param scheduler table
---@return fun(key: string, signature: string, bytes: string, done: fun(isGood: boolean)) verify The first two are in hex.
return function(primitives, scheduler)
  return function(key, signature, bytes, done)
    if #key ~= 64 or #signature ~= 128 or (key .. signature):find("%X") then
      return done(false)
    elseif primitives.Verify then
      return done(primitives.Verify(fromHex(key), fromHex(signature), bytes))
    end
    -- The bundle compiles this module only here.
    local verify = require("tidewire.standalone.ed25519")
    local sliceEnd
    local resume = coroutine.wrap(function()
      return verify(fromHex(key), fromHex(signature), bytes, function()
        if scheduler.now() > sliceEnd then
          coroutine.yield()
        end
      end)
    end)
    local function runSlice()
      sliceEnd = scheduler.now() + SLICE_MS
      local isGood = resume()
      if isGood == nil then
        scheduler:soon(runSlice)
      else
        done(isGood)
      end
    end
    runSlice()
  end
end
