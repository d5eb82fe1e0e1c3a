import { setImmediate } from "node:timers/promises";
import { Bots } from "../../client/bots.js";
import { Client, type ClientOptions } from "../../client/typed-client.js";
import { byteTools } from "../../core/js/bytes.js";
import type { Dial, Socket } from "../../core/link/socket.js";
import type { OpenChannel } from "../../core/link/channel.js";
import { memoryChannels, memoryDial } from "../../core/link/memory.js";
import { SimulatedNetwork } from "../../core/sim/network.js";
import type { NetworkProfile, ProfileName } from "../../core/sim/profiles.js";
import { VirtualTime } from "../../core/time/virtual-time.js";
import { type Game, playerFiles } from "../../game/game.js";
import { clientSettings } from "../../game/settings.js";
import type { Authenticate, Host } from "../../api/host/index.js";
import { Snapshot } from "../../script/snapshot.js";
import { nodeRuntime } from "../../script/node-runtime.js";
import type { Output } from "../../script/script.js";
import { ResolvedHost } from "../../api/host/resolved-host.js";
import { plainAnswer, type RouteAnswer, Routes, TOO_LARGE } from "../../services/http/routes.js";
import type { Store } from "../../services/store/store.js";
import type { CreateRuntime } from "../../server/room/context.js";
import type { Observe } from "../../server/room/room.js";
import { luaRuntime } from "../../server/runtimes/lua.js";
import { type SetUpRoom, typescriptRuntime } from "../../server/runtimes/typescript.js";
import { Rooms, type RoomsOptions } from "../../server/rooms.js";
import type { MessageTypes, Untyped } from "../../core/js/typed.js";
import { fakeAccess } from "./fake-http.js";

export interface StageOptions {
  output: Output;
  /** Seconds each way. */
  delay?: number;
  /** A simulated network, on top of `delay`. */
  network?: ProfileName | NetworkProfile;
  /** Gives the clients a data channel, as a browser has, so that unreliable messages can be lost. */
  datagrams?: boolean;
  /** From 1 to 2^31-2: for the network, UIDs and `math.random`. */
  seed?: number;
  /** The rooms' logic in TypeScript. Without it they run `server/main.lua`. */
  room?: SetUpRoom<Untyped>;
  /** Used in place of `server/host.ts`. */
  serverHost?: Host;
  /** Used in place of `client/host.ts`. In a bot none of its code runs. */
  clientHost?: Host;
  /** Used in place of the server host's. */
  authenticate?: Authenticate;
  /** Used in place of the runtime that `room` and `serverHost` would give. */
  createRuntime?: CreateRuntime;
  observe?: Observe;
  record?: RoomsOptions["record"];
  /** Lets several stages share one clock. */
  time?: VirtualTime;
  /** Lets several stages share one store. By default each has an empty one, in memory. */
  store?: Store;
  /** Answers the rooms' HTTP requests, which never reach the network. */
  fetch?: (request: Request) => Promise<Response>;
  /** Awaited by `close`, after the rooms have closed. */
  onClosed?: () => Promise<void>;
  /** Awaited before each step. By default it lets promises settle, as they would between turns. */
  pause?: () => Promise<void>;
}

const LARGEST_SEED = 2_147_483_646;

/** The virtual seconds for which `settle` waits. */
const TIMEOUT_SECONDS = 600;

/** A real server and real clients in one process, in virtual time. Each run goes the same way. */
export class Stage {
  readonly time: VirtualTime;
  readonly rooms: Rooms;
  readonly network: SimulatedNetwork<Uint8Array> | undefined;
  /** What clients that are added from now on connect through. A test may wrap it. */
  dial: Dial<Uint8Array>;
  /** The same for their data channels. */
  openChannel: OpenChannel<Uint8Array> | undefined;
  private readonly clientHost: Host | undefined;
  private readonly pause: () => Promise<void>;
  private onClosed: StageOptions["onClosed"];
  private seed: number;

  constructor(
    private readonly game: Game,
    options: StageOptions,
  ) {
    const { output, delay = 0, network, seed, room, serverHost, observe } = options;
    const { scheduler } = (this.time = options.time ?? new VirtualTime());
    this.clientHost = options.clientHost;
    this.onClosed = options.onClosed;
    this.pause = options.pause ?? (() => setImmediate());
    this.seed = Math.abs(seed ?? 1) % (LARGEST_SEED + 1) || 1;
    const random = this.random;
    const createRuntime =
      options.createRuntime ??
      (room === undefined
        ? luaRuntime({ output, host: serverHost && new ResolvedHost(serverHost) })
        : typescriptRuntime(room));
    this.network = network && new SimulatedNetwork(scheduler, byteTools, network, seed);
    const channels = options.datagrams === true ? memoryChannels<Uint8Array>(scheduler, delay) : undefined;
    this.openChannel = channels?.openChannel;
    this.rooms = new Rooms({
      game,
      scheduler,
      log: output.log,
      createRuntime,
      observers: observe && [observe],
      record: options.record,
      random,
      authenticate: options.authenticate ?? serverHost?.authenticate,
      answerOffer: channels && (this.network?.wrapChannels(channels.answerOffer) ?? channels.answerOffer),
      isDev: true,
      store: options.store,
      httpAccess: fakeAccess(options.fetch),
    });
    const accept = (socket: Socket<Uint8Array>) => this.rooms.accept(socket);
    this.dial = this.network?.memoryDial(delay, accept) ?? memoryDial(scheduler, delay, accept);
  }

  /** Runs a game's `client/main.lua`. The game need not be the server's. */
  addBot(output: Output, game = this.game, room = ""): Bots {
    return new Bots({
      runtime: nodeRuntime("client"),
      snapshot: new Snapshot(playerFiles(game), game.protocol, "client"),
      settings: clientSettings(game.settings),
      entry: "main",
      count: 1,
      host: this.clientHost,
      scheduler: this.time.scheduler,
      dial: this.dial,
      openChannel: this.openChannel,
      hello: { room, token: "" },
      output,
      random: this.random,
      onDone: () => undefined,
    });
  }

  addClient<P extends MessageTypes<P> = Untyped>(options: ClientOptions = {}): Client<P> {
    return new Client<P>(
      this.game.protocol.schema,
      this.time.scheduler,
      this.dial,
      options,
      this.openChannel,
    );
  }

  /** Sends an HTTP request to a service's route. Time must pass for it, as in `settle`. */
  async callRoute(
    method: string,
    target: string,
    { headers = {}, body = "" }: { headers?: Record<string, string>; body?: Uint8Array | string } = {},
  ): Promise<RouteAnswer> {
    const bytes = Buffer.from(body);
    const answer = await this.rooms.shared(Routes).answer({
      method,
      target,
      headers: Object.fromEntries(new Headers(headers)),
      address: "127.0.0.1",
      readBody: () => Promise.resolve(bytes.length > this.game.settings.http.bodyBytes ? TOO_LARGE : bytes),
    });
    return answer ?? plainAnswer(404, "Not found");
  }

  /** Lets `seconds` pass. */
  async advance(seconds: number): Promise<void> {
    const end = this.time.now + seconds * 1000;
    do await this.pause();
    while (this.time.step(end));
  }

  /** Lets time pass until a promise has settled, such as a client's request. */
  async settle<Result>(promise: Promise<Result>, seconds = TIMEOUT_SECONDS): Promise<Result> {
    const end = this.time.now + seconds * 1000;
    let isSettled = false;
    const note = (): boolean => (isSettled = true);
    promise.then(note, note);
    do {
      await this.pause();
      if (isSettled) return promise;
    } while (this.time.step(end));
    throw new Error(`The promise has not settled after ${seconds} s of virtual time`);
  }

  /** Ends every room in good order. */
  async close(): Promise<void> {
    const { onClosed } = this;
    this.onClosed = undefined;
    try {
      await this.settle(new Promise<void>((resolve) => this.rooms.close("the test has ended", resolve)));
    } finally {
      await onClosed?.();
    }
  }

  /** Park and Miller's generator. */
  readonly random = (): number => (this.seed = (this.seed * 48_271) % 2_147_483_647);
}
