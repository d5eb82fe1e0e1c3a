import { expect, it } from "vitest";
import { blocks } from "../../../test/support/manual.js";
import { NOT_TAKEN } from "./check.js";
import { inWebAssembly, type Step } from "./hosts.js";

const EDITS = blocks("docs/reload.md", "diff");

/** The old and the new code of the page's edit that has this text. */
function editWith(text: string): string[] {
  const edit = EDITS.find((block) => block.includes(text))!;
  return [/^\+.*\n?/gm, /^-.*\n?/gm].map((other) => edit.replace(other, "").replace(/^[-+]/gm, ""));
}

const matcherOf = (line: string | RegExp) => (typeof line === "string" ? line : expect.stringMatching(line));

const CASES: [text: string, before: Step[], after: Step[], lines: (string | RegExp)[]][] = [
  ["POINTS", ["Score()"], ["print(Score())"], ["110"]],
  ["Rates", [], ["print(Price)"], [/^refused: .*Rates/, "5"]],
  ["Monster", [], ["print(Boss:Damage())"], ["2"]],
  ["Config", ["Die()"], ["print(Config.speed, Config.lives)"], [`${NOT_TAKEN}Config.lives`, "8\t2"]],
  ["RegisterMessage", [], [["ask"]], ["2"]],
  ["Motd", [], [], [/^refused: .*Move the call into OnStart/]],
  ["Greet", ["Async(Greet)", 1], ["Async(Greet)", 11], [/^These still run old code/, "hello", "welcome"]],
  ["Waves", ["Waves[1].kills = 3"], ["print(Waves[1].kills, Waves[2].kills)"], ["0\t3"]],
  ["Cells", ["Cells[56] = {}"], ["print(Wall.cell)"], [/^refused: .*Cells/s, "55"]],
  ["Uptime", [60], [2, "print(math.floor(Uptime() + 0.5))"], ["2000"]],
];

it.each(CASES)("does what the manual says of the edit with %s", async (text, before, after, lines) => {
  const [game, edited] = editWith(text);
  expect(await inWebAssembly({ game }, [...before, { game: edited }, ...after])).toEqual(
    lines.map(matcherOf),
  );
});

it("refuses the manual's edit of a top level that needs state", async () => {
  const [arena, edited] = editWith("Map.size");
  const game = 'function OnStart() Map = { size = 1 } require("arena") end';
  expect(await inWebAssembly({ game, arena }, [0, { arena: edited }])).toEqual([
    expect.stringMatching(/^refused: server\/arena.lua cannot be reloaded/),
  ]);
});

it("migrates the manual's bank", async () => {
  const modules = { game: 'Bank = require("bank")', bank: "return { accounts = {} }" };
  const [bank] = blocks("docs/reload.md", "lua");
  const steps = ["Bank.accounts.a = 5", { bank }, "print(Bank.accounts.a.gold)"];
  expect(await inWebAssembly(modules, steps)).toEqual(["5"]);
});
