-- Reads what a function does from its bytecode, so that a function is recognised after it has moved in its file.

local graph = require("tidewire.reload.graph")
local version = require("tidewire.runtime.lua_version")

local INSTRUCTION_BYTES, NUMBER_BYTES = 4, 8
---A constant's tag, or the low four bits of it.
local BOOLEAN, NUMBER, STRING = 1, 3, 4

---The stripped bytecode that is being read, and the number of bytes that have been read of it.
local code, at = "", 0

---@param size integer
---@return integer
local function readFixed(size)
  at = at + size
  return (string.unpack("I" .. size, code, at - size + 1))
end

---A varint has seven bits in each byte. The high bit marks its last byte in Lua 5.4, and the others in Lua 5.5.
---@return integer
local function readVarint()
  local value = 0
  repeat
    at = at + 1
    local byte = code:byte(at)
    value = value * 128 + byte % 128
  until (byte >= 128) == (version.number == 504)
  return value
end

---@class tidewire.BytecodeFormat
---@field headerBytes integer With the number of upvalues, and the source's name, which is stripped.
---@field alignment integer Of the instructions.
---@field readCount fun(): integer
---@field readSizeOfConstant fun(tag: integer): integer The bytes that are left of it.

---As each Lua's ldump.c writes it.
---@type table<integer, tidewire.BytecodeFormat>
local FORMATS = {
  [503] = {
    headerBytes = 35,
    alignment = 1,
    readCount = function()
      return readFixed(4)
    end,
    readSizeOfConstant = function(tag)
      if tag % 16 ~= STRING then
        return tag % 16 == NUMBER and NUMBER_BYTES or tag == BOOLEAN and 1 or 0
      end
      local size = readFixed(1)
      return (size == 255 and readFixed(string.packsize("T")) or size) - 1
    end,
  },
  [504] = {
    headerBytes = 33,
    alignment = 1,
    readCount = readVarint,
    readSizeOfConstant = function(tag)
      return tag % 16 == NUMBER and NUMBER_BYTES or tag % 16 == STRING and readVarint() - 1 or 0
    end,
  },
  [505] = {
    headerBytes = 41,
    alignment = INSTRUCTION_BYTES,
    readCount = readVarint,
    readSizeOfConstant = function(tag)
      local size = tag % 16 == STRING and readVarint()
      -- An integer is a varint, and so is the index of a string that has come before.
      if tag == NUMBER or size == 0 then
        readVarint()
        return 0
      end
      return size or tag % 16 == NUMBER and NUMBER_BYTES or 0
    end,
  },
}

---Returns a function's instructions and constants, without its lines. The result is empty for a C function, and on
---a Lua whose bytecode has another format.
---@param fn function
---@return string
return function(fn)
  local format = FORMATS[version.number]
  local isDumped, dumped = pcall(graph.dump, fn, true)
  if isDumped and version.jit then
    -- LuaJIT strips the lines itself.
    return dumped
  elseif not (isDumped and format and dumped:sub(1, 4) == "\27Lua") then
    return ""
  end
  code, at = dumped, format.headerBytes
  -- The first and the last line are followed by three bytes that describe the parameters and the stack.
  format.readCount()
  format.readCount()
  local shape = code:sub(at + 1, at + 3)
  at = at + 3
  local instructions = format.readCount()
  local start = at + -at % format.alignment
  at = start + instructions * INSTRUCTION_BYTES
  for _ = 1, format.readCount() do
    local size = format.readSizeOfConstant(readFixed(1))
    at = at + size
  end
  code = ""
  return shape .. dumped:sub(start + 1, at)
end
