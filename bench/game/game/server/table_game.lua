-- The table of ../../rules.ts.

local Table = {}
local seats, pile = {}, {}

function OnPlayerJoin(uid)
  table.insert(seats, uid)
end

function Table:OnMove(uid, move)
  if move.turn == #pile and seats[#pile % #seats + 1] == uid then
    table.insert(pile, move.card)
    DS.Network:BroadcastMessage(MessageEnum.E_MOVED, move)
  end
end

DS.Network:RegisterMessage(MessageEnum.E_MOVE, Table, Table.OnMove)
