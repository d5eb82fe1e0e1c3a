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
    const rows: Row[] = [];
    for (const rooms of quick ? (["none"] as const) : (["none", "ts", "lua"] as const)) {
      const measure = async (size: number, tenth?: number): Promise<number> => {
        const { cpu, pause } = await child.call("match", size, rooms);
        const name = `tickets-${size}-rooms-${rooms}`;
        const peers = tenth === undefined ? {} : { "a tenth, times ten": tenth * 10 };
        rows.push(row(`${name}-pause`, pause), row(`${name}-cpu`, cpu, peers));
        return cpu;
      };
      // Otherwise the compiler's work would count against the small run alone, and flatter the growth.
      if (rooms !== "lua") await child.call("match", count, rooms);
      const cpu = await measure(count);
      if (rooms !== "lua") await measure(count * 10, cpu);
    }
    return rows;
  } finally {
    await child.stop();
  }
}
