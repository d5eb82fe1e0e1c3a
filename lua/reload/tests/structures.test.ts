import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkerFor, describeOnEachHost, NOT_TAKEN } from "./check.js";
import type { Step } from "./hosts.js";

const REFUSED = /^refused: the edit cannot be taken whole: /;

/** Runs each system of `Systems` on its members, and prints the hero's health. */
const TICK = `function Tick()
  for _, system in ipairs(Systems) do for _, unit in ipairs(system.members) do system.step(unit) end end
  print(Hero.hp) end`;
const JOIN = "Hero = { hp = 10 } table.insert(Systems[1].members, Hero)";

/** A spatial hash, with rows of cells, a count in each cell, a set of the cells and each thing's place. */
const GRID = `local Grid = {} Grid.__index = Grid
  function Grid.new() return setmetatable({ rows = {}, used = {}, at = {} }, Grid) end
  function Grid:add(thing, x, y)
    self.rows[math.floor(y / 10)] = self.rows[math.floor(y / 10)] or {}
    local row = self.rows[math.floor(y / 10)]
    local cell = row[math.floor(x / 10)] or { count = 0, things = {} }
    row[math.floor(x / 10)], self.used[cell], self.at[thing] = cell, true, { x = x, y = y }
    cell.things[thing], cell.count = true, cell.count + 1
  end
  function Grid:remove(thing)
    local at = self.at[thing]
    local cell = self.rows[math.floor(at.y / 10)][math.floor(at.x / 10)]
    cell.things[thing], cell.count, self.at[thing] = nil, cell.count - 1, nil
  end
  function Grid:isSound()
    local counted = 0
    for y, row in pairs(self.rows) do for x, cell in pairs(row) do
      local count = 0
      for thing in pairs(cell.things) do
        local at = self.at[thing]
        if not at or math.floor(at.x / 10) ~= x or math.floor(at.y / 10) ~= y then return false end
        count = count + 1
      end
      if count ~= cell.count or not self.used[cell] then return false end
      counted = counted + count
    end end
    for _ in pairs(self.at) do counted = counted - 1 end
    return counted == 0
  end
  return Grid`;

describeOnEachHost((host) => {
  const check = checkerFor(host);

  describe("the items of a list are matched", () => {
    check(
      "by the names of their variables, though no function uses those and the edit changes the item",
      {
        game: `local healing = { members = {} } function healing.step(unit) unit.hp = unit.hp + <1|2> end
          <|local poison = { members = {} } function poison.step(unit) unit.hp = unit.hp + 1 end>
          Systems = { <|poison, >healing } ${TICK}`,
      },
      [JOIN],
      ["Tick() print(#Systems[1].members)"],
      ["12", "0"],
    );
    check(
      "by the names of their fields",
      {
        game: "Teams = { red = { score = 0 }, blue = { score = 0 } } Order = { Teams.<red|blue>, Teams.<blue|red> }",
      },
      ["Teams.red.score = 5"],
      ["print(Teams.red.score, Order[1].score, Order[2].score)"],
      ["5 0 5"],
    );
    check(
      "by their names in files that the edit has not changed",
      {
        game: 'Queue = {} <|require("b")> require("a")',
        a: "local a = { n = 0 } table.insert(Queue, a)",
        b: "local b = { n = 0 } table.insert(Queue, b)",
      },
      ["Queue[1].n = 1"],
      ["print(Queue[1].n, Queue[2].n)"],
      ["0 1"],
    );
    check(
      "by their first names, and not by a later alias",
      {
        game: "local a = { n = 0 } <|local b = { n = 0 }> List = { <|b, >a } local first = List[1]",
      },
      ["List[1].n = 1"],
      ["print(List[1].n, List[2].n)"],
      ["0 1"],
    );
    check(
      "by their code if they have no names",
      {
        game: `Systems = {
          <|{ members = {}, step = function(unit) unit.hp = unit.hp - 5 end },>
          { members = {}, step = function(unit) unit.hp = unit.hp + 1 end } } ${TICK}`,
      },
      [JOIN],
      ["Tick()"],
      ["11"],
    );
    check(
      "by what their closures hold",
      {
        game: `local function system(gain) return { members = {}, step = function(unit) unit.hp = unit.hp + gain end } end
          Systems = { system(<1|-5>), system(<-5|1>) } ${TICK}`,
      },
      [JOIN],
      ["Tick()"],
      ["11"],
    );
    check(
      "by their index if they were equal",
      { game: "Slots = { { size = <1|2> }, { size = 1 }, { size = <1|3> } }" },
      ["Slots[1].owner = 'ann'"],
      ["print(Slots[1].owner, Slots[1].size, Slots[2].owner)"],
      ["ann 2 nil"],
    );
    check(
      "by their index if they are the rows of a grid",
      { game: "Map = { { 0, <1|0> }, { 0, <0|1> } }" },
      ["Top = Map[1]"],
      ["print(Top == Map[1], Top[2])"],
      ["true 0"],
    );
    check(
      "never with an item of another name",
      {
        game: `local healing = { members = {} } function healing.step(unit) unit.hp = unit.hp + 1 end
          local poison = { members = {} } function poison.step(unit) unit.hp = unit.hp - 5 end
          Systems = { <healing|poison> } ${TICK}`,
      },
      [JOIN],
      ["Tick()"],
      [/kept.*: healing in server\/game.lua$/, "10"],
    );
    check(
      "or the edit is refused, if an item with state could be either of two",
      {
        game: `Systems = {
          <|{ members = {}, step = function(unit) unit.hp = unit.hp - 5 end },>
          { members = {}, step = function(unit) unit.hp = unit.hp + <1|2> end } } ${TICK}`,
      },
      [JOIN],
      ["Tick()"],
      [/^refused: .*an item of Systems.*a local variable or an id/, "11"],
    );
    check(
      "and so are anonymous tasks",
      { game: '<|Async(function() print("added") end)>\nAsync(function() print("first") end)' },
      [],
      [],
      ["first", "added"],
    );
  });

  describe("a table that the game has moved takes the edit", () => {
    const MOVES = {
      "out of a list that it dropped": ["Pending = { greeter }", "Active, Pending = Pending[1], {}"],
      "out of a set": ["Pending = { [greeter] = true }", "Active = next(Pending) Pending[Active] = nil"],
      "out of a nested table that it dropped": [
        "Pending = { inner = { [print] = greeter } }",
        "Active = select(2, next(Pending.inner)) Pending = nil",
      ],
      "out of a closure that it dropped": [
        "function Take() return greeter end",
        "Active, Take = Take(), nil",
      ],
    };
    for (const [how, [store, move]] of Object.entries(MOVES)) {
      it(`${how}, in each later reload`, async () => {
        const version = (n: number) => ({
          game: `local greeter = { n = ${n} } function greeter.step() return ${n} end ${store}`,
        });
        const show = "collectgarbage() print(Active.step(), Active.n)";
        const lines = await host(version(1), [move, show, version(2), show, version(3), show]);
        expect(lines).toEqual(["1\t1", "2\t2", "3\t3"]);
      });
    }
  });

  describe("an edit of a data structure is taken whole or refused", () => {
    check(
      "and the refusal names both parts",
      {
        game: `Cells, At = {}, {} function Place(thing, x) Cells[math.floor(x / 10)] = Cells[math.floor(x / 10)] or {} Cells[math.floor(x / 10)][thing], At[thing] = true, x end
          Place("wall", <55|7>)`,
      },
      ['Place("hero", 5)'],
      ["print(At.wall, Cells[5].wall)"],
      [
        /^refused: .*it changes Cells\[0\], which the game has changed too, and with it (At|Cells).*OnReload/,
        "55 true",
      ],
    );
    check(
      "when a count would come out right only by chance",
      {
        game: `local items, count = {}, 0 function Add(name) items[name], count = true, count + 1 end
          function Count() return count end Add("sword") <|Add("axe")>`,
      },
      ['Add("bow")'],
      ["print(Count())"],
      [REFUSED, "2"],
    );
    check(
      "when a size and the list that it sizes would disagree",
      { game: "Size = <3|4> Board = {} for index = 1, Size do Board[index] = 0 end" },
      ["Board[2] = 1"],
      ["print(Size, #Board)"],
      [REFUSED, "3 3"],
    );
    check(
      "when a thing moves within a list of tiles",
      { game: "Wall = <1|3> Tiles = { 0, 0, 0 } Tiles[Wall] = 1" },
      ["Tiles[2] = 2"],
      ["print(Tiles[Wall])"],
      [REFUSED, "1"],
    );
    check(
      "when items store their indexes in a list that the game has added to",
      {
        game: `List = {} function Add(item) table.insert(List, item) item.index = #List end
          Add({ name = "a", step = print }) <|Add({ name = "b", step = print })>`,
      },
      ['Add({ name = "c", step = print })'],
      ["print(#List)"],
      [REFUSED, "2"],
    );
    check(
      "when new code would go into a list that the game has dropped",
      { game: "Pending = { <|{ step = function() end }> }" },
      ["Pending = {}"],
      [],
      [REFUSED],
    );
    check(
      "but a starting value beside a new constant is only logged",
      {
        game: "Game = { score = <0|10>, items = { [1] = 'a', [7] = 'b'<|, [9] = 'c'> }, waves = { 1<|, 2> } <|, round = 0> }",
      },
      ["Game.score, Game.round, Game.winner = 3, 4, 'ann'"],
      ["print(Game.score, Game.round, Game.items[9], #Game.waves)"],
      [`${NOT_TAKEN}Game.round; Game.score`, "3 4 c 2"],
    );
    check(
      "and anonymous members of a set are no edit",
      {
        grid: GRID,
        game: 'World = require("grid").new() for n = 1, 40 do World:add({}, n * 3, n % 3 * 10) end Size = <1|2>',
      },
      ["for n = 1, 9 do World:add({}, n * 10, 10) end"],
      ["print(World:isSound(), Size)"],
      ["true 2"],
    );

    it("for any moves of walls by edits and by the game", async () => {
      const spot = fc.tuple(fc.nat(5), fc.nat(2)).map(([x, y]) => `${x * 5 + 5}, ${y * 10 + 1}`);
      const step = fc.record({ by: fc.constantFrom("edit", "edit", "add", "move"), wall: fc.nat(2), spot });
      const source = (spots: string[]) => ({
        grid: GRID,
        game: `World, Walls = require("grid").new(), {}
          ${spots.map((at, wall) => `Walls[${wall + 1}] = { id = ${wall} } World:add(Walls[${wall + 1}], ${at})`).join(" ")}`,
      });
      const outcomes = new Set<string>();
      await fc.assert(
        fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), async (plan) => {
          const spots = ["5, 1", "15, 11", "55, 1"];
          const first = source(spots);
          const steps = plan.flatMap(({ by, wall, spot: at }): Step[] => {
            const thing = `Walls[${wall + 1}]`;
            if (by === "add") return [`World:add({}, ${at})`];
            if (by === "move") return [`World:remove(${thing}) World:add(${thing}, ${at})`];
            spots[wall] = at;
            return [source(spots), "print(World:isSound())"];
          });
          const lines = await host(first, steps);
          lines.forEach(
            (line, index) =>
              line === "true" && outcomes.add(REFUSED.test(lines[index - 1]) ? "refused" : "taken"),
          );
          expect(
            lines.filter((line) => !REFUSED.test(line) && !line.startsWith(NOT_TAKEN) && line !== "true"),
          ).toEqual([]);
        }),
        { seed: 7, numRuns: 25 },
      );
      expect(outcomes).toEqual(new Set(["refused", "taken"]));
    });
  });

  describe("state comes back after an edit is undone", () => {
    const gameWith = (
      declaration: string,
      price = 1,
    ) => `${declaration} = { players = {}, joins = 0, price = ${price} }
      local players = Game.players
      local Player = Class("Player") function Player:Price() return ${price} end
      function Game:OnAsk(_, _, reply) reply(self.joins * 10 + ${price}) end
      DS.Network:RegisterMessage(MessageEnum.E_ASK, Game, Game.OnAsk)
      function Join() Game.joins = Game.joins + 1 table.insert(Game.players, Player:New()) end
      function Show() print("=", Game.joins, #players, Game.price, players[1]:Price(), players[1]:IsA(Player)) end`;
    const SLIPS: Record<string, (text: string) => string[]> = {
      "cutting the functions": (text) => [text.slice(0, text.indexOf("function Join"))],
      "cutting all but the declaration": (text) => [text.split("\n")[0]],
      "emptying the file": () => [""],
      renaming: (text) => [text.replaceAll("Game", "Match")],
      "several slips in a row": (text) => ["", text.replaceAll("Game", "G"), text.split("\n")[0], ""],
    };
    for (const declaration of ["local Game", "Game"]) {
      for (const [name, slip] of Object.entries(SLIPS)) {
        it(`${name}, with ${declaration}, and later edits apply`, async () => {
          const show: Step[] = ["collectgarbage() Show()", ["ask"]];
          const text = gameWith(declaration);
          const lines = await host({ game: text }, [
            "Join() Join()",
            ...slip(text).flatMap((game) => [{ game }, "collectgarbage()"]),
            "print('undo')",
            { game: gameWith(declaration, 2) },
            ...show,
            { game: gameWith(declaration, 3) },
            ...show,
          ]);
          const afterUndo = lines.slice(lines.indexOf("undo") + 1).map((line) => line.replaceAll("\t", " "));
          expect(afterUndo).toEqual(["= 2 2 2 2 true", "22", "= 2 2 3 3 true", "23"]);
        });
      }
    }

    it.each([
      ["Gold = 0", "", "Gold = 6"],
      ["Gold = 0", "Gold = 1", "Gold = 6"],
      ["Game = { round = 0 }", "Game = {}", "Game.round = 6"],
      ["local kills = 0", "local kills = 1", "kills = 6"],
      ["List = { 1, 2 }", "List = { 1, 3 }", "List[1] = 6"],
    ])("and undoing `%s` becoming `%s` draws no warning", async (original, slip, play) => {
      const [game, slipped] = [original, slip].map((text) => `${text} function Play() ${play} end`);
      const lines = await host({ game }, [
        "Play()",
        { game: slipped },
        "print('undo')",
        { game },
        "print('again')",
        { game: slipped },
      ]);
      const warning = expect.stringContaining("were not taken");
      expect(lines).toEqual([warning, "undo", "again", warning]);
    });

    it("for a table that only a handler's scope holds", async () => {
      const game = `local Shop = { sold = 0 } function Shop:OnAsk(_, _, reply) self.sold = self.sold + 1 reply(self.sold) end
        DS.Network:RegisterMessage(MessageEnum.E_ASK, Shop, Shop.OnAsk)`;
      const lines = await host({ game }, [["ask"], { game: "" }, { game }, ["ask"]]);
      expect(lines).toEqual(["1", expect.stringMatching(/kept.*: Shop in server\/game.lua$/), "2"]);
    });

    it("and so do the methods that the game holds", async () => {
      const version = (n: number) => ({
        game: `local M = {} function M.Get() return ${n} end function Hold() M.held, Held = true, M.Get end`,
      });
      const lines = await host(version(1), ["Hold()", { game: "" }, version(2), "print(Held())"]);
      expect(lines.at(-1)).toBe("2");
    });

    it("for a module whose require was cut, and a table that the game had replaced", async () => {
      const game = 'local bank = require("bank") function Bank() return bank end';
      const bank = "local M = { log = {} } function M.Add() M.log = { #M.log, 1 } end return M";
      const lines = await host({ game, bank }, [
        "Bank().Add()",
        { game: "" },
        "print('undo')",
        { game },
        'print(#Bank().log, Bank() == require("bank"))',
      ]);
      expect(lines.slice(-2)).toEqual(["undo", "2\ttrue"]);
    });

    it("but a removed table without state is freed", async () => {
      const version = (n: number) => ({
        game: `local data${n} = {} for i = 1, 2000 do data${n}[i] = i end function Get() return data${n} end`,
      });
      const measure = 'collectgarbage() collectgarbage() print(math.floor(collectgarbage("count")))';
      const edits = Array.from({ length: 12 }, (_, n) => version(n + 1));
      const [early, late] = await host(version(0), [
        ...edits.slice(0, 2),
        measure,
        ...edits.slice(2),
        measure,
      ]);
      expect(Number(late) - Number(early)).toBeLessThan(20);
    });
  });
});
