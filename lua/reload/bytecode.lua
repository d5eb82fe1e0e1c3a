-- Reads what a function does from its bytecode, so that a function is recognised after it has moved in its file.

local graph = require("tidewire.reload.graph")

local SIGNATURE_5_4 = "\27LuaT"
---The header, and the byte with the number of upvalues.
local HEADER_BYTES = 32
local INSTRUCTION_BYTES, NUMBER_BYTES = 4, 8
---The low four bits of a constant's tag.
local NUMBER, STRING = 3, 4

---Returns a function's instructions and constants, without its lines and its nested functions. The result is
---empty for a C function, and on a Lua whose bytecode has another format.
---@param fn function
---@return string
return function(fn)
  local isDumped, code = pcall(graph.dump, fn, true)
  if not isDumped or code:sub(1, #SIGNATURE_5_4) ~= SIGNATURE_5_4 then
    return ""
  end
  local position = HEADER_BYTES + 1

  ---A size has seven bits in each byte, and the high bit marks its last byte.
  local function readSize()
    local size = 0
    repeat
      local byte = code:byte(position)
      size, position = size * 128 + byte % 128, position + 1
    until byte >= 128
    return size
  end

  -- These three are the source's name, which is stripped, and the first and the last line.
  for _ = 1, 3 do
    readSize()
  end
  local start = position
  -- Three bytes describe the parameters and the stack.
  position = position + 3
  local instructions = readSize()
  position = position + instructions * INSTRUCTION_BYTES
  for _ = 1, readSize() do
    local kind = code:byte(position) % 16
    position = position + 1
    local bytes = kind == NUMBER and NUMBER_BYTES or kind == STRING and readSize() - 1 or 0
    position = position + bytes
  end
  return code:sub(start, position - 1)
end
