import { Child } from "../../lib/child.js";
import { type Contender, rowsByLanguage } from "../../lib/contenders.js";
import { type Figures, mediansOfRounds } from "../../lib/rounds.js";
import type { Row, SuiteOptions } from "../../lib/suite.js";
import { withRedis } from "../redis.js";
import type { MemberApi } from "./process.js";

const FULL = { rounds: 3, seconds: 1, listeners: 1000 };
const QUICK = { rounds: 1, seconds: 0.1, listeners: 50 };
const IN_FLIGHT = [1, 100];
const BURST = 100;

async function measure(
  system: string,
  redis: string,
  { quick, profileFolder }: SuiteOptions,
): Promise<Figures> {
  const { seconds, listeners } = quick ? QUICK : FULL;
  const [host, caller] = ["host", "caller"].map(
    (role) =>
      new Child<MemberApi>(new URL("process.js", import.meta.url), {
        name: `across-${system}-${role}`,
        profileFolder,
      }),
  );
  async function rate(job: "ask" | "publish", count: number): Promise<number> {
    await caller.call("rate", job, count, seconds / 2);
    return caller.call("rate", job, count, seconds);
  }
  try {
    await Promise.all([
      host.call("start", system, redis, "host"),
      caller.call("start", system, redis, "caller"),
    ]);
    // Every system needs some seconds of work before the compiler has optimised its code.
    await caller.call("rate", "ask", Math.max(...IN_FLIGHT), 2 * seconds);
    const figures: Figures = {};
    for (const count of IN_FLIGHT.toReversed()) figures[`room-requests-${count}`] = await rate("ask", count);
    await host.call("openListeners", listeners);
    figures["topic-bursts"] = (await rate("publish", BURST)) * listeners;
    figures["topic-one-value"] = 1000 / (await rate("publish", 1));
    return figures;
  } finally {
    await Promise.all([caller.stop(), host.stop()]);
  }
}

/** Requests and a topic between the rooms of two processes that share a Redis. */
export async function acrossRows(systems: Contender[], options: SuiteOptions): Promise<Row[]> {
  const rounds = options.rounds ?? (options.quick ? QUICK : FULL).rounds;
  const results = await mediansOfRounds(systems, rounds, ({ name }) =>
    withRedis((redis) => measure(name, redis, options)),
  );
  return [
    ...IN_FLIGHT.flatMap((count) =>
      rowsByLanguage(results, `room-requests-${count}`, "requests/s", "higher"),
    ),
    ...rowsByLanguage(results, "topic-one-value", "ms", "lower"),
    ...rowsByLanguage(results, "topic-bursts", "deliveries/s", "higher"),
  ];
}
