import type { Bot } from "../../client/bot.js";
import { asLogText } from "../../script/node-output.js";
import type { Stats, Durations } from "./stats.js";
import { LoadMonitor } from "./load-monitor.js";

export type Rows = [label: string, text: string][];

const MOST_NAMED = 5;

/** Starting the process and its first bots keeps it busy for about this long. */
const HARMLESS_OVERLOAD_SECONDS = 1.5;

/** Formats the statistics as rows of text. */
export class Summary {
  private readonly load = new LoadMonitor();
  private readonly startedAt = performance.now();
  private last: { at: number; counts: Stats["counts"] };

  constructor(
    private readonly stats: Stats,
    private readonly count: number,
  ) {
    this.last = { at: this.startedAt, counts: { ...stats.counts } };
  }

  /** The rates and times are those since the last call. */
  recent(): Rows {
    const { stats, last } = this;
    const { counts, running, failures, recentLatency } = stats;
    const now = performance.now();
    const rate = (name: keyof typeof counts): string =>
      figure(((counts[name] - last.counts[name]) * 1000) / (now - last.at));
    const at = (state: Bot["state"]): number => [...running].filter((bot) => bot.state === state).length;
    const bots = listOf([
      [at("in"), "in rooms"],
      [at("away"), "away"],
      [at("out"), "outside"],
      [this.count - counts.started, "to start"],
      [counts.started - running.size - failures.total, "done"],
      [failures.total, "failed"],
    ]);
    const { busy, isOverloaded } = this.load.sample();
    const warning = isOverloaded ? ": this process is the bottleneck" : "";
    const rows: Rows = [
      ["time", `${Math.round((now - this.startedAt) / 1000)} s`],
      ["bots", bots],
      ["rate", `${rate("sent")} sent, ${rate("replies")} replies, ${rate("pushes")} pushes a second`],
      ["latency", percentiles(recentLatency)],
      ["errors", this.errors()],
      ["load", `${Math.round(busy * 100)}%${warning}`],
    ];
    recentLatency.reset();
    this.last = { at: now, counts: { ...counts } };
    return rows;
  }

  /** The figures of the whole run. */
  final(): Rows {
    const { counts, failures, latency, joins } = this.stats;
    const seconds = (performance.now() - this.startedAt) / 1000;
    const total = (count: number): string => `${whole(count)} (${figure(count / seconds)} a second)`;
    const rows: Rows = [
      ["time", `${seconds.toFixed(1)} s`],
      ["bots", `${whole(counts.started)} started, ${whole(failures.total)} failed`],
      ["joins", joins.count === 0 ? "none" : `${whole(joins.count)}; ${percentiles(joins)}`],
      ["outages", whole(counts.outages)],
      ["sent", total(counts.sent)],
      ["replies", total(counts.replies)],
      ["pushes", total(counts.pushes)],
      ["latency", percentiles(latency)],
      ["errors", this.errors()],
    ];
    for (const [reason, count] of failures.mostCommon(MOST_NAMED))
      rows.push(["failed", `${whole(count)}: ${asLogText(reason)}`]);
    this.load.sample();
    const overloaded = this.load.overloadedSeconds;
    if (overloaded > HARMLESS_OVERLOAD_SECONDS) {
      const advice = "Use a longer --ramp, or several processes with fewer bots";
      rows.push(["load", `This process was the bottleneck for ${Math.round(overloaded)} s. ${advice}`]);
    }
    return rows;
  }

  private errors(): string {
    const { errors } = this.stats;
    const named = errors.mostCommon(MOST_NAMED).map(([name, count]) => [count, name] as const);
    return listOf([...named, [named.reduce((rest, [count]) => rest - count, errors.total), "others"]]);
  }
}

function listOf(items: (readonly [count: number, what: string])[]): string {
  const parts = items.filter(([count]) => count > 0).map(([count, what]) => `${whole(count)} ${what}`);
  return parts.join(", ") || "none";
}

function percentiles(times: Durations): string {
  if (times.count === 0) return "no replies";
  const parts = [50, 90, 99].map((percent) => `p${percent} ${figure(times.percentile(percent))}`);
  return `${parts.join(", ")}, max ${figure(times.percentile(100))} ms`;
}

function whole(count: number): string {
  return count.toLocaleString("en");
}

function figure(value: number): string {
  return value >= 100 ? whole(Math.round(value)) : String(Number(value.toPrecision(3)));
}
