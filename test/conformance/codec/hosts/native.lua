-- Answers each chunk on standard input, a length and that many bytes, with a line. The first is the schema.

local libraryPath, harnessPath = ...
local harness = dofile(harnessPath)

-- The codec is no part of the library's public face, so it is reached through the bundle's own `require`.
local function bundledRequire()
  local start = dofile(libraryPath).StartDS
  for index = 1, debug.getinfo(start, "u").nups do
    local name, value = debug.getupvalue(start, index)
    if name == "require" then
      return value
    end
  end
end

local function readChunk()
  local size = io.read("*l")
  return size and io.read(tonumber(size))
end

local require = bundledRequire()
local core, adapter = require("tidewire.core.native"), require("tidewire.native.adapter")
local protocol = core.createProtocol(assert((rawget(_G, "loadstring") or load)(readChunk()))())

local warnings = {}
local function log(_, text)
  warnings[#warnings + 1] = text
end
local codecs =
  { error = core.createCodec(adapter, "error", log), warn = core.createCodec(adapter, "warn", log) }

local host = {}

for _, verb in ipairs({ "encode", "decode" }) do
  host[verb] = function(index, unknownKeys, bytes, nested, depth, input)
    local codec, messageType = codecs[unknownKeys], index and protocol:messageType(index)
    local output = codec[verb](messageType, input, { bytes = bytes, nested = nested, depth = depth })
    if output ~= nil then
      return output
    end
    local fault = codec[verb .. "Fault"]()
    return nil, fault.kind .. " " .. fault:describe(messageType and messageType.name or "raw")
  end
end

function host.warnings()
  local text = table.concat(warnings, "\n")
  warnings = {}
  return text
end

for code in readChunk do
  io.write(harness(code, host), "\n")
  io.flush()
end
