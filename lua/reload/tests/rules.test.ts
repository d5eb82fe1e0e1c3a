import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { checkerFor, describeOnEachHost, NOT_TAKEN, versions } from "./check.js";
import type { Host, Step } from "./hosts.js";

const ASK: Step = ["ask"];
const OLD_CODE = "These still run old code: ";

function suite(host: Host): void {
  const check = checkerFor(host);

  describe("all of an edit or none", () => {
    const rest = {
      rules: `local M = { price = <1|2> } function string.shout() return <1|2> end Level = <1|2>
        DS.Network:RegisterMessage(MessageEnum.E_ASK, M, function(_, _, _, reply) reply(<1|2>) end) return M`,
    };
    const look = ['print(require("rules").price, Level, ("").shout())', ASK];
    check(
      "takes a file with a #! line",
      { game: "#!/usr/bin/env lua\nSize = <1|2>" },
      [],
      ["print(Size)"],
      ["2"],
    );
    check("takes all", { ...rest, game: 'require("rules")' }, [], look, ["2 2 2", "2"]);
    check(
      "a syntax error leaves the old code",
      { ...rest, game: 'require("rules")\n<|local = 1>' },
      [],
      look,
      [/^refused: .*server\/game\.lua:2:/s, "1 1 1", "1"],
    );
    check("so does a failing top level", { ...rest, game: 'require("rules")\n<|error("no")>' }, [], look, [
      /^refused: server\/game\.lua:2: no\nstack traceback/,
      "1 1 1",
      "1",
    ]);
    check("and a missing module", { ...rest, game: 'require("rules")\n<|require("rulez")>' }, [], look, [
      /^refused: server\/game\.lua:2: module 'rulez' not found/,
      "1 1 1",
      "1",
    ]);
    check("and one that never ends", { ...rest, game: 'require("rules")\n<|while true do end>' }, [], look, [
      /^refused: server\/game\.lua:2: .*still running/,
      "1 1 1",
      "1",
    ]);
    check(
      "a syntax error starts with its own place",
      { game: "\n<|x x>" },
      [],
      [],
      [/^refused: server\/game\.lua:2: (syntax error|'=' expected)/],
    );
    check(
      "a mistake in a call that the dry run watches is at the game's line",
      { game: "\n<|setmetatable(nil, {})>" },
      [],
      [],
      [/^refused: server\/game\.lua:2: bad argument #1 to '(setmetatable|\?)'/],
    );
    check(
      "and one that waits",
      { ...rest, game: 'require("rules")\n<|Wait(1)>' },
      [],
      [...look, 2],
      [/^refused: server\/game\.lua:2: Wait waits/, "1 1 1", "1"],
    );

    check(
      "a refused edit leaves the metatable of numbers alone",
      { game: 'debug.setmetatable(0, { __index = { unit = <1|2> } }) <|error("no")>' },
      [],
      ["print((5).unit)"],
      [/^refused: /, "1"],
    );

    it("takes the next edit after a refused one", async () => {
      const lines = await host({ game: "A = 1 B = 1" }, [
        { game: "A = 2 B = 1 error()" },
        { game: "A = 2 B = 3" },
        "print(A, B)",
      ]);
      expect(lines).toEqual([expect.stringMatching(/^refused/), "2\t3"]);
    });

    check(
      "a handler that is waiting ends on the code that it began with",
      {
        game: "DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply)\nWait(1) reply(<1|2>) end)",
      },
      [ASK, 0.5],
      [1, ASK, 1.5],
      [new RegExp(`^${OLD_CODE}.*the coroutine at server/game.lua:2`), "1", "2"],
    );
  });

  describe("tables keep their identity", () => {
    check(
      "so instances get new methods, lose deleted ones, and keep their data",
      {
        game: 'Npc = require("npc") Boss = Npc.new("boss")',
        npc: `local Npc = {} Npc.__index = Npc
          function Npc.new(name) return setmetatable({ name = name }, Npc) end
          function Npc:<Old|Added>() return self.name end
          function Npc:Hit() return <1|2> end return Npc`,
      },
      ['Seen, Guard = Npc, Npc.new("guard") Boss.name = "chief"'],
      [
        "print(Seen == Npc, Guard:Added(), Boss:Added(), Guard:Hit(), Guard.Old, getmetatable(Npc.new()) == Seen)",
      ],
      ["true guard chief 2 nil true"],
    );
    check(
      "a table that an edit adds points to the old ones",
      {
        game: "local Shared = {} function Get() return Shared end <|Added = { inner = { Shared }, [Shared] = true }>",
      },
      ["Get().mark = 1"],
      ["print(Added.inner[1].mark, Added[Get()])"],
      ["1 true"],
    );
    check(
      "a table is not taken for another that the game has put in its place",
      {
        game: "local Idle = { speed = <0|1> } local Run = { speed = 5 } Current = Idle function Go() Current = Run end function Both() return Idle.speed, Run.speed end",
      },
      ["Go()"],
      ["print(Current.speed, Both())"],
      ["5 1 5"],
    );
    check(
      "nor for another that the edit has put there",
      {
        game: "local red, blue = { score = 0 }, { score = 0 } Current = <red|blue> function Teams() return red, blue end",
      },
      ["local red, blue = Teams() red.score, blue.score = 1, 2"],
      ["local red, blue = Teams() print(red.score, blue.score, Current == blue)"],
      ["1 2 true"],
    );
    check(
      "the items of a list stay themselves when the edit moves them",
      { game: 'Items = { <|{ name = "new" }, { name = "b" }, >{ name = "a" }<, { name = "b" }|> }' },
      ["Held = Items[1] Held.worn = true"],
      ["print(#Items, Items[1].name, Items[3] == Held, Held.name, Items[1].worn)"],
      ["3 new true a nil"],
    );
    check(
      "and take their edits",
      { game: 'Items = { { name = "a", price = <1|2> }, { name = "b" } }' },
      ["Held = Items[1]"],
      ["print(Held.price)"],
      ["2"],
    );
    check(
      "a changed parent is followed",
      {
        game: 'A, B = { kind = "a" }, { kind = "b" } C = setmetatable({}, { __index = <A|B> }) D = setmetatable({}, <nil|{ __index = A }>)',
      },
      [],
      ["print(A.kind, B.kind, C.kind, D.kind)"],
      ["a b b a"],
    );
  });

  describe("a named function changes everywhere", () => {
    const rules =
      "local M = {}\nfunction M.Value() return <1|2> end function M:Answer(_, _, reply) reply(<1|2>) end\nfunction M:Tick() print(<1|2>) end return M";
    check(
      "in handlers and timers that the game set up as it ran",
      { rules, game: 'Rules = require("rules")' },
      [
        "DS.Network:RegisterMessage(MessageEnum.E_ASK, Rules, Rules.Answer) Timer.Every(1, Rules, Rules.Tick)",
        ASK,
        1.1,
      ],
      [ASK, 1],
      ["1", "1", "2", "2"],
    );
    check(
      "in other modules' locals, closures, keys and waiting coroutines",
      { rules, game: 'local value = require("rules").Value function Call() return value() end' },
      [
        'local f = require("rules").Value Closure, Set = function() return f() end, { [f] = true } local g = f Wait(1) print(g())',
      ],
      ["print(Call(), Closure(), next(Set)(), Set[require('rules').Value])", 2],
      ["2 2 2 true", "2"],
    );
    check(
      "inside a wrapper that the game has put around it",
      { rules, game: 'require("rules")' },
      ['local M = require("rules") local inner = M.Value function M.Value() return inner() * 10 end'],
      ['print(require("rules").Value())'],
      ["20"],
    );
    check(
      "when it is local, or recursive, or moves to another file",
      {
        game: `<|local helper = require("moved")> <local function helper() return 1 end|>
          local function sum(n) return n == 0 and <0|100> or n + sum(n - 1) end function Call() return helper(), sum(2) end function Give() return sum end`,
        moved: "return function() return 2 end",
      },
      ["Held = Give()"],
      ["print(Held(1), Call())"],
      ["101 2 103"],
    );
    check(
      "a deleted global is gone",
      { game: "<function Old() end|function New() end>" },
      [],
      ["print(Old, type(New))"],
      ["nil function"],
    );
    check(
      "in a module that was required later, and in one whose value is a function",
      { game: "", late: "local count = 0 return function() count = count + 1 return count, <1|2> end" },
      ['Late = require("late") Late()'],
      ["print(Late())"],
      ["2 2"],
    );
    check(
      "a library's function that the edit swaps",
      {
        game: "local round, random = math.<floor|ceil>, math.random function Call() return round(1.5), random == math.random, require == _G.require end",
      },
      [],
      ["print(Call())"],
      ["2 true true"],
    );
  });

  describe("state stays, and constants take the edit", () => {
    check(
      "in file-level locals, which old and new functions share",
      {
        game: `local STEP, count = <1|10>, 0
          function Bump() count = count + STEP return count end
          function Maker() return function() count = count + 100 return count end end <|function Peek() return count end>`,
      },
      ["Bump() Bump() OldClosure = Maker()"],
      ["print(Bump(), OldClosure(), Peek())"],
      [`${OLD_CODE}the closure at server/game.lua:3`, "12 112 112"],
    );
    check(
      "in fields and globals, and an edit that was not taken is reported",
      {
        game: 'Limit, Round = <1|2>, <1|2> local lives = <3|4> function Die() lives = lives - 1 end Rules = require("rules")',
        rules: "return { deep = { price = <1|2>, stock = <5|6>, <gone|fresh> = true }, same = <1|9> }",
      },
      ["Round = 7 Rules.deep.stock = 0 Rules.same = 9 Rules.extra = 1 Die()"],
      [
        "local deep = Rules.deep print(Limit, Round, deep.price, deep.stock, deep.gone, deep.fresh, Rules.extra)",
      ],
      [
        `${NOT_TAKEN}Round; lives in server/game.lua; rules.deep.stock in server/rules.lua`,
        "2 7 2 0 nil true 1",
      ],
    );
    check(
      "what the game has removed stays removed, and false, NaN and 1.0 are values",
      { game: "T = { gone = 1, flag = <false|true>, off = true, nan = 0/0, kind = <1|1.0>, other = <1|2> }" },
      ["T.gone, T.off = nil, false"],
      ["print(T.gone, T.flag, T.off, T.kind, T.other)"],
      ["nil true false 1.0 2"],
    );
    check(
      "a list is one value",
      { game: "Kept, Taken, Shrunk, Queue = { 1, 2, <3|4> }, { 1<|, 2> }, { 1<, 2|> }, {}" },
      ["Kept[1], Queue[1], Before = 7, 1, Taken"],
      ['print(table.concat(Kept, ","), table.concat(Before, ","), #Shrunk, #Queue)'],
      [`${NOT_TAKEN}Kept`, "7,2,3 1,2 1 1"],
    );
    check(
      "`Score = Score or 0` never loses the score",
      {
        game: "Score = Score or 0 Game = Game or { list = {} } table.insert(Game.list, 1) Game.size = <1|2> Loads = (Loads or 0) + 1",
      },
      ["Score, Game.won = 5, true"],
      ["print(Score, Game.won, #Game.list, Game.size, Loads)"],
      ["5 true 1 2 1"],
    );
    check(
      "a constant copied into another module's local follows its source",
      {
        config: "return { SPEED = <1|2> }",
        game: 'local SPEED = require("config").SPEED local DOUBLE = SPEED * 2 function Get() return SPEED, DOUBLE end',
      },
      [],
      ["print(Get())"],
      ["2 4"],
    );
    check(
      "chance and the time are no edit",
      {
        game: "Seed, Started, Cpu, Map = math.random(2 ^ 40), os.time(), os.clock(), {} for i = 1, 9 do Map[i] = math.random(2) end Size = <1|2>",
      },
      ["Before = Seed .. table.concat(Map) .. Cpu"],
      ["print(Before == Seed .. table.concat(Map) .. Cpu, Size)"],
      ["true 2"],
    );
    check(
      "closures from one factory each keep their own local",
      {
        game: "local function counter() local n = 0 return function() n = n + <1|10> return n end end A, B = counter(), counter()",
      },
      ["A() A() B()"],
      ["print(A(), B())"],
      ["12 11"],
    );
    check(
      "a table that the game has replaced stays, whether or not the first has been collected",
      { game: "Config = { speed = <1|2> } Other = { speed = <1|2> }" },
      ["Config = { speed = 1 } collectgarbage() Other = { speed = 1 }"],
      ["print(Config.speed, Other.speed)"],
      [`${NOT_TAKEN}Config.speed; Other.speed`, "1 1"],
    );
    check(
      "a coroutine that a top level made goes on",
      { game: "Next = coroutine.wrap(function() for n = 1, 9 do coroutine.yield(n) end end) Size = <1|2>" },
      ["Next()"],
      ["print(Next(), Size)"],
      [new RegExp(`^${OLD_CODE}`), "2 2"],
    );
    check(
      "a dry run's copies run no finalizers",
      { game: "File = setmetatable({ size = <1|2> }, { __gc = function() Closed = true end })" },
      [],
      ["collectgarbage() collectgarbage() print(Closed, File.size)"],
      ["nil 2"],
    );
    const FINALIZED = `local function close() Log("closed") end
      File = setmetatable({}, { __gc = close })
      local Door = Class("Door") Door.__gc = close Door.lock = setmetatable({}, { __gc = close })
      Front, Doors = Door:New(), Door`;
    check(
      "nor after an edit that was refused",
      { game: `${FINALIZED} <|error("no")>` },
      [],
      ["collectgarbage() collectgarbage()"],
      [/^refused: /],
    );
    check(
      "nor does an object whose edit was not taken",
      { game: 'File = <1|setmetatable({}, { __gc = function() Log("closed") end })>' },
      ["File = 2"],
      ["collectgarbage() collectgarbage()"],
      [`${NOT_TAKEN}File`],
    );
    check(
      "an object that the edit adds has its finalizer",
      { game: `<|${FINALIZED}>` },
      [],
      ['collectgarbage() print("dropping") File, Front = nil collectgarbage()'],
      ["dropping", "closed", "closed", "closed"],
    );
    check(
      "an edit leaves alone what the game has put in place of a late module's global",
      { game: "", late: "Rules = { price = <1|2> } function Price() return Rules.price end" },
      ['require("late") First, Rules = Rules, { price = 1 }'],
      ["print(First.price, Rules.price)"],
      ["2 1"],
    );

    it("requires a module without going through the game's state", async () => {
      const [grown] = await host({ game: "", late: "Late = { size = Players and 1 }" }, [
        "Players = {} for n = 1, 20000 do Players[n] = {} end",
        `collectgarbage() local before = collectgarbage("count")
        require("late") collectgarbage() print(collectgarbage("count") - before)`,
      ]);
      expect(Number(grown)).toBeLessThan(20);
    });

    it("for any run of edits and plays", async () => {
      const step = fc.record({ isEdit: fc.boolean(), slot: fc.nat(2), value: fc.nat(2) });
      const source = ([a, b, c]: number[]) => ({
        game: `Global = ${a} local hidden = ${b} T = { inner = { field = ${c} } }
          function Set(slot, v) if slot == 0 then Global = v elseif slot == 1 then hidden = v else T.inner.field = v end end
          function Show() print("=", Global, hidden, T.inner.field) end`,
      });
      await fc.assert(
        fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 16 }), async (plan) => {
          const [written, live] = [
            [0, 0, 0],
            [0, 0, 0],
          ];
          const expected: string[] = [];
          const steps = plan.flatMap(({ isEdit, slot, value }): Step[] => {
            if (!isEdit || live[slot] === written[slot]) live[slot] = value;
            if (isEdit) written[slot] = value;
            expected.push(["=", ...live].join("\t"));
            return [isEdit ? source(written) : `Set(${slot}, ${value})`, "Show()"];
          });
          const lines = await host(source([0, 0, 0]), steps);
          expect(lines.filter((line) => !line.startsWith(NOT_TAKEN))).toEqual(expected);
        }),
        { seed: 4, numRuns: 15 },
      );
    });
  });

  describe("what a top level sets up is replaced, never doubled", () => {
    check(
      "a handler, with the state in its scope",
      {
        game: "DS.Network:RegisterMessage(MessageEnum.E_ASK, { n = 0 }, function(self, _, _, reply) self.n = self.n + <1|10> reply(self.n) end)",
      },
      [ASK],
      [ASK],
      ["1", "11"],
    );
    check(
      "a handler that is added, after the idiom of unregistering first",
      {
        game: "local M = {} DS.Network:UnRegisterWithScope(M) <|DS.Network:RegisterMessage(MessageEnum.E_ASK, M, function(_, _, _, reply) reply(2) end)>",
      },
      [],
      [ASK],
      ["2"],
    );
    check(
      "the handler of a module that is no longer required",
      {
        game: '<require("shop")|>',
        shop: "DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply) reply(1) end)",
      },
      [ASK],
      [
        "print(package.loaded.shop)",
        "DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply) reply(3) end)",
        ASK,
      ],
      ["1", "nil", "3"],
    );
    check(
      "a timer keeps its rhythm, and its handle still cancels it",
      { game: "Handle = Timer.Every(1, function() print(<1|2>) end)" },
      [1.5],
      [0.6, 'print("cancel") Handle:Cancel()', 3],
      ["1", "2", "cancel"],
    );
    check(
      "timers that are retimed, added or removed",
      {
        game: 'local M = {} function M:A() print("a") end function M:B() print("b") end function M:C() print("c") end <Timer.Every(1, M, M.B)|Timer.After(0.2, M, M.C)> Timer.Every(<5|1>, M, M.A) return M',
      },
      [0.5],
      [2.2],
      ["c", "a", "a"],
    );
    check(
      "a timer that has fired or been cancelled stays so",
      {
        game: '<|Timer.After(0.1, function(extra) print("added") end)> Timer.After(0.1, function() print("once") end) Handle = Timer.Every(<1|2>, function() print("tick") end)',
      },
      [0.5, "Handle:Cancel()"],
      [5],
      ["once", "added"],
    );
    check(
      "thousands of timers whose function has grown keep their rhythm",
      { game: "Sum = 0 for n = 1, 3000 do Timer.Every(1, function() <|\n> Sum = Sum + n * <0|1> end) end" },
      [0.5],
      [0.6, "print(Sum)"],
      ["4501500"],
    );
    check(
      "a task is not started again, but a new one is",
      { game: 'Async(function() print("first") end) <|Async(function(text) print(text) end, "second")>' },
      [],
      [],
      ["first", "second"],
    );
    const events = `local M = { list = {}, set = {}, byName = {}, byScope = {} }
      function M.Emit() local out = {}
        for _, f in ipairs(M.list) do out[#out + 1] = f() end for f in pairs(M.set) do out[#out + 1] = f() end
        for _, f in pairs(M.byName) do out[#out + 1] = f() end for _, f in pairs(M.byScope) do out[#out + 1] = f() end
        print(table.concat(out, " ")) end return M`;
    const subscriber = `local E = require("events")
      table.insert(E.list, function() return "list<1|2>" end)
      E.set[function() return "set<1|2>" end] = true
      E.byName.x = function() return "name<1|2>" end
      E.byScope[{}] = function() return "scope<1|2>" end`;
    check(
      "entries in another module's tables",
      { events, game: subscriber },
      ['table.insert(require("events").list, 1, function() return "mine" end)'],
      ['require("events").Emit()'],
      ["mine list2 set2 name2 scope2"],
    );
    check(
      "also from a module that was required later",
      { events, game: 'require("events")', late: subscriber },
      ['require("late")'],
      ['require("events").Emit()'],
      ["list2 set2 name2 scope2"],
    );
    check(
      "and entries that an edit removes",
      { events, game: `require("events") <require("sub")|>`, sub: subscriber },
      [],
      ['require("events").Emit()'],
      [""],
    );
  });

  describe("a top level that acts outside Lua", () => {
    check(
      "refuses the reload, even inside pcall, and points to OnStart",
      { game: "Size = <1|2>\n<|pcall(DS.Network.BroadcastMessage, DS.Network, MessageEnum.E_NEWS, {})>" },
      [],
      ["print(Size)"],
      [/^refused: server\/game\.lua:2: DS\.Network:BroadcastMessage .*OnStart/, "1"],
    );
    check(
      "is no obstacle in a file that has not changed, which also prints nothing again",
      {
        game: 'print("game") DS.Network:BroadcastMessage(MessageEnum.E_NEWS, {}) require("rules")',
        rules: 'print("rules", <1|2>) Log("logged")',
      },
      [],
      [],
      ["game", "rules 1", "logged", "rules 2", "logged"],
    );
    check(
      "unless the edit makes it do something new",
      {
        game: 'if require("config").on then DS.Network:BroadcastMessage(MessageEnum.E_NEWS, {}) end',
        config: "return { on = <false|true> }",
      },
      [],
      [],
      [/^refused: server\/game\.lua:1: /],
    );
  });

  describe("a save made halfway through a change loses no state", () => {
    const bank =
      "local M = { players = {} } local score = 0 function M.Add() score = score + 1 M.players.a = score end function M.Show() print(score, M.players.a) end return M";
    it.each([
      ["a misspelled field", bank.replace("{ players", "{ player")],
      ["a renamed local", bank.replaceAll("score", "points")],
      ["a missing return", bank.replace("return M", "")],
      ["an empty file", ""],
    ])("%s, and then the old text again", async (_, slip) => {
      const lines = await host({ game: 'require("bank")', bank }, [
        'require("bank").Add()',
        { bank: slip },
        { bank },
        'require("bank").Show()',
      ]);
      expect([lines.length > 1, lines.at(-1)]).toEqual([true, "1\t1"]);
    });
    check(
      "nor does a require that moves into a function",
      {
        game: '<local bank = require("bank")|> function Add() <|local bank = require("bank")> bank.Add() bank.Show() end',
        bank,
      },
      ["Add()"],
      ["Add()"],
      ["1 1", "2 2"],
    );
    check(
      "a record in a list is known by its text",
      { game: 'Npcs = { <|{ name = "zed", hp = 9, speed = 1 }, >{ name = "ann", hp = 9, speed = <1|2> } }' },
      ["Npcs[1].hp = 3"],
      ["print(Npcs[1].hp, Npcs[2].hp, Npcs[2].speed)"],
      ["9 3 2"],
    );
    check(
      "and its state never goes to another",
      { game: 'Npcs = { { name = "<ann|cy>", hp = 9 } }' },
      ["Npcs[1].hp = 3"],
      ["print(Npcs[1].name, Npcs[1].hp)"],
      [`${NOT_TAKEN}Npcs`, "ann 3"],
    );
    check(
      "a function that had two names stays the one that it was written as",
      { game: "G = {} function G.Tick() return 1 end\n<G.Reset = G.Tick|function G.Reset() return 2 end>" },
      ["Held = G.Tick"],
      ["print(Held(), G.Reset())"],
      ["1 2"],
    );
    check(
      "an event bus gains and loses a top level's entries beside the game's own",
      {
        game: 'Bus = {} function A() return "a" end function B() return "b" end function C() return "c" end table.insert(Bus, A) table.insert(Bus, <B|C>)',
      },
      ['table.insert(Bus, function() return "mine" end)'],
      ["print(#Bus, Bus[1](), Bus[2](), Bus[3]())"],
      ["3 a mine c"],
    );
    check(
      "a loop that catches its own errors is refused too",
      { game: "Size = <1|2> <|while true do pcall(function() while true do end end) end>" },
      [],
      ["print(Size)"],
      [/^refused: .*still running/, "1"],
    );
    for (const start of [
      "coroutine.wrap(spin)()",
      "while true do coroutine.resume(coroutine.create(spin)) end",
    ]) {
      check(
        `and so is ${start}`,
        { game: `Size = <1|2> local function spin() while true do end end <|${start}>` },
        [],
        ["print(Size)"],
        [/^refused: .*still running/, "1"],
      );
    }
  });

  describe("hooks and limits", () => {
    check(
      "an edited module's OnReload can migrate its data, and the global one runs last",
      {
        game: 'require("bank") require("other") function OnReload() print("all") end',
        other: 'return { OnReload = function() print("not edited") end }',
        bank: "local M = { accounts = {} } <|function M:OnReload() for name, gold in pairs(self.accounts) do self.accounts[name] = { gold = gold } end end> return M",
      },
      ['require("bank").accounts.a = 5'],
      ['print(require("bank").accounts.a.gold)'],
      ["all", "5"],
    );
    const late = "local size = World.size return function() return size, <1|2> end";
    check(
      "a module whose top level needs what the game made later does not stop other edits",
      { game: "Size = <1|2>", late: versions({ late })[0].late as string },
      ['World = { size = 3 } Late = require("late")'],
      ['print(Size, Late == require("late"), Late())'],
      ["2 true 3 1"],
    );
    check(
      "but cannot be edited itself",
      { game: "", late },
      ['World = { size = 3 } require("late")'],
      [],
      [/^refused: server\/late\.lua cannot be reloaded.*late\.lua:1:/s],
    );

    it("keeps a class whole through collections, and frees the copies that reloads make", async () => {
      const version = (n: number) => ({
        game: `local Base = Class("Base") Base.items = {} function Base:Get() return ${n} end
          local Door = Class("Door", Base) function Door:Open() return self:Get() + #self.items end
          ${n > 3 ? 'Late = Class("Late", Door)' : ""}
          First, NewDoor = Door:New(), function() return Door:New() end`,
      });
      const measure = 'collectgarbage() collectgarbage() print(math.floor(collectgarbage("count")))';
      const edits = (from: number) =>
        Array.from({ length: 40 }, (_, n) => [version(from + n), "collectgarbage()"]).flat();
      const use = "print(First:Open(), NewDoor():Open(), Late:New():Open())";
      const [early, last, results] = await host(version(0), [
        ...edits(1),
        measure,
        ...edits(41),
        measure,
        use,
      ]);
      expect(results).toBe("80\t80\t80");
      expect(Number(last) - Number(early)).toBeLessThan(150);
    });

    it("memory is flat after 1,000 reloads", async () => {
      const version = (n: number) => ({
        game: `local M = { value = ${n}, list = { ${n} } } function M.Get() return M.value end Timer.Every(${n + 100}, M, M.Get)
          DS.Network:RegisterMessage(MessageEnum.E_ASK, M, function(_, _, _, reply) reply(M.Get()) end) return M`,
      });
      const measure = 'collectgarbage() collectgarbage() print(math.floor(collectgarbage("count")))';
      const edits = Array.from({ length: 1020 }, (_, n) => version(n + 1));
      const [early, code, last] = await host(version(0), [
        ...edits.slice(0, 20),
        measure,
        ...edits.slice(20),
        ASK,
        measure,
      ]);
      expect(code).toBe("1020");
      expect(Number(last) - Number(early)).toBeLessThan(20);
    });
  });
}

describeOnEachHost(suite);
