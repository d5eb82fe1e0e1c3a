import { Bots } from "../client/bots.js";
import { Client, type ClientOptions } from "../client/typed-client.js";
import { byteTools } from "../core/js/bytes.js";
import type { Dial, Socket } from "../core/link/socket.js";
import { memoryDial } from "../core/link/memory.js";
import { SimulatedNetwork } from "../core/sim/network.js";
import type { NetworkProfile, ProfileName } from "../core/sim/profiles.js";
import { VirtualTime } from "../core/time/virtual-time.js";
import { type Game, playerFiles } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import type { Host } from "../host/index.js";
import { Snapshot } from "../script/snapshot.js";
import { nodeRuntime } from "../script/node-runtime.js";
import type { Output } from "../script/script.js";
import { luaLogic } from "../server/lua-logic.js";
import { Rooms } from "../server/rooms.js";
import { type SetUpRoom, typedLogic } from "../server/typed-room.js";
import type { Untyped } from "../core/js/typed.js";

export interface StageOptions {
  output: Output;
  /** Seconds each way. */
  delay?: number;
  /** A simulated network, on top of `delay`. */
  network?: ProfileName | NetworkProfile;
  /** For the network. */
  seed?: number;
  /** The rooms' logic in TypeScript. Without it they run `server/main.lua`. */
  room?: SetUpRoom<Untyped>;
  /** In place of `server/host.ts`. */
  serverHost?: Host;
  /** In place of `client/host.ts`. In a bot none of its code runs. */
  clientHost?: Host;
}

/** A real server and real clients in one process, in virtual time. Each run goes the same way. */
export class Stage {
  readonly time = new VirtualTime();
  readonly rooms: Rooms;
  readonly network: SimulatedNetwork<Uint8Array> | undefined;
  /** What clients that are added from now on connect through. A test may wrap it. */
  dial: Dial<Uint8Array>;
  private readonly clientHost: Host | undefined;
  private seed = 1;

  constructor(
    private readonly game: Game,
    { output, delay = 0, network, seed, room, serverHost, clientHost }: StageOptions,
  ) {
    const { scheduler } = this.time;
    this.clientHost = clientHost;
    const random = this.random;
    const createLogic = room === undefined ? luaLogic(output, random, serverHost) : typedLogic(room);
    this.rooms = new Rooms({
      game,
      scheduler,
      log: output.log,
      createLogic,
      random,
      authenticate: serverHost?.authenticate,
      isDev: true,
    });
    const accept = (socket: Socket<Uint8Array>) => this.rooms.accept(socket);
    this.network = network && new SimulatedNetwork(scheduler, byteTools, network, seed);
    this.dial = this.network?.memoryDial(delay, accept) ?? memoryDial(scheduler, delay, accept);
  }

  /** Runs a game's `client/main.lua`. The game need not be the server's. */
  addBot(output: Output, game = this.game, room = ""): Bots {
    return new Bots({
      runtime: nodeRuntime(),
      snapshot: new Snapshot(playerFiles(game), game.protocol, "client"),
      settings: clientSettings(game.settings),
      entry: "main",
      count: 1,
      host: this.clientHost,
      scheduler: this.time.scheduler,
      dial: this.dial,
      hello: { room, token: "" },
      output,
      random: this.random,
      onDone: () => undefined,
    });
  }

  addClient(options: ClientOptions = {}): Client {
    return new Client(this.game.protocol.schema, this.time.scheduler, this.dial, options);
  }

  /** Lets `seconds` pass, and promises settle after each step, as they would between turns. */
  async advance(seconds: number): Promise<void> {
    const end = this.time.now + seconds * 1000;
    do await new Promise((resolve) => setImmediate(resolve));
    while (this.time.step(end));
  }

  /** Park and Miller's generator. */
  private readonly random = (): number => (this.seed = (this.seed * 48_271) % 2_147_483_647);
}
