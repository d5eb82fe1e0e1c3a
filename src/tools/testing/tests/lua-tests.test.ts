import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { findLuaTests, type LuaTestOptions, registerLuaTests } from "../index.js";
import { type Files, ROOT, tempFolder, tidewire, writeFiles } from "../../../../test/support/games.js";

const GAME = join(import.meta.dirname, "game");

await registerLuaTests(it, GAME);
await registerLuaTests(it, join(ROOT, "template"));

/** The same game, with these tests in place of its own. */
function gameWith(files: Files): string {
  const folder = tempFolder();
  cpSync(GAME, folder, { recursive: true, filter: (path) => path !== join(GAME, "test") });
  writeFiles(folder, files);
  return folder;
}

async function reportsOf(code: string, options?: LuaTestOptions, files: Files = {}): Promise<string[]> {
  const reports = [];
  for (const test of await findLuaTests(gameWith({ "test/a.lua": code, ...files }), options)) {
    const result = await test.run();
    reports.push(result.status === "failed" ? result.report : result.status);
  }
  return reports;
}

const act = (text: string, n = 0) => `Test.Join():Send(MessageEnum.E_ASK, { text = "${text}", n = ${n} })`;

it.each([
  [
    "an error in a room, even after its last line",
    act("fail"),
    /^\[main\] server\/main.lua:\d+: the room is broken/,
  ],
  ["a room that runs away", act("spin"), /^\[main\] server\/main.lua:\d+: .* too long/],
  ["an error as the room closes", `${act("bank", 13)} Wait(1)`, /the real bank was closed/],
  [
    "an error in a client",
    `Test.Play() ${act("tell", 13)} Wait(1)`,
    /^\[client 1\] client\/main.lua:\d+: the client is/,
  ],
  [
    "an error in its own timer",
    "Timer.After(1, function() error('x') end) Wait(2)",
    /^\[test\] test\/a.lua:1: x$/,
  ],
  [
    "an assertion in a room",
    "Test.Room():Run(function()\nassert.equal(1, asked) end)",
    /^test\/a.lua:2: expected 1, got 0/,
  ],
  [
    "an expected error that never comes",
    "Test.ExpectError('x')",
    /^test\/a.lua:1: no script logged an error with "x"$/,
  ],
  ["an error that is a table", "error({ code = 1 })", /^\{ code = 1 \}\n/],
  ["an endless loop", "\nwhile true do end", /^test\/a.lua:2: the script has run for too long/],
  [
    "an endless loop in a stub",
    `stub(Bank, "Add", function() while true do end end) ${act("bank")} Wait(1)`,
    /too long/,
  ],
  [
    "an endless wait",
    "\nwhile true do Wait(0) end",
    /^the test has not ended after 1 s.*\n.*\n\ttest\/a.lua:2:/,
  ],
  [
    "an endless wait in a room",
    "Test.Room():Run(function() Timer.Every(0, os.time) end)",
    /^the server has not closed/,
  ],
  ["endless calls of the host", "while true do Bank.Ping() end", /^the test has not ended/],
  ["a coroutine that nothing wakes", "coroutine.yield()", /^the test has not ended/],
])("fails a test for %s, and runs the next", async (name, body, report) => {
  const timeout = /endless|nothing wakes/.test(name) ? 1 : undefined;
  const reports = await reportsOf(`it("a", function() ${body} end) it("b", function() end)`, { timeout });
  expect(reports).toEqual([expect.stringMatching(report), "passed"]);
});

it.each(["server", "client"])("fails a test whose %s does not start", async (side) => {
  const reports = await reportsOf(
    "it('a', function() Test.Play() end)",
    {},
    { [`${side}/main.lua`]: "\nlocal = 1" },
  );
  expect(reports).toEqual([expect.stringContaining(`${side}/main.lua:2:`)]);
});

it("runs the hooks in busted's order, also after a failure, and keeps nothing for the next test", async () => {
  const reports = await reportsOf(`Order = {}
    local function note(word) return function() table.insert(Order, word) end end
    teardown(function() error(table.concat(Order, " "), 0) end)
    before_each(note("before")) after_each(note("after")) setup(note("setup"))
    describe("inner", function()
      it("a", function() finally(note("finally")) note("a")() error("stop", 0) end)
      setup(note("inner-setup")) before_each(note("inner-before")) after_each(note("inner-after"))
    end)
    it("b", note("b"))`);
  expect(reports.map((report) => report.split("\n").filter((line) => !/^\t|^stack/.test(line)))).toEqual([
    ["stop", "setup inner-setup before inner-before a finally inner-after after"],
    ["setup before b after"],
  ]);
});

describe("a block's body, as in busted,", () => {
  it.each([
    [
      "sees what the setup around it has made",
      `local kinds = {}
      describe("each", function() for _, kind in ipairs(kinds) do it(kind, function() assert.equal(2, #kinds) end) end end)
      setup(function() kinds = { "axe", "bow" } end)`,
    ],
    [
      "may use what the hooks of earlier tests have left",
      `local weapon before_each(function() weapon = { name = "axe" } end) it("a", os.time)
      describe("named", function() it(weapon.name, os.time) end)`,
    ],
    [
      "runs just before its own tests, without another block's setup",
      `local name, setups = nil, 0
      for _, own in ipairs({ "a", "b" }) do describe(own, function()
        name = own setup(function() setups = setups + 1 Test.Join() end)
        describe("inner", function() it("runs", function() assert.same({ own, 1 }, { name, setups }) end) end)
      end) end`,
    ],
  ])("%s", async (_, code) => {
    expect(await reportsOf(code)).toEqual(["passed", "passed"]);
  });

  it("fails its file at its own line", async () => {
    const reports = await reportsOf('it("a", os.time) describe("b", function()\nerror("broken") end)');
    expect(reports).toEqual([expect.stringMatching(/^test\/a.lua:2: broken/)]);
  });
});

it("runs the tests of a required helper once, and gives it busted's module", async () => {
  const helper = 'require("busted.runner")() local busted = require("busted") busted.it("shared", os.time)';
  expect(await reportsOf('require("./spec/shared")', {}, { "spec/shared.lua": helper })).toEqual(["passed"]);
});

it("repeats a run from its seed, down to the order of pairs", async () => {
  const code = `it("a", function()
    local ann, keys = Test.Join({ Network = "mobile" }), {}
    for key in pairs(_G) do keys[#keys + 1] = key end
    error(table.concat({ ann.UID, Clock:Now(), math.random(0), table.concat(keys) }, " "))
  end)`;
  const [first] = await reportsOf(code, { seed: 5 });
  // Lua would take its hashes from the second.
  await new Promise((resolve) => setTimeout(resolve, 1000));
  expect(await reportsOf(code, { seed: 5 })).toEqual([first]);
  const [other] = await reportsOf(code, { seed: 6 });
  expect(other.split(" ").filter((word, at) => word !== first.split(" ")[at])).toHaveLength(3);
});

it.each([
  ["", ["spec/a.lua", "test/a.lua", "test/a/b.lua", "test/a/test/c.lua"]],
  ["spec", ["spec/a.lua"]],
  ["test/a.lua", ["test/a.lua"]],
  ["test/a/", ["test/a/b.lua", "test/a/test/c.lua"]],
  ["test/a/test/c.lua", ["test/a/test/c.lua"]],
])("finds the game from the path %j in it, and takes only the tests there", async (path, expected) => {
  const paths = ["spec/a.lua", "test/a.lua", "test/a/b.lua", "test/a/test/c.lua"];
  const game = gameWith(Object.fromEntries(paths.map((file) => [file, "it('a', os.time)"])));
  expect((await findLuaTests(join(game, path))).map(({ file }) => file)).toEqual(expected);
});

describe("tidewire test", () => {
  async function command(files: Files, ...flags: string[]) {
    const running = tidewire("test", gameWith(files), ...flags);
    return [await running.exited, running.stdout, running.stderr];
  }

  const FILES = {
    "spec/深 a_spec.lua": `\uFEFFdescribe("sums", function()\r
      it("add", function() print("hello") Log.Warn("unseen") end)\r
      it("differ\\27", function() Log("seen") assert.are.same({ a = 1 }, { a = 2 }) end)\r
      pending("later") it("not yet", function() pending("why") error("x") end)\r
    end)`,
    "test/broken.lua": "it('a'",
    "test/.#lock.lua": "it('a'",
  };

  it("reports each test, then the failures, and then the counts", async () => {
    expect(await command(FILES)).toEqual([
      1,
      `spec/深 a_spec.lua
hello
  ok      sums add
  FAIL    sums differ\\x1b
  pending sums later
  pending sums not yet
test/broken.lua
  FAIL    (loading the file)

FAIL sums differ\\x1b (spec/深 a_spec.lua:3)
    spec/深 a_spec.lua:3: the tables differ
      .a: expected 1, got 2
      in { a = 2 }
    The log:
    info: [test] seen

FAIL (loading the file) (test/broken.lua)
    test/broken.lua:1: ')' expected near <eof>

2 pending
1 passed, 2 failed
`,
      "",
    ]);
  });

  it("filters, and takes a network and a seed", async () => {
    const code = `it("slow", function() Test.Join() assert(Clock:Now() % 1000 > 55) end) it("wrong", error)`;
    const flags = ["--filter", "a.lua slow", "--network", "mobile", "--seed", "9"];
    expect(await command({ "test/a.lua": code }, ...flags)).toEqual([
      0,
      "test/a.lua\n  ok      slow\n\n1 passed, 0 failed\n",
      "",
    ]);
  });

  it("fails only the test in which the host throws outside any call", async () => {
    const host = `import { defineHost, fn } from "tidewire/host";
      const Break = fn([], async () => void setImmediate(() => { throw new Error("stray"); }));
      export default defineHost({ expose: { Break } });`;
    const files = {
      "server/host.ts": host,
      "test/a.lua": 'it("a", function() Break() end) it("b", os.time)',
    };
    expect(await command(files)).toEqual([
      1,
      expect.stringMatching(/Error: stray.*\n1 passed, 1 failed\n$/s),
      "",
    ]);
  });

  it("fails when it finds no test", async () => {
    expect(await command({ "test/helper.lua": "return {}" })).toEqual([
      1,
      "\n0 passed, 0 failed\n",
      expect.stringContaining("No tests were found"),
    ]);
  });
});
