import { expect, it } from "vitest";
import type { Step } from "../../reload/tests/hosts.js";
import { onBothHosts } from "./hosts.js";

/** `Top` is made by a top level; `Late`, and `Odd` with its class, as the game runs. */
const GAME = `Actor, Npc = require("actor"), require("npc")
  Top = Npc:New("top")
  function Each(code)
    for _, it in ipairs({ Top, Late, Odd }) do print(assert(load("local it = ... return " .. code))(it)) end
  end`;

const PLAY = `Late, Odd = Npc:New("late"), Class("Odd", Npc):New("odd")
  for health, it in ipairs({ Top, Late, Odd }) do it.Health = health end`;

const actorWith = (code: string) => `local Actor = Class("Actor")
  function Actor:Init(name) self.Name = name end
  ${code}
  return Actor`;

const npcWith = (code: string, parent = "actor") => `local Npc = Class("Npc", (require("${parent}")))
  ${code}
  return Npc`;

const each = (code: string) => `Each(${JSON.stringify(code)})`;
const thrice = (line: string) => [line, line, line];

onBothHosts(
  (host) => {
    /** Each `<old|new>` in a module is the edit. Nothing may be logged but the expected lines. */
    function check(
      name: string,
      modules: Record<string, string>,
      steps: Step[],
      expected: unknown[],
      play = "",
    ) {
      it.each([name])("%s", async () => {
        const all = Object.entries({ game: GAME, actor: actorWith(""), npc: npcWith(""), ...modules });
        const [old, edited] = ["$1", "$2"].map((side) =>
          Object.fromEntries(all.map(([key, code]) => [key, code.replace(/<([^<>|]*)\|([^<>|]*)>/g, side)])),
        );
        const lines = await host(old, [`${PLAY} ${play}`, edited, ...steps, each("it.Name, it.Health")]);
        expect(lines.map((line) => line.replaceAll("\t", " "))).toEqual([
          ...expected,
          "top 1",
          "late 2",
          "odd 3",
        ]);
      });
    }

    check(
      "instances get added, changed and deleted methods",
      {
        actor: actorWith(`<|function Actor:Added() return "added" end>
        function Actor:Changed() return <1|2> end
        <function Actor:Deleted() end|>`),
      },
      [each("it:Added(), it:Changed(), it.Deleted, type(getmetatable(it).__index)")],
      thrice("added 2 nil table"),
    );

    check(
      "an override comes, and another goes",
      {
        actor: actorWith('function Actor:A() return "a" end function Actor:B() return "b" end'),
        npc: npcWith(`<|function Npc:A() return "my " .. Npc.Super.A(self) end>
        <function Npc:B() return "mine" end|>`),
      },
      [each("it:A(), it:B(), Held(it)")],
      thrice("my a b a"),
      "Held = Actor.A",
    );

    check(
      "metamethods are added, changed and deleted",
      {
        actor: actorWith(`<|function Actor:__tostring() return "actor" end>
        function Actor:__call() return <1|2> end
        <function Actor:__len() return 7 end|>`),
      },
      [each("tostring(it), it(), #it")],
      thrice("actor 2 0"),
    );

    check(
      "a top level that is run again can use metamethods, from either side",
      {
        actor: actorWith("function Actor.__add(first, second) return type(first) .. <1|2> end"),
        game: `${GAME} Sums = { Top + 1, 1 + Top }`,
      },
      ["print(Sums[1], Sums[2])"],
      ["table2 number2"],
    );

    check(
      "a changed default shows, unless the game has set its own",
      { actor: actorWith("Actor.Speed, Actor.Size, Actor.Count = <1, 1|2, 2>, 0") },
      [each("it.Speed, it.Size, it.Count")],
      ["2 5 9", "false 5 9", "2 5 9"],
      "Late.Speed, Npc.Size, Actor.Count = false, 5, 9",
    );

    check(
      "a default that both the game and the edit have changed is reported once",
      { actor: actorWith("Actor.Speed = <1|2>") },
      [each("it.Speed")],
      [expect.stringMatching(/not taken: [^;]*\.Speed[^;]*$/), ...thrice("9")],
      "Actor.Speed = 9",
    );

    check(
      "a new table default reaches each instance as its own copy",
      { actor: actorWith('<|Actor.Items = { "axe" }>') },
      [each('table.insert(it.Items, "bow"), #it.Items, #Actor.Items, #Npc:New().Items')],
      thrice("nil 2 1 1"),
    );

    check(
      "a changed table default is for new instances, and for those of a top level",
      { actor: actorWith("Actor.Stats = { Might = <1|2> }") },
      [each("it.Stats.Might, Npc:New().Stats.Might")],
      ["2 2", "1 2", "1 2"],
    );

    check(
      "a shared table keeps its content, and a default can become shared",
      { actor: actorWith("Actor.All = Class.Shared({}) Actor.Seen = <|Class.Shared>({})") },
      ["print(Top.All[1] == Late, Npc:New().All == Actor.All, Npc:New().Seen == Actor.Seen)"],
      ["true true true"],
      "Late.All[1] = Late",
    );

    check(
      "a class moves under a new parent",
      {
        living: 'local Living = Class("Living", require("actor")) Living.Pulse = 60 return Living',
        npc: npcWith("", "<actor|living>"),
      },
      [
        each('it.Pulse, it:IsA(require("living")), it:IsA(Actor), Npc.Super'),
        "print(Plain.Pulse, Plain:IsA(Actor), Actor.Super)",
        'Actor.Word = "later"',
        each("it.Word"),
      ],
      [...thrice("60 true true class Living"), "nil true nil", ...thrice("later")],
      "Plain = Actor:New()",
    );

    check(
      "a class leaves its parent",
      {
        actor: actorWith("Actor.Speed, Actor.Items = 1, {}"),
        npc: `local Npc = Class("Npc"<, require("actor")|>)
        function Npc:Init(name) self.Name = name end
        return Npc`,
      },
      ["Actor.Speed = 2", each("it.Speed, it:IsA(Actor), Npc.Super, Npc:New().Items")],
      thrice("nil false nil nil"),
    );

    check(
      "a parent and its child change places",
      { game: `${GAME} <A = Class("A") B = Class("B", A)|B = Class("B") A = Class("A", B)>` },
      ["B.Word = 1 A.Word = 2 print(OfA:IsA(B), OfB:IsA(A), OfA.Word, OfB.Word)"],
      ["true false 2 1"],
      "OfA, OfB = A:New(), B:New()",
    );

    check(
      "Typed declarations are changed, added and removed",
      {
        npc: npcWith(`Npc.Hit = Typed({ <"integer"|"string", "Actor?"> }, function(self, amount) return <1|2> end)
        Npc.Gains = <|Typed({ "string" },> function(self, word) end<|)>
        Npc.Loses = <Typed({ "string" },|> function(self, word) end<)|>`),
      },
      [
        each('it:Hit("x", Top), Held(it, "x"), pcall(it.Loses, it, 1), (pcall(it.Gains, it, 1))'),
        "print(pcall(Held, Top, 1) or nil)",
      ],
      [...thrice("2 2 true false"), "nil"],
      "Held = Npc.Hit",
    );

    check(
      "classes come and go with their instances, and an unused one is not reported",
      {
        game: `${GAME}
        local Unused = Class("Unused", Npc) function Unused:Go() end
        <Gone = Class("Gone", Npc) function Gone:Go() end|>
        <|Fresh = Class("Fresh", Npc) Fresh.Items = {} First = Fresh:New("first")>`,
      },
      [
        "print(Gone, First:IsA(Actor), First.Name, type(getmetatable(First).__index))",
        "Actor.Tags = {} print(First.Tags ~= Actor.Tags, #First.Tags)",
      ],
      ["nil true first table", "true 0"],
    );

    check(
      "a task that the edit adds sees the new methods",
      {
        game: `${GAME} <|Async(function() print(Late:Added()) end)>`,
        actor: actorWith('<|function Actor:Added() return "added" end>'),
      },
      [],
      ["added"],
    );

    check(
      "a class that is a module has an OnReload hook, which is not inherited",
      {
        actor: actorWith('function Actor:OnReload() print("hook", self) end --<1|2>'),
        npc: npcWith("--<1|2>"),
      },
      [],
      ["hook class Actor"],
    );

    check(
      "a refused edit leaves classes as they were, and as fast",
      { actor: actorWith("Actor.Speed = <1|2>"), npc: npcWith('<|Class("A", nil)>') },
      [each("it.Speed, type(getmetatable(it).__index)")],
      [expect.stringMatching(/^refused: server\/npc\.lua:2: the parent of A/), ...thrice("1 table")],
    );

    check(
      "vectors and JSON made by a top level take an edit",
      {
        game: `${GAME} Home, Config = Vector(<1|2>, 0, 0), Json.Decode('{"a":[<|null>],"b":[]}')`,
      },
      ["print(Home:Length(), Json.Encode(Config), Config.a[1] == Json.Null)"],
      ['2.0 {"a":[null],"b":[]} true'],
    );

    it("reloads a game that has put a `debug` and a `next` of its own in place", async () => {
      const game = `Shop = require("shop")
      function Spoil() debug, next = true, function() error("the game's own next") end end`;
      const shop = (price: number) => ({ shop: `return { Price = function() return ${price} end }` });
      expect(await host({ game, ...shop(1) }, ["Spoil()", shop(2), "print(Shop.Price())"])).toEqual(["2"]);
    });

    it("requires and reloads in a game that has taken `rawset` and `string.dump` away", async () => {
      const game = `function Harden() rawset, string.dump = nil, nil end`;
      const shop = (price: number) => ({ shop: `return { Price = function() return ${price} end }` });
      const steps = ['Harden() Shop = require("shop") Kept = { Shop.Price }', shop(2), "print(Kept[1]())"];
      expect(await host({ game, ...shop(1) }, steps)).toEqual(["2"]);
    });

    it("keeps memory flat over many reloads", async () => {
      const edit = (n: number) => ({
        actor: actorWith(`Actor.Items = {} function Actor:N() return ${n} end`),
      });
      const edits = (from: number) => Array.from({ length: 40 }, (_, index) => edit(from + index));
      const measure = 'collectgarbage() collectgarbage() print(collectgarbage("count"))';
      const steps = [PLAY, ...edits(1), measure, ...edits(41), measure, each("it:N()")];
      const [before, after, ...rest] = await host({ game: GAME, npc: npcWith(""), ...edit(0) }, steps);
      expect(rest).toEqual(thrice("80"));
      expect(Number(after) - Number(before)).toBeLessThan(20);
    });
  },
  { LuaJIT: /^(vectors and JSON|keeps memory flat)/ },
);
