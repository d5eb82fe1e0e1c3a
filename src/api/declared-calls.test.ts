import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Files, ROOT } from "../../test/support/games.js";
import { withLevels } from "../services/world/game-levels.js";
import { FLOOR, gameOf, worldStage } from "../services/world/tests/games.js";
import { memoryRecordings, replayOf } from "../tools/replay/tests/rig.js";
import type { Call, Declaration, Field, Type } from "./declare.js";
import { luaFieldName, splitName, unwrap } from "./read-declaration.js";

const SERVICES = join(ROOT, "src/services");
const declared: { side: "server" | "client"; call: Call }[] = [];
for (const name of readdirSync(SERVICES).filter((own) => existsSync(join(SERVICES, own, "declaration.ts")))) {
  const sides: Record<string, Declaration | undefined> = await import(join(SERVICES, name, "declaration.ts"));
  for (const side of ["server", "client"] as const) {
    for (const declaration of [sides.common, sides[side === "server" ? "room" : side]])
      for (const call of Object.values(declaration?.calls ?? {})) declared.push({ side, call });
  }
}

/** The instances whose methods are called. A reload leaves this file alone, so its dry run gets the same ones. */
const SUBJECTS = `-- A dry run starts no task, so the transaction is kept where every run finds it.
local kept = getmetatable("")
if DS then Async(function() DS.Store:Transact(function(tx) kept.tx = tx end) end) end
return {
  ["Timer.Handle"] = { Timer.After(1000, print) },
  ["DS.Entity"] = { DS and DS.World:Spawn({ Kind = "a", Speed = 1, Radius = 1, StateType = "Hero" }) },
  ["DS.Collection"] = { DS and DS.Store:Collection("heroes", { Type = "Hero" }) },
  ["DS.Leaderboard"] = { DS and DS.Store:Leaderboard("wins") },
  ["DS.Transaction"] = { kept.tx },
}`;

/** A top level finds no entity in a client's view, so their calls are made only with wrong arguments. */
const instancesOf = (owner: string) =>
  owner === "Client.Entity" ? "Client.World:GetEntities()" : `require("subjects")["${owner}"]`;

const BY_NAME: Record<string, string> = {
  id: "MessageEnum.E_NEWS",
  kind: '"main"',
  topic: '"chat"',
  secretName: '"SECRET"',
  matchKind: '"duel"',
  ticket: "{ Players = { -1 } }",
  cron: '"0 0 * * 1"',
  path: '"/a"',
  uid: "-1",
  replyId: "0",
  errorCode: "0",
  type: '"Hero"',
  collection: 'require("subjects")["DS.Collection"][1]',
  owner: 'require("subjects")["DS.Collection"][1]',
  leaderboard: 'require("subjects")["DS.Leaderboard"][1]',
  body: "function() end",
  target: "Vector(1, 0, 1)",
  "...": "1",
  definition: '{ Input = "Item", Sample = print, Step = print }',
};

const BY_TYPE: Record<string, string> = {
  boolean: "true",
  integer: "1",
  number: "1",
  uid: "-1",
  key: "1",
  string: '"a"',
  text: '"a"',
  bytes: '"a"',
  point: "Vector(1, 0, 1)",
  function: "function() end",
};

function rightValue([name, declaredType]: Field): string {
  const { type } = unwrap(declaredType);
  if (name in BY_NAME) return BY_NAME[name];
  if (typeof type === "string") return BY_TYPE[type] ?? "{}";
  if ("callback" in type) return BY_TYPE.function;
  if ("oneOf" in type) return `"${type.oneOf[0]}"`;
  if (!("record" in type)) return "{}";
  const required = type.fields.filter(([, field]) => !unwrap(field).isOptional);
  return `{ ${required.map((field) => `${luaFieldName(field[0])} = ${rightValue(field)}`).join(", ")} }`;
}

const parametersOf = ({ parameters = [] }: Call) => parameters.filter(([name]) => name !== "self");

function statement(call: Call, values = parametersOf(call).map(rightValue)): string {
  const { owner, separator, member } = splitName(call.lua);
  const isInstance = /\.(Entity|Handle|Collection|Leaderboard|Transaction)$/.test(owner);
  const target = `${isInstance ? "it" : owner}${separator}${member}`;
  const text =
    call.role === "set"
      ? `${target} = ${values[0]}`
      : call.role
        ? `local _ = ${target}`
        : `${target}(${values.join(", ")})`;
  return isInstance ? `for _, it in ipairs(${instancesOf(owner)}) do ${text} end` : text;
}

it("names no option after a member of Array, since an empty table of options reaches the host as one", () => {
  const names = declared.flatMap(({ call }) =>
    parametersOf(call).flatMap(([, declaredType]) => {
      const { type } = unwrap(declaredType);
      return typeof type === "object" && "record" in type ? type.fields.map(([name]) => name) : [];
    }),
  );
  expect(names).toContain("previous");
  expect(names.filter((name) => name in [])).toEqual([]);
});

const isChecked = (type: Type) => !["any", "text"].includes(unwrap(type).type as string);

const baked = await withLevels(gameOf(FLOOR), undefined, () => undefined);

/** Runs `code` as the second line of a side's main.lua, with a player in the room. */
async function play(
  side: "server" | "client",
  code: string,
  call?: Call,
  recordings?: ReturnType<typeof memoryRecordings>,
) {
  const isInService = call?.lua === "DS.Schedule:Every" || call?.lua === "DS.Http:RegisterRoute";
  const rooms = { duel: { matchmaker: {} }, ...(isInService && { clerk: { service: true } }) };
  const filesWith = (line: string): Files => ({
    ...FLOOR,
    "tidewire.json": JSON.stringify({
      ...JSON.parse(FLOOR["tidewire.json"]),
      rooms,
      http: { secrets: ["SECRET"] },
    }),
    "shared/subjects.lua": SUBJECTS,
    "server/main.lua": 'require("subjects")',
    "client/main.lua": "",
    [`${side}/main.lua`]: `require("subjects")\n${isInService ? `if DS.Kind == "clerk" then ${line} end` : line}`,
  });
  const { stage, server, addBot } = await worldStage(filesWith(code), { record: recordings?.record }, baked);
  const bot = addBot();
  await stage.advance(0.3);
  async function edit(line: string) {
    let problem: string | undefined;
    const game = await withLevels(gameOf(filesWith(line)), undefined, () => undefined, stage.rooms.game);
    stage.rooms.reload(game, (report) => (problem = report));
    await stage.advance(0.3);
    return [problem ?? [], ...server.logs, ...bot.logs].flat().join("\n");
  }
  return { stage, edit, printed: side === "server" ? server.printed : bot.printed };
}

it("finds the declared calls", () => {
  expect(declared.map(({ call }) => call.lua)).toEqual(
    expect.arrayContaining(["DS:Kick", "Client:Join", "Wait"]),
  );
});

describe.each(declared)("$call.lua on the $side, which $call.effect", ({ side, call }) => {
  const waits = new RegExp(`main.lua:2: ${call.lua} waits, so call it in a handler`);

  it("works at a top level, unless it waits", async () => {
    const { printed } = await play(side, `print(pcall(function() ${statement(call)} end))`, call);
    expect(printed[0]).toMatch(call.effect === "waits" ? waits : /^true$/);
  });

  it("refuses an edit that adds it to a top level only if it acts or waits", async () => {
    const { edit } = await play(side, "", call);
    const effect = call.lua.startsWith("Client.Entity") ? "reads" : call.effect;
    const acts = new RegExp(`main.lua:2: (Assigning )?${call.lua} acts outside Lua`);
    expect(await edit(statement(call))).toMatch(effect === "acts" ? acts : effect === "waits" ? waits : /^$/);
  });

  const parameters = parametersOf(call);
  const wrong = parameters.flatMap(([name, type], index) => (isChecked(type) ? [{ name, index }] : []));
  it.each(wrong)("refuses a wrong $name at the calling line", async ({ index }) => {
    const values = parameters.map(rightValue).with(index, "coroutine.create(print)");
    // A reply without a reply id is dropped unread.
    const code = statement(call, values).replace("(-1, 0,", "(-1, 1,");
    const { printed } = await play(
      side,
      `Timer.After(0.2, function() print(pcall(function() ${code} end)) end)`,
      call,
    );
    expect(printed).toEqual([expect.stringMatching(new RegExp(`^false\t${side}/main.lua:2: `))]);
  });
});

it("replays a room that makes every declared call, each with a copy of its results", async () => {
  const calls = declared.flatMap(({ side, call }) => (side === "server" ? call : []));
  // The calls that end what the others need come last.
  const rank = ({ lua }: Call) => ["DS.Entity:Destroy", "DS:CloseRoom"].indexOf(lua);
  const tasks = calls
    .toSorted((first, second) => rank(first) - rank(second))
    .map((call, index) => {
      const code = statement(call).replace(
        /(^|do )(local _ = )?([\w.:]+(\(.*\))?)( end)?$/,
        "$1print(Log.Dump({ $3 }))$5",
      );
      return `Timer.After(${0.2 + index * 0.05}, function() print("${call.lua}", pcall(function() ${code} end)) print({}) end)`;
    });
  // The room that `DS:CreateRoom` makes has the same script, and must not print among these lines.
  const script = `if DS.Room == "main" then ${tasks.join("\n")} end`;
  const recordings = memoryRecordings();
  const { stage, printed } = await play("server", script, undefined, recordings);
  await stage.advance(tasks.length * 0.05 + 2);
  await stage.close();
  expect(calls.filter(({ lua }) => !printed.some((line) => line.startsWith(`${lua}\t`)))).toEqual([]);
  const replayed = await replayOf(recordings.bytesOf());
  expect(replayed.ending).toMatch(/^The run equals the record/);
  expect(replayed.printed).toEqual(printed.slice(0, replayed.printed.length));
  expect(replayed.printed.length).toBeGreaterThan(2 * calls.length);
});

it("shows a dry run an empty room, so that a top level may loop over the players", async () => {
  const loop = "for _, uid in ipairs(DS:GetPlayers()) do local _ = DS:GetPlayer(uid).Account end";
  const { edit, printed } = await play("server", loop);
  expect(await edit(`${loop} function OnReload() print(#DS:GetPlayers()) end`)).toBe("");
  expect(printed).toEqual(["1"]);
});
