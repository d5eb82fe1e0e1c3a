import { setTimeout as sleep } from "node:timers/promises";
import { byteTools } from "../../src/core/js/bytes.js";
import { SimulatedNetwork } from "../../src/core/sim/network.js";
import { type NetworkProfile, PROFILES } from "../../src/core/sim/profiles.js";
import { loadGame } from "../../src/game/game.js";
import { standardOutput } from "../../src/script/node-output.js";
import { serve } from "../../src/server/index.js";
import { Stage } from "../../src/tools/testing/stage.js";
import { nodePlatform } from "../../src/transport/node.js";
import { benchPath } from "../lib/paths.js";
import { quantiles } from "../lib/statistics.js";
import { progress, type Row, select, type Suite } from "../lib/suite.js";
import { averaged, ntpFilter, type Peer, timesync } from "./peers.js";
import { Trial } from "./trial.js";

const SEEDS = Array.from({ length: 20 }, (_, index) => index + 1);
const VIRTUAL_SECONDS = 600;

/** Kept out of the estimator's tuning: a bell-shaped jitter, a busy downlink, heavy loss, and tunnels. */
const TRAIN: NetworkProfile = {
  delay: 0.045,
  jitter: (random, age, direction) =>
    random.exponential(0.004) +
    random.exponential(0.004) +
    random.exponential(0.004) +
    (direction === "down" && age % 40 >= 30 ? random.uniform(0.02, 0.2) : 0),
  loss: 0.05,
  reordering: 0.02,
  cuts: { every: 140, lasting: 8 },
};

const GAME = benchPath("messaging/game");
const game = loadGame(GAME, standardOutput.log);
const emptyRoom = (): void => undefined;

function inVirtualTime(network: NetworkProfile): Trial[] {
  return SEEDS.map((seed) => {
    const stage = new Stage(game, { output: standardOutput, room: emptyRoom, network, seed });
    const trial = new Trial(stage.time.scheduler, game.protocol.schema, stage.dial, seed);
    stage.time.advance(VIRTUAL_SECONDS);
    trial.stop();
    return trial;
  });
}

/** The server is in this process, so that its true time can be read. */
async function overSockets(seconds: number, network?: NetworkProfile): Promise<Trial[]> {
  const server = await serve({ game: GAME, port: 0, room: emptyRoom });
  const world = nodePlatform.createScheduler();
  const dial = nodePlatform.dial(server.url);
  const trials: Trial[] = [];
  for (const seed of SEEDS) {
    const slowed = network && new SimulatedNetwork(world, byteTools, network, seed).wrapDial(dial);
    trials.push(new Trial(world, game.protocol.schema, slowed ?? dial, seed));
    // Otherwise each client's probes would always wait for the others'.
    await sleep(1000 / SEEDS.length);
  }
  await sleep(seconds * 1000);
  for (const trial of trials) trial.stop();
  await server.close();
  return trials;
}

async function rowOf(name: string, trials: Trial[]): Promise<Row> {
  const percentile99 = (errors: number[][]): number => quantiles(errors.flat(), [0.99])[0];
  const figureOf = async (peer: Peer): Promise<number> =>
    percentile99(await Promise.all(trials.map((trial) => trial.errorsOf(peer))));
  return {
    name,
    unit: "ms of error, 99th percentile",
    better: "lower",
    ours: percentile99(trials.map((trial) => trial.ourErrors())),
    peers: { "NTP filter": await figureOf(ntpFilter) },
    references: { "averaged RTT/2": await figureOf(averaged), timesync: await figureOf(timesync) },
  };
}

const suite: Suite = async ({ quick, workloads }) => {
  const realSeconds = quick ? 8 : 90;
  const all: { name: string; run: () => Trial[] | Promise<Trial[]> }[] = [
    ...Object.entries({ ...PROFILES, train: TRAIN }).map(([name, profile]) => ({
      name,
      run: () => inVirtualTime(profile),
    })),
    { name: "sockets", run: () => overSockets(realSeconds) },
    { name: "sockets-wifi", run: () => overSockets(realSeconds, PROFILES.wifi) },
  ];
  const rows: Row[] = [];
  for (const { name, run } of select(all, workloads)) {
    progress(name);
    rows.push(await rowOf(name, await run()));
  }
  return rows;
};

export default suite;
