import { expect, it, vi } from "vitest";
import {
  asyncCallback,
  callback,
  destroy,
  dictionary,
  type Exposed,
  fn,
  hostClass,
  hostObject,
  list,
} from "../../../api/host/index.js";
import { collect } from "../../../script/host/tests/room.js";
import { gameWith, recordedStage, replayOf } from "./rig.js";

async function expectRepeated(expose: Exposed, main: string, play?: () => unknown) {
  const { stage, server, bytesOf } = recordedStage({ "server/main.lua": main }, { serverHost: { expose } });
  await stage.advance(0.5);
  await play?.();
  await stage.advance(0.5);
  await stage.close();
  const bytes = bytesOf();
  for (const edited of [undefined, gameWith({ "server/main.lua": main })]) {
    const { replay, printed, logs } = await replayOf(bytes, edited);
    expect([replay.difference, replay.ending]).toEqual([undefined, { kind: "closed" }]);
    expect(printed).toEqual(server.printed);
    expect(logs.map((text) => `[main] ${text}`)).toEqual(server.logs);
  }
  return { ...server, bytes };
}

it("repeats results, promises and errors, and keeps no field that was not declared", async () => {
  let count = 0;
  const user = {
    name: "ann",
    internal: "not for scripts",
    get visits() {
      return ++count;
    },
  };
  const expose = {
    User: fn([], { name: "string", visits: "integer" }, () => user),
    Any: fn([], "any", () => ({ list: [1, 2.5, 2n ** 62n], map: new Map([[3, new Uint8Array([0, 255])]]) })),
    Later: fn(["integer"], list(dictionary("number")), async (n) => [{ n: n + Math.random() }]),
    Fails: fn([], () => {
      throw new Error("at once");
    }),
    Rejects: fn([], () => Promise.reject(new Error("later"))),
    Wrong: fn([], "string", () => new Date() as never),
  };
  const { printed, bytes } = await expectRepeated(
    expose,
    `function OnStart()
    print(User().visits, User().visits, Log.Dump(Any()), Later(1)[1].n, {})
    for _, call in ipairs({ Fails, Rejects, Wrong }) do print(pcall(call)) end
  end`,
  );
  expect(printed).toEqual(
    [/^1\t2\t/, /at once/, /later/, /class Date/].map((text) => expect.stringMatching(text)),
  );
  expect(bytes.includes("not for scripts")).toBe(false);
});

it("repeats objects, with their identity, their classes and their end", async () => {
  class Animal {
    legs = 4;
  }
  class Bird extends Animal {}
  const [bird, zoo] = [new Bird(), { visitors: 0 }];
  const expose = {
    Animal: hostClass(Animal)
      .new([], () => new Animal())
      .field("Legs", "integer", "legs")
      .method("Is", [Animal], "boolean", (self, other) => self === other),
    Bird: hostClass(Bird)
      .extends(Animal)
      .method("Leave", [], (self) => destroy(self)),
    Zoo: hostObject(zoo)
      .method("Find", [], Animal, () => bird)
      .field("Visitors", "integer", () => zoo.visitors++),
  };
  const { printed } = await expectRepeated(
    expose,
    `local cat, bird = nil, nil
    function OnStart()
      cat, bird = Animal:New(), Zoo:Find()
      cat.Legs = 3
      print(cat.Legs, bird.Legs, bird == Zoo:Find(), cat:Is(bird), cat:Is(cat), Zoo.Visitors, Zoo.Visitors, bird)
      Wait(0.7)
      print(bird:IsValid(), cat:IsValid(), Zoo:Find():IsValid(), pcall(function() return bird.Legs end))
    end`,
    () => destroy(bird),
  );
  expect(printed).toEqual(
    [/^3\t4\ttrue\tfalse\ttrue\t0\t1\tBird/, /^false\ttrue\tfalse\tfalse/].map((text) =>
      expect.stringMatching(text),
    ),
  );
});

it("repeats callbacks: inside a call, from a timer, asynchronous, failing and dropped", async () => {
  const kept: { tell?: (text: string) => void; ask?: (n: number) => Promise<number> } = {};
  const expose = {
    Map: fn([list("integer"), callback(["integer"], "integer")], list("integer"), (items, map) =>
      items.map((item) => map(item)),
    ),
    Listen: fn(
      [{ tell: callback(["string"]), ask: asyncCallback(["integer"], "integer") }],
      (given) => void Object.assign(kept, given),
    ),
  };
  const { printed, logs } = await expectRepeated(
    expose,
    `local weak = setmetatable({}, { __mode = "v" })
    function OnStart()
      local factor = 2
      weak[1] = function(n) print("map", n) return n * factor end
      print(table.concat(Map({ 1, 2 }, weak[1]), " "), pcall(Map, { 1 }, error))
      Listen({ tell = function(text) print(text, {}) assert(text == "good") end, ask = function(n) Wait(0.1) print(n) return n end })
      Wait(0.9)
      collectgarbage()
      print(weak[1] == nil)
    end`,
    async () => {
      for (const text of ["good", "bad"]) kept.tell!(text);
      void kept.ask!(7);
      await collect();
    },
  );
  expect(printed.slice(-2)).toEqual(["7", "true"]);
  expect(logs).toEqual([expect.stringContaining("assertion failed")]);
});

it("holds no credential of a player, of the environment or of a request", async () => {
  const secrets = {
    token: "a-players-sign-in-token",
    refresh: "refresh-0123456789abcdef",
    variable: "from-the-environment",
    cookie: "session=cookie-value",
    access: "access-0123456789abcdef",
    source: "in-the-source-of-the-host",
  };
  vi.stubEnv("PAYMENTS", secrets.variable);
  const { stage, server, bytesOf } = recordedStage(
    {
      "tidewire.json": '{ "http": { "hosts": ["example.com"], "secrets": ["PAYMENTS"] } }',
      "server/host.ts": `const password = "${secrets.source}";`,
      "server/main.lua": `function OnPlayerJoin(uid)
        local response = DS.Http:Request("https://example.com/", { Headers = { authorization = "Bearer " .. Key() } })
        local again = DS.Http:Request("https://example.com/", { Headers = { cookie = response.Headers["set-cookie"] } })
        print(DS:GetPlayer(uid).Account.name, again.Status)
      end`,
    },
    {
      serverHost: { expose: { Key: fn([], "string", () => secrets.variable) } },
      authenticate: ({ token }) => ({
        uid: 7,
        account: { name: "ann", given: token, refreshToken: secrets.refresh },
      }),
      fetch: async () =>
        new Response(`{"access_token":"${secrets.access}"}`, { headers: { "set-cookie": secrets.cookie } }),
    },
  );
  await stage.settle(stage.addClient({ token: secrets.token }).join());
  await vi.waitFor(
    async () => (await stage.advance(0.1), expect([server.printed, server.logs]).toEqual([["ann\t200"], []])),
    10_000,
  );
  await stage.close();
  vi.unstubAllEnvs();
  const { replay, printed } = await replayOf(bytesOf());
  expect(Object.values(secrets).filter((secret) => bytesOf().includes(secret))).toEqual([]);
  expect([...replay.recording.games[0].files.keys()]).not.toContain("server/host.ts");
  expect([printed, replay.difference, replay.hasMaskedSecret]).toEqual([["ann\t200"], undefined, true]);
});

it("holds no credential that a player's message or an HTTP body has", async () => {
  const [token, variable] = ["a-players-sign-in-token", "read-from-a-file"];
  const many = Array.from({ length: 100 }, (_, index) => `one-of-many-tokens-${index}-`);
  const json = {
    password: 'twö "words',
    apiKey: "key-0123456789abcdef",
    url: "/?a=b&token=query-0123456789abcdef",
  };
  const bodies = [
    JSON.stringify({ ...json, name: "kept-as-it-is" }),
    "name=ann&password=hunter22",
    JSON.stringify(many.map((each) => ({ token: each }))),
    `echoed ${variable}`,
  ];
  vi.stubEnv("PAYMENTS", `${variable}\n`);
  const { stage, server, bytesOf } = recordedStage(
    {
      "tidewire.json": '{ "http": { "hosts": ["example.com"], "secrets": ["PAYMENTS"] } }',
      "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, _, note)
        for _ = 1, 4 do Last = DS.Http:Request("https://example.com/").Body end
        print(IsKnown(note.text), #Last)
      end)`,
    },
    {
      serverHost: { expose: { IsKnown: fn(["string"], "boolean", (text) => text === token) } },
      authenticate: () => ({ uid: 7 }),
      fetch: async () => new Response(bodies.shift()),
    },
  );
  const client = stage.addClient({ token });
  await stage.settle(client.joined);
  client.send("E_NEWS", { text: token });
  await vi.waitFor(
    async () => (await stage.advance(0.1), expect([server.printed, server.logs]).toEqual([["true\t23"], []])),
    10_000,
  );
  await stage.close();
  vi.unstubAllEnvs();
  const texts = [token, variable, ...many, "words", "0123456789abcdef", "hunter22", "kept-as-it-is"];
  expect(texts.filter((text) => bytesOf().includes(text))).toEqual(["kept-as-it-is"]);
  expect((await replayOf(bytesOf())).ending).toMatch(/^The run equals the record/);
});
