import { cpSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it, onTestFinished } from "vitest";
import { tempFolder, writeFiles } from "../../../../test/support/games.js";
import { hasReleased, useReleased } from "../../../../test/support/released.js";
import { PROTO } from "../../../../test/support/stage.js";
import { luaAnnotations } from "../../../protocol/index.js";
import { openProject } from "../../../services/updates/tests/project.js";
import { nativePackageFiles } from "../package.js";
import { ReleaseFolder } from "../release-folder.js";
import { publish } from "../release.js";
import { scanGame } from "../scan.js";
import { libraryFeatures, libraryNames, usedFeatures } from "./features.js";
import { clientNames, PRINT_GLOBALS, SAMPLE_SCHEMA } from "./list-names.js";
import { RELEASED_NAMES } from "./released-names.js";

/** A later library, as these tests imagine it. */
const FEATURES = [
  "Predict",
  "Client.SignIn",
  "Client.Network.SendUnreliable",
  "Client.Entity.Slide",
  "Client.Entity.Find",
  "Client.Join(Region)",
  "OnKicked()",
  "math.clamp",
  "TraceResult.Point",
  "protocol:extensions",
];

function used(code: string, more = {}): string[] {
  const game = {
    scripts: new Map([["client/main.lua", code]]),
    hostSources: [],
    schema: SAMPLE_SCHEMA,
    ...more,
  };
  return [...usedFeatures(game, FEATURES).keys()];
}

describe("a script", () => {
  it.each([
    ['Predict("hero", {})', "Predict"],
    ["local Predict = Predict\nPredict()", "Predict"],
    ["local t = { Predict = true }\n_G.Predict()", "Predict"],
    ['print("--" .. Predict)', "Predict"],
    ["function Menu:SignIn()\nClient:SignIn()\nend", "Client.SignIn"],
    ['Client["SignIn"](Client)', "Client.SignIn"],
    [
      "self.net = Client.Network\nfunction Net:SendUnreliable() self.net:SendUnreliable() end",
      "Client.Network.SendUnreliable",
    ],
    ["heroes[1]:Slide(step)", "Client.Entity.Slide"],
    ['Client:Join({ Room = "a", Region = "eu" })', "Client.Join(Region)"],
    ['local options = { Region = "eu" }\nClient:Join(options)', "Client.Join(Region)"],
    ['options.Region = "eu"\nClient:Join(options)', "Client.Join(Region)"],
    ["function OnKicked(reason) end", "OnKicked()"],
    ["local clamp = math.clamp", "math.clamp"],
  ])("%j uses %s", (code, feature) => expect(used(code)).toEqual([feature]));

  it.each([
    "-- Predict()\n--[==[\nClient:SignIn() ]] ]==] print(\"Predict\", 'a\\'Predict', [[Predict]])",
    "function Predict() end Predict()",
    "Predict = Predict or {}",
    'local Predict = require("predict")\nPredict.Step()',
    "local function f(a, Predict)\nreturn Predict\nend",
    "local function f(Predict) return Predict end",
    "local function Predict() return Predict() end",
    "ai.Predict()",
    "local clamp = math.clamp or own or Predict",
    "function Menu:SignIn() end menu:SignIn()",
    "Door = { Slide = function() end } door:Slide()",
    "function math.clamp() end math.clamp()",
    "local world = pick() world:Find(1)",
    'Client:Join({}, function() local Region = { Region = "eu" } end)',
    "function OnKicked() end OnKicked()",
    "print(hit.Point)",
  ])("%j uses nothing new", (code) => expect(used(code)).toEqual([]));

  it("uses a new class's member only together with a name that leads to one", () => {
    expect(used("print(Predict().Point)")).toEqual(["Predict", "TraceResult.Point"]);
  });

  it("uses nothing new in what its host exposes, or in its messages' fields", () => {
    const hostSources = ["defineHost({ expose: { Predict, View: { Slide: fn() } } })"];
    expect(used("Predict() View.Slide()", { hostSources })).toEqual([]);
    const schema = { ...SAMPLE_SCHEMA, messages: [{ name: "Gun", fields: [{ name: "clamp" }] }] };
    expect(used("print(gun.clamp)", { schema })).toEqual([]);
  });
});

it.each([
  ['require("./lib/a")', true],
  ["require 'lib//a'", true],
  ['require("./lib/" .. name)', true],
  ['package.path = package.path .. ";lib/?.lua" require("a")', true],
  ['require("lib/a") require("lib." .. name) -- require("./lib/a")', false],
  ['package.path = "lib/?.lua" require("lib.a") if jit then require("ffi") end', false],
])("tells whether %j needs today's require", (code, isNew) => {
  const scripts = new Map([
    ["client/main.lua", `\n${code}`],
    ["shared/lib/a.lua", ""],
  ]);
  expect([...usedFeatures({ scripts, hostSources: [], schema: SAMPLE_SCHEMA }, libraryFeatures())]).toEqual(
    isNew ? [["require:paths", "client/main.lua:2"]] : [],
  );
});

it("finds a new part of the protocol's data", () => {
  const schema = { ...SAMPLE_SCHEMA, messages: [{ name: "A", fields: [], extensions: [] }] };
  expect(used("", { schema })).toEqual(["protocol:extensions"]);
});

it("still has every name of the released library", () => {
  expect(libraryNames()).toEqual(expect.arrayContaining([...RELEASED_NAMES]));
});

/** The names in the annotations for lua-language-server. The released version has no declarations to read. */
function annotatedNames(annotations: string): string[] {
  const names: string[] = [];
  const blocks = annotations.split("\n\n");
  const fieldsOf = (block: string): string[] => block.match(/(?<=^---@field )\w+/gm) ?? [];
  const classOf = (block: string): string | undefined =>
    /^---@class (?:\(exact\) )?([\w.]+)/m.exec(block)?.[1];
  const isOptions = (block: string): boolean => block.includes("---@class (exact)");
  const options = new Map(blocks.filter(isOptions).map((block) => [classOf(block), fieldsOf(block)]));
  const classByVariable = new Map<string, string>();
  for (const block of blocks.filter((each) => !isOptions(each))) {
    const owner = classOf(block);
    if (owner !== undefined) names.push(...fieldsOf(block).map((field) => `${owner}.${field}`));
    const [, local, variable, value] = /^(local )?(\w+) = (\{\}|nil)$/m.exec(block) ?? [];
    if (local !== undefined) classByVariable.set(variable, owner!);
    else if (value === "{}") names.push(variable);
    else if (value === "nil" && !block.startsWith("---On the server")) names.push(`${variable}()`);

    const path = /^function ([\w.:]+)\(/m.exec(block)?.[1].split(/[.:]/);
    if (path === undefined) continue;
    const call = [classByVariable.get(path[0]) ?? path[0], ...path.slice(1)].join(".");
    const keys = [...block.matchAll(/^---@param \S+ (\{.*\}|[\w.]+)/gm)].flatMap(
      ([, type]) => options.get(type) ?? type.match(/\w+(?=\??:)/g) ?? [],
    );
    names.push(call, ...keys.map((key) => `${call}(${key})`));
  }
  return names;
}

it("lists every name that a client's editor shows", () => {
  const shown = clientNames(annotatedNames(luaAnnotations(SAMPLE_SCHEMA)), "print");
  // Only a room's calls return a `Removable`, but editors get the types of both sides.
  expect(shown.filter((name) => !libraryNames().includes(name))).toEqual(["Removable.Remove"]);
});

describe.skipIf(!hasReleased)("the released version", () => {
  const released = useReleased();

  it("has the names that are listed for it, and its own examples use no others", async () => {
    const game = tempFolder({
      "proto/game.proto": PROTO,
      "client/main.lua": PRINT_GLOBALS,
      "tidewire.json": '{ "autoJoin": false }',
    });
    const bot = released.tidewire("bot", game);
    await bot.exited;
    const { luaAnnotations: annotate } = await import(
      pathToFileURL(join(released.root, "dist/protocol/index.js")).href
    );
    expect([...RELEASED_NAMES]).toEqual(clientNames(annotatedNames(annotate(SAMPLE_SCHEMA)), bot.stdout));

    for (const example of ["heist", "tricks", "territory"]) {
      const { scripts, protocol } = scanGame(join(released.root, "examples", example), () => undefined);
      expect(usedFeatures({ scripts, hostSources: [], schema: protocol.schema }, libraryFeatures())).toEqual(
        new Map(),
      );
    }
  });

  it("is offered no release that needs a newer library, and goes on taking the others", async () => {
    const saying = (word: string, more = "") => ({ "client/main.lua": `print("${word}")\n${more}` });
    const { game, key, releases, port, release } = await openProject({
      ...saying("package"),
      "tidewire.json": '{ "autoJoin": false }',
    });
    const installed = tempFolder();
    cpSync(game, installed, { recursive: true });
    const flags = ["--updates", `http://127.0.0.1:${port}/releases`, "--data", tempFolder()];
    async function play() {
      const bot = released.tidewire("bot", installed, ...flags);
      await bot.exited;
      return bot.stdout + bot.stderr;
    }
    await release(saying("plain"));

    // Whatever today's library has gained, this process takes one of the released library's calls for new too.
    const before = [...RELEASED_NAMES];
    onTestFinished(() => (RELEASED_NAMES.clear(), before.forEach((name) => RELEASED_NAMES.add(name))));
    RELEASED_NAMES.delete("Clock.Now");
    function releaseNew(word: string, audience = {}): string {
      writeFiles(game, saying(word, "Clock:Now()"));
      const folder = new ReleaseFolder(game, { key: [key], out: releases }, () => undefined);
      return publish(
        folder,
        scanGame(game, () => undefined),
        audience,
      );
    }
    expect(releaseNew("new")).toContain("uses Clock.Now, in client/main.lua:2");
    for (const word of ["a", "b", "c", "d"]) expect(releaseNew(word)).not.toContain("older package");
    expect(await play()).toBe("plain\n");
    const files = nativePackageFiles(
      scanGame(game, () => undefined),
      { serverUrl: "tls://a.invalid:1" },
      () => undefined,
    );
    expect(String(files.get("tidewire/package.txt"))).toMatch(/^features (.* )?Clock\.Now\b/m);

    const oldPublisher = released.tidewire("release", game, "--key", key, "--out", releases, "--amend");
    expect([await oldPublisher.exited, oldPublisher.stderr]).toEqual([
      1,
      expect.stringContaining("later version"),
    ]);
    await release({}, "--amend", "--any-library");
    expect(await play()).toBe("d\n");
    await release(saying("plain again"));
    expect(await play()).toBe("plain again\n");
    releaseNew("required", { required: true });
    expect(await play()).toMatch(/^plain again\n.*takes a newer version of the app/);
  });
});
