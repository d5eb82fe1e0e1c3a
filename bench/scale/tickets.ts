import { Child } from "../lib/child.js";
import { progress, type Row, type SuiteOptions } from "../lib/suite.js";
import type { TicketsApi } from "./tickets-process.js";

/** The matchmaker's CPU and its longest pause, with a long queue and with one that is ten times as long. */
export async function ticketRows({ quick, profileFolder }: SuiteOptions): Promise<Row[]> {
  progress("tickets");
  const count = quick ? 500 : 10_000;
  const child = new Child<TicketsApi>(new URL("tickets-process.js", import.meta.url), {
    name: "tickets",
    profileFolder,
  });
  const row = (name: string, ours: number, peers = {}): Row => ({
    name,
    unit: "ms",
    better: "lower",
    ours,
    peers,
  });
  try {
    // Otherwise the compiler's work would count against the small run alone, and flatter the growth.
    if (!quick) await child.call("match", count, "ts");
    const small = await child.call("match", count, "ts");
    const large = await child.call("match", count * 10, "ts");
    const lua = quick ? [] : [await child.call("match", count, "lua")];
    return [
      row(`tickets-${count}-pause`, small.pause),
      row(`tickets-${count * 10}-pause`, large.pause),
      row(`tickets-${count}-cpu`, small.cpu),
      row(`tickets-${count * 10}-cpu`, large.cpu, { "a tenth of the tickets, times ten": small.cpu * 10 }),
      ...lua.flatMap(({ pause, cpu }) => [
        row(`tickets-${count}-pause-lua`, pause),
        row(`tickets-${count}-cpu-lua`, cpu),
      ]),
    ];
  } finally {
    await child.stop();
  }
}
