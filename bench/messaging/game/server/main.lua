-- The same rules as in ../../rules.ts, against which every message is checked.

local Game = {}

function Game:OnMove(_, move, reply)
  local step = move.stance == "sprint" and 0.5 or 0.25
  reply(0, MessageEnum.E_POSE, {
    sequence = move.sequence,
    entity = move.entity,
    x = move.x + step,
    z = move.z - step,
    animation = move.jumping and "jump" or move.stance,
    grounded = not move.jumping,
  })
end

function Game:OnTick(_, tick)
  for sequence = tick.first, tick.first + tick.count - 1 do
    DS.Network:BroadcastMessage(MessageEnum.E_POSE, {
      sequence = sequence,
      entity = 1000 + sequence % 50,
      x = sequence % 4096 / 8,
      z = sequence % 1024 / 4,
      animation = sequence % 3 == 0 and "sprint" or "walk",
      grounded = sequence % 7 ~= 0,
    })
  end
end

DS.Network:RegisterMessage(MessageEnum.E_MOVE, Game, Game.OnMove)
DS.Network:RegisterMessage(MessageEnum.E_TICK, Game, Game.OnTick)
