-- Each job takes a size, and returns the step that is timed. ../../services.ts has the same jobs in TypeScript.

local Profiles = DS.Store:Collection("profiles", { Type = "Profile" })
local Scores = DS.Store:Leaderboard("scores")

---@param size integer
---@return table[]
local function makeItems(size)
  local items = {}
  for kind = 1, size do
    items[kind] = { kind = kind, name = "宝剑 " .. kind, wear = 0.5, gems = { 1, 20, 300 } }
  end
  return items
end

---@param key string
---@param size integer
local function save(key, size)
  Profiles:Update(key, function(profile)
    profile.items = makeItems(size)
  end)
end

---@param profile table
local function earn(profile)
  profile.gold = profile.gold + 1
end

---@type table<string, fun(size: integer, url: string): fun()>
local jobs = {}

function jobs.get(size)
  save("get", size)
  return function()
    assert(#Profiles:Get("get").items == size)
  end
end

function jobs.update(size)
  save("update", size)
  return function()
    assert(Profiles:Update("update", earn) == 0)
  end
end

function jobs.transact(size)
  return function()
    assert(DS.Store:Transact(function(tx)
      for key = 1, size do
        earn(tx:Get(Profiles, key))
      end
    end) == 0)
  end
end

function jobs.list(size)
  for index = 1, size do
    save("list/" .. index, 5)
  end
  return function()
    assert(#Profiles:List({ Prefix = "list/", Most = size }) == size)
  end
end

function jobs.top(size)
  for key = 1, size do
    Scores:Submit(key, key)
  end
  return function()
    assert(Scores:Top(size)[size].Score == 1)
  end
end

function jobs.request(size)
  local sent = { items = makeItems(size) }
  return function()
    local _, echo = DS.Rooms:Request("echo", MessageEnum.E_PROFILE, sent)
    assert(#echo.items == size)
  end
end

function jobs.topic(size)
  local items, received = makeItems(size), nil
  DS.Topics:Subscribe("items", nil, function(_, value)
    received = value
  end)
  return function()
    received = nil
    DS.Topics:Publish("items", items)
    while not received do
      Wait(0)
    end
    assert(#received == size)
  end
end

function jobs.http(size, url)
  local body = ("x"):rep(size)
  return function()
    assert(#DS.Http:Request(url, { Body = body }).Body == size)
  end
end

function jobs.find(size)
  local uids = DS:GetPlayers()
  for index = 2, size do
    uids[index] = uids[1] + index - 1
  end
  return function()
    assert(DS.Players:FindAll(uids)[uids[1]] == "main")
  end
end

function jobs.trace(size)
  for index = 1, size do
    DS.World:Spawn({ Kind = "target", Position = Vector(index, 0, 10), Radius = 0.4 })
  end
  return function()
    for ray = 1, 100 do
      assert(DS.World:Trace(Vector(ray, 0, 0), Vector(0, 0, 1), 30).Entity)
    end
  end
end

local steps = {}

DS.Network:RegisterMessage(MessageEnum.E_ORDER, nil, function(_, _, order, reply)
  steps[order.job] = steps[order.job] or jobs[order.job](order.size, order.url)
  for _ = 1, order.times do
    steps[order.job]()
  end
  reply(0)
end)
