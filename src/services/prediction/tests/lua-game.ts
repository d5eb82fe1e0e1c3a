import { PROTO } from "./rig.js";

/** One game for every host of Lua. Its client walks into a wall, slides along it and fires, and prints how that went. */
export const LUA_GAME = {
  "proto/game.proto": PROTO,
  "tidewire.json": '{ "world": { "level": "assets/floor.obj" } }',
  "assets/floor.obj": "v -20 0 -20\nv -20 0 200\nv 20 0 200\nv 20 0 -20\nf 1 2 3 4\n",
  "shared/hero.lua": `local Hero = { steps = 0, again = 0 }
    Predict("hero", {
      Input = "HeroInput",
      Sample = function(hero) return { x = 1, z = 1, aim = -0.5, fire = Hero.steps == 60 } end,
      Step = function(hero, input, dt, isResimulating)
        if isResimulating then Hero.again = Hero.again + 1 else Hero.steps = Hero.steps + 1 end
        hero:Slide(Vector(input.x, 0, input.z):Normalized() * 6 * dt)
        hero.Heading = input.aim
        if input.x ~= 0 then hero.State.fall = hero.State.fall + 0.1 end
        if input.fire then
          hero.State.ammo = hero.State.ammo - 1
          hero:Launch({ Kind = "rocket", Velocity = Vector(0, 0, 5), StateType = "Hero", State = { ammo = 9 } })
        end
      end,
    })
    return Hero`,
  "server/main.lua": `require("hero")
    function OnPlayerJoin(uid)
      local state = { ammo = 3, bag = { a = 1, b = 2, c = 3, d = 4 } }
      DS.World:Spawn({ Kind = "hero", Owner = uid, Radius = 0.4, StateType = "Hero", State = state })
    end
    function OnStart() DS.World:AddObstacle({ Position = Vector(3, 0, 90), Size = Vector(1.2, 2, 200) }) end
    DS.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, uid)
      DS.Network:SendMessage(uid, MessageEnum.E_NEWS, { story = tostring(DS:GetPlayer(uid).RoundTrip > 0) })
    end)`,
  "client/main.lua": `local Hero = require("hero")
    local heard
    Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news) heard = news.story end)
    function Update() end
    function OnJoin()
      repeat Wait(0.05) until Hero.steps > 30
      local again = Hero.again
      repeat Wait(0.05) until Hero.steps > 120
      repeat Client.Network:SendUnreliable(MessageEnum.E_NEWS, {}) Wait(0.1) until heard
      local hero, rocket = Client.World:GetEntities("hero")[1], Client.World:GetEntities("rocket")[1]
      print(("x %.2f, heading %.2f, ammo %d, again %d, rocket %s %d, round trip %s, shown %s"):format(
        hero.Position.X, hero.Heading, hero.State.ammo, Hero.again - again,
        tostring(Client.World:Find(rocket.ServerId) == rocket), rocket.State.ammo, heard, tostring(Client.World:GetRenderTime() < Clock:Now())))
      if Client.Headless then os.exit(0) end
    end`,
};

export const LUA_GAME_PRINTS =
  "x 2.00, heading 5.78, ammo 2, again 0, rocket true 9, round trip true, shown true";
