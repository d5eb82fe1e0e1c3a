-- A world's entities, by id and in order, on either end.

---@class tidewire.EntityList
---@field byId table<integer, table>
---@field private order { entity: table|false, kind: string }[]
---@field private places table<table, { entity: table|false, kind: string }>
---@field private vacant integer
local EntityList = {}
EntityList.__index = EntityList

---@return tidewire.EntityList
function EntityList.new()
  return setmetatable({ byId = {}, order = {}, places = {}, vacant = 0 }, EntityList)
end

---@param entity table
function EntityList:add(entity)
  local place = { entity = entity, kind = entity.Kind }
  self.byId[entity.Id], self.places[entity], self.order[#self.order + 1] = entity, place, place
end

---@param entity table
function EntityList:remove(entity)
  self.places[entity].entity = false
  self.byId[entity.Id], self.places[entity], self.vacant = nil, nil, self.vacant + 1
  -- Closing each gap at once would make removing many entities quadratic.
  if self.vacant * 2 > #self.order then
    local order = {}
    for _, place in ipairs(self.order) do
      order[#order + 1] = place.entity and place or nil
    end
    self.order, self.vacant = order, 0
  end
end

---@param kind? string
---@return table[]
function EntityList:list(kind)
  local entities, order = {}, self.order
  for index = 1, #order do
    local place = order[index]
    if place.entity and (kind == nil or place.kind == kind) then
      entities[#entities + 1] = place.entity
    end
  end
  return entities
end

return EntityList
