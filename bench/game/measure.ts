import { setTimeout as sleep } from "node:timers/promises";
import { withProcesses } from "../lib/child.js";
import type { Figures } from "../lib/rounds.js";
import { progress } from "../lib/suite.js";
import type { LoadApi } from "./load-process.js";
import { CAPACITY, type Kind } from "./rules.js";
import type { ServerApi } from "./server-process.js";
import type { System } from "./system.js";

export interface Load {
  /** Of its rows. */
  name: string;
  rooms: number;
  warmUpSeconds: number;
}

export interface Plan {
  kind: Kind;
  /** From the smallest up, since one server takes them all. */
  loads: Load[];
  windowSeconds: number;
  /** How many windows may be tried for one in which enough ticks arrive. With 0, the first counts as it is. */
  tries: number;
  profileFolder: string | undefined;
}

/** Colyseus ticks by `setInterval`, which loses a few in a hundred even on a server that has time to spare. */
function leastArrived({ role }: System): number {
  return role === "peer" ? 0.9 : 0.99;
}

export function measure(system: System, plan: Plan): Promise<Figures> {
  const { kind, tries, profileFolder } = plan;
  const options = { name: `${kind}-${system.name}`, profileFolder };
  return withProcesses<ServerApi, LoadApi>(import.meta.url, options, async (server, load) => {
    async function countWindow(size: Load, triesLeft: number): Promise<Figures> {
      const { name, rooms } = size;
      await load.call("startCounting");
      const before = await server.call("usage");
      await sleep(plan.windowSeconds * 1000);
      const after = await server.call("usage");
      const { arrived, latency } = await load.call("report");
      if (tries > 0 && arrived < leastArrived(system)) {
        const reason = `only ${(100 * arrived).toFixed(1)}% of the ticks of ${name}-${system.name} arrived`;
        if (triesLeft === 1) throw new Error(`This machine is too slow or too busy: ${reason}`);
        progress(`Trying again, as ${reason}`);
        return countWindow(size, triesLeft - 1);
      }
      const playerSeconds = rooms * CAPACITY[kind] * (after.seconds - before.seconds);
      const rate = (counter: keyof typeof after): number =>
        (after[counter] - before[counter]) / playerSeconds;
      return {
        // A server that ticks too slowly gains nothing by that.
        [name]: Math.min(arrived, 1) / rate("cpu"),
        [`${name}-latency`]: latency,
        [`${name}-ticks`]: 100 * arrived,
        [`${name}-reads`]: rate("reads"),
        [`${name}-writes`]: rate("writes"),
        [`${name}-bytes`]: rate("bytes"),
      };
    }

    const figures: Figures = {};
    await load.call("prepare", system.name, await server.call("listen", system.name), kind);
    for (const size of plan.loads) {
      await load.call("grow", size.rooms);
      await sleep(size.warmUpSeconds * 1000);
      Object.assign(figures, await countWindow(size, tries));
    }
    return figures;
  });
}
