-- What the world's Lua offers to the Lua of other services. The side that is running fills it in.

---@class tidewire.WorldExports
---@field byId table<integer, table> The entities.
---@field methods table<string, function> On a client, an entity's methods.
---@field setters table<string, function> On a client, what assigning an entity's Position or Heading calls.
local exports = { methods = {}, setters = {} }

return exports
