-- What the codec does with numbers in its own way on each kind of Lua.

local version = require("tidewire.runtime.lua_version")

---A 64-bit integer. Where all numbers are doubles, one of 2^53 or more in size is a string of decimal digits.
---@alias tidewire.Long integer|string

---@class tidewire.Numbers
---@field split fun(long: tidewire.Long): integer, integer The low and the high 32 bits, each without a sign.
---@field join fun(low: integer, high: integer, unsigned?: boolean): tidewire.Long
---@field asLong fun(value: any, unsigned: boolean): tidewire.Long? Nil unless the value is exactly an integer that fits.
---@field fromDecimal fun(digits: string): tidewire.Long
---@field packFloat fun(value: number): string
---@field packDouble fun(value: number): string
---@field unpackFloat fun(bytes: string, position: integer): number
---@field unpackDouble fun(bytes: string, position: integer): number
---@field hashOf fun(key: tidewire.Long): integer
---@field bucketOf fun(hash: integer, buckets: integer): integer Where this Lua's tables put an integer key.

if version.number >= 503 then
  return require("tidewire.native.numbers.integers")
end
return require("tidewire.native.numbers.doubles")
