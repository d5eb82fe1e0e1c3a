import type { Files } from "../../../../test/support/games.js";

export const SECRET = "the-secret-drop";

export const itemsCsv = (price: number): string =>
  `id,name,price,tags\n1001,Sword,${price},sharp|metal\n7,Shield,50,\n`;

/** A game with a table that players get, and one that they do not. */
export const TABLES_GAME: Files = {
  "proto/game.proto": `syntax = "proto3";
    message Item { int32 id = 1; string name = 2; int32 price = 3; repeated string tags = 4; }
    message Drop { string name = 1; double chance = 2; }
    message Packet { oneof payload { Item item = 1; } }`,
  "tidewire.json": JSON.stringify({
    tables: {
      items: { file: "design/items.csv", type: "Item", key: "id", clients: true },
      listed: { file: "design/items.csv", type: "Item", clients: true },
      drops: { file: "server/drops.json", type: "Drop" },
    },
  }),
  "design/items.csv": itemsCsv(100),
  "server/drops.json": `[{ "name": "${SECRET}", "chance": 0.25 }]`,
  "server/main.lua": "",
};

/** A client that prints its table when it joins and after a reload, and ends once the price is 120. It runs on any Lua. */
export const TABLES_CLIENT = `local sword = Tables.items[1001]
  local function show()
    local names = {}
    for id, item in pairs(Tables.items) do names[#names + 1] = id .. "=" .. item.name end
    for index, item in ipairs(Tables.listed) do names[#names + 1] = index .. "/" .. #Tables.items .. "=" .. item.id end
    print(table.concat(names, " ") .. " " .. sword.price .. " " .. #sword.tags .. " " .. tostring(Tables.drops))
    if sword.price == 120 and Client.Headless then os.exit(0) end
  end
  function OnJoin() show() end
  function OnReload() show() end`;

export const shownAt = (price: number): string => `1001=Sword 7=Shield 1/2=1001 2/2=7 ${price} 2 nil`;
