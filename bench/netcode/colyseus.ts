// Colyseus's own server and SDK, set up as docs.colyseus.io/netcode advises. A client joins over a real socket, and
// from then on its messages pass through the same simulated links as ours.

import { setTimeout as sleep } from "node:timers/promises";
import { Room } from "@colyseus/core";
import { schema, type SchemaType, t } from "@colyseus/schema";
import { Client, Predict } from "@colyseus/sdk";
import { byteTools } from "../../src/core/js/bytes.js";
import { SimulatedNetwork } from "../../src/core/sim/network.js";
import { Path } from "../../src/core/sim/path.js";
import { Random } from "../../src/core/sim/random.js";
import { Stream } from "../../src/core/sim/stream.js";
import type { VirtualTime } from "../../src/core/time/virtual-time.js";
import { startColyseus } from "../lib/colyseus.js";
import { HOST } from "../lib/ports.js";
import type { Match, Player, Scenario, System } from "./match.js";
import { type Input, INPUT_RATE, type Place, RADIUS, separated, walked } from "./rules.js";
import { useVirtualGlobals } from "./virtual-globals.js";

const HeroInput = schema({ x: t.int8(), z: t.int8(), aim: t.float32(), fire: t.boolean() }, "HeroInput");
const Hero = schema({ x: t.float64(), z: t.float64() }, "Hero");
const State = schema({ heroes: t.map(Hero) }, "State");
type Hero = SchemaType<typeof Hero>;
type State = SchemaType<typeof State>;

/** Its docs give two ways to take inputs: all that have arrived, or one in each tick. */
type Consumption = "all" | "one";

/** Its server keeps rooms by their class, so the room of the present match finds its scenario here. */
let current: { scenario: Scenario; consumption: Consumption; room?: Arena };

function isOnRay(origin: Place, aim: number, { x, z }: Place): boolean {
  const [dx, dz] = [x - origin.x, z - origin.z];
  const [sin, cos] = [Math.sin(aim), Math.cos(aim)];
  return dx * sin + dz * cos > 0 && Math.abs(dx * cos - dz * sin) <= RADIUS;
}

class Arena extends Room<{ state: State; input: SchemaType<typeof HeroInput> }> {
  override state = new State();
  private readonly scenario = current.scenario;
  private readonly heroInputs = this.defineInput(HeroInput, { bufferMaxSize: 64 });
  /** The cap is the same as ours, and twice its default. */
  private readonly history = this.allowRewindState({ maxRewindMs: 1000 });

  override onCreate(): void {
    const { consumption } = current;
    current.room = this;
    this.history.attachAll(this.state.heroes, { fields: ["x", "z"] });
    this.setFixedTimestep(({ dt }) => {
      [...this.state.heroes.keys()].forEach((id, seat) => {
        const inputs = this.heroInputs.get(id);
        for (const input of consumption === "all" ? inputs : [inputs.next()])
          if (input !== undefined) this.step(id, seat, input, dt);
      });
    }, INPUT_RATE);
  }

  override onJoin({ sessionId }: { sessionId: string }): void {
    this.state.heroes.set(sessionId, new Hero(this.scenario.players[this.state.heroes.size].start));
  }

  override onBeforePatch(): void {
    this.scenario.onBroadcast?.();
  }

  private step(id: string, seat: number, input: Input, seconds: number): void {
    const { scenario } = this;
    const hero = this.state.heroes.get(id)!;
    const others = [...this.state.heroes.values()].filter((other) => other !== hero);
    if (input.fire) {
      const seen = this.history.lastSeenBy(id);
      scenario.onShot?.(others.some((other) => isOnRay(hero, input.aim, seen.read(other, ["x", "z"]))));
    }
    Object.assign(hero, walked(hero, input, seconds));
    for (const other of scenario.hasPushes === true ? others : [])
      separated(hero, other)?.forEach((to, index) => Object.assign([hero, other][index], to));
    scenario.onStep?.(seat, input, { x: hero.x, z: hero.z });
  }
}

const join = (port: number) => new Client(`ws://${HOST}:${port}`).joinOrCreate<State>("arena", {}, State);
type Joined = Awaited<ReturnType<typeof join>>;

function reroute(joined: Joined, network: SimulatedNetwork<Uint8Array>, random: Random): void {
  const { scenario, room } = current;
  const { connection } = joined;
  const serverEnd = room!.clients.get(joined.sessionId)!;
  const toServer = (bytes: Uint8Array): void => void serverEnd.ref.emit("message", Buffer.from(bytes));
  const toClient = (bytes: Uint8Array): void => void connection.events.onmessage!({ data: bytes.buffer });
  const stream = (direction: "up" | "down", deliver: typeof toServer): typeof toServer => {
    const own = new Stream(new Path(network, direction, random.fork()));
    return (bytes) => own.transmit(bytes.length, () => deliver(bytes));
  };
  // Both ends reuse their buffers, so each message is copied.
  const sending = (send: typeof toServer) => (bytes: Uint8Array) => {
    scenario.onSent?.(bytes.length);
    send(new Uint8Array(bytes));
  };
  const down = stream("down", toClient);
  serverEnd.raw = (bytes) => down(new Uint8Array(bytes));
  connection.send = sending(stream("up", toServer));
  connection.sendUnreliable = sending(network.datagrams("up", toServer));
}

/** Returns the client's frame. Its SDK stamps an input with the time of the frame that sends it, so a shot is aimed at that frame. */
function startPredicting(joined: Joined, player: Player, time: VirtualTime): () => void {
  const heroes = [...joined.state.heroes.values()];
  const predict = Predict.get(joined, { mode: "lerp", delay: 100 });
  predict.attachAll("heroes", { mode: "lerp", fields: ["x", "z"] });
  const input = joined.input<SchemaType<typeof HeroInput>>({
    type: HeroInput,
    ...(current.scenario.hasDatagrams
      ? { mode: "unreliable", historySize: 4 }
      : { allowRewind: ({ fire }) => fire }),
  });
  const own = predict.reconciler(joined.state.heroes.get(joined.sessionId)!, {
    input,
    step: ({ dt }, hero, keys) => void Object.assign(hero, walked(hero, keys, dt)),
    smoothMs: 65,
  });
  const shown = (seat: number): Place => ({
    x: predict.value(heroes[seat], "x"),
    z: predict.value(heroes[seat], "z"),
  });
  return () => {
    for (let due = predict.tick(time.now); due > 0; due--) {
      Object.assign(input.data, player.sample(own.state, shown));
      input.send();
    }
    player.onFrame?.(shown);
  };
}

/** All matches share one server, since its matchmaker is global to the process. */
let server: Awaited<ReturnType<typeof startColyseus>> | undefined;

export async function stopColyseus(): Promise<void> {
  await server?.close();
}

async function start(scenario: Scenario, time: VirtualTime, consumption: Consumption): Promise<Match> {
  const { port } = (server ??= await startColyseus({ arena: Arena }));
  current = { scenario, consumption };
  const restore = useVirtualGlobals(time);
  const clients: Joined[] = [];
  while (clients.length < scenario.players.length) clients.push(await join(port));
  while (clients.some(({ state }) => state.heroes?.size !== clients.length)) {
    time.advance(0.05);
    await sleep(5);
  }
  // What is still on the real socket must arrive before what takes the simulated one.
  await sleep(20);
  const network = new SimulatedNetwork(time.scheduler, byteTools, scenario.link, scenario.seed);
  const random = new Random(scenario.seed + 1);
  for (const joined of clients) reroute(joined, network, random);
  return {
    frames: clients.map((joined, seat) => startPredicting(joined, scenario.players[seat], time)),
    async close() {
      for (const { reconnection } of clients) reconnection.enabled = false;
      await current.room!.disconnect();
      restore();
    },
  };
}

export const COLYSEUS: System[] = [
  { name: "Colyseus", start: (scenario, time) => start(scenario, time, "all") },
  { name: "Colyseus-next", start: (scenario, time) => start(scenario, time, "one") },
];
