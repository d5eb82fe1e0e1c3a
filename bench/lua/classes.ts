import { readFileSync } from "node:fs";
import { createGame } from "../../src/game/game.js";
import { Stage } from "../../src/tools/testing/stage.js";
import { benchPath } from "../lib/paths.js";
import { median } from "../lib/statistics.js";
import { progress, type Row, type SuiteOptions } from "../lib/suite.js";

const PROTO = 'syntax = "proto3"; message Packet { oneof payload { bytes raw = 1; } }';

/** Classes beside hand-written metatables, in a room. */
export function classRows({ quick, rounds = quick ? 3 : 15 }: SuiteOptions): Row[] {
  progress("Classes");
  const files = new Map([
    ["proto/game.proto", Buffer.from(PROTO)],
    ["server/classes.lua", readFileSync(benchPath("lua/classes.lua"))],
    ["server/main.lua", Buffer.from(`function OnStart() require("classes")(${rounds}) end`)],
  ]);
  const lines: string[] = [];
  const logs: string[] = [];
  const print = (bytes: Uint8Array) => void lines.push(Buffer.from(bytes).toString());
  const output = { print, printError: print, log: (_: string, text: string) => void logs.push(text) };
  new Stage(createGame(files), { output, delay: 0 }).time.advance(1);
  if (logs.length > 0) throw new Error(logs.join("\n"));

  return lines.map((line): Row => {
    const { name, ours, plain } = JSON.parse(line) as { name: string; ours: number[]; plain: number[] };
    return {
      name,
      unit: "ns",
      better: "lower",
      ours: median(ours),
      peers: { "plain metatable": median(plain) },
    };
  });
}
