import { answerParent } from "../lib/child.js";
import { quantiles } from "../lib/statistics.js";
import { Crowd } from "./crowd.js";
import { systemNamed } from "./systems/index.js";
import type { Traffic } from "./workloads.js";

let crowd: Crowd;

const api = {
  async prepare(system: string): Promise<void> {
    const { join } = await systemNamed(system).client();
    crowd = new Crowd(join);
  },
  growTo: (players: number, port: number) => crowd.growTo(players, port),
  async play(traffic: Traffic, seconds: number) {
    const latencies = await crowd.play(traffic, seconds);
    const [p50, p99] = quantiles(latencies, [0.5, 0.99]);
    return { messages: latencies.length, p50, p99 };
  },
};

export type LoadApi = typeof api;

answerParent(api);
