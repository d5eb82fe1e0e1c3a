-- A project's own lua-protobuf in the place of our codec. Its rules then decide what a message may hold.

local core = require("tidewire.core.native")

---@param own table The core's `Codec`, which still handles raw messages.
---@param encode fun(name: string, message: table): string?
---@param decode fun(name: string, bytes: string): table?
---@return table codec
return function(own, encode, decode)
  local fault

  ---@param convert function
  ---@param messageType table
  ---@param input table|string
  ---@return any
  local function try(convert, messageType, input)
    local ok, result, problem = pcall(convert, messageType.name, input)
    if ok and result then
      return result
    end
    fault = core.createFault("invalid", tostring(problem or result or "lua-protobuf returned nothing"))
    return nil
  end

  local function lastFault()
    return fault
  end

  local codec = { tools = own.tools, encodeFault = lastFault, decodeFault = lastFault }

  function codec.encode(messageType, message, limits)
    if not messageType then
      local bytes = own.encode(nil, message, limits)
      fault = own.encodeFault()
      return bytes
    end
    local bytes = try(encode, messageType, message == nil and {} or message)
    if bytes and #bytes > limits.bytes then
      fault = core.tooManyBytes(limits)
      return nil
    end
    return bytes
  end

  function codec.decode(messageType, bytes, limits)
    if #bytes > limits.bytes then
      fault = core.tooManyBytes(limits)
      return nil
    end
    if not messageType then
      return bytes
    end
    return try(decode, messageType, bytes)
  end

  return codec
end
