import { Client, type ClientOptions } from "../../../client/typed-client.js";
import { memoryDial } from "../../../core/link/memory.js";
import type { Socket, SocketListener } from "../../../core/link/socket.js";
import type { Untyped } from "../../../core/js/typed.js";
import { VirtualTime } from "../../../core/time/virtual-time.js";
import { createGame } from "../../../game/game.js";
import type { Authenticate } from "../../../api/host/sign-in.js";
import type { HandoffBackup } from "../pending-handoffs.js";
import { MemoryBroker } from "../memory-bus.js";
import { MemoryStore } from "../memory-store.js";
import { Store } from "../../../services/store/store.js";
import { StoredEpochs } from "../stored-epochs.js";
import type { DirectoryStore } from "../store.js";
import type { SetUpRoom } from "../../runtimes/typescript.js";
import { luaRuntime } from "../../runtimes/lua.js";
import { Rooms } from "../../rooms.js";
import { typescriptRuntime } from "../../runtimes/typescript.js";
import { type Files, toBytes } from "../../../../test/support/games.js";
import { PROTO, recorder } from "../../../../test/support/stage.js";

export const LEASE = 5;

interface RigOptions {
  room?: SetUpRoom<Untyped>;
  authenticate?: Authenticate;
  seed?: number;
  backup?: HandoffBackup;
  keepsEpochs?: boolean;
}

/** Three processes behind a proxy that takes turns among the ready ones, in virtual time. */
export function virtualCluster(
  files: Files,
  { room, authenticate, seed = 1, backup, keepsEpochs }: RigOptions = {},
) {
  const time = new VirtualTime();
  const { scheduler } = time;
  const game = createGame(toBytes({ "proto/game.proto": PROTO, ...files }));
  const random = () => (seed = (seed * 48_271) % 2_147_483_647);
  const newStore = () => new MemoryStore(() => 1e12 + scheduler.now(), LEASE);
  let store = newStore();
  const broker = new MemoryBroker(scheduler);
  const output = recorder();
  const gameStore = Store.inMemory(scheduler, game.settings, output.log);
  let turn = 0;

  function startProcess(url: string) {
    const sockets = new Set<Socket<Uint8Array>>();
    // Each process is at its own distance from the store.
    const delay = (1 + (random() % 20)) / 1000;
    const transport = broker.connect(delay);
    let isCutOff = false;
    const state = {
      url,
      delay,
      isDead: false,
      hasExited: false,
      get isCutOff() {
        return isCutOff;
      },
      set isCutOff(value) {
        isCutOff = value;
        if (!state.isDead) transport.setCutOff(value);
      },
    };
    const distant: DirectoryStore = {
      leaseSeconds: LEASE,
      execute: (name, caller, request, done) =>
        void scheduler.after(delay, () => {
          if (state.isCutOff || state.isDead) return done(undefined);
          store.execute(name, caller, structuredClone(request), (answer) => {
            const copy = structuredClone(answer);
            scheduler.after(delay, () => done(copy));
          });
        }),
    };
    const rooms = new Rooms({
      game,
      scheduler,
      log: output.log,
      random,
      authenticate,
      isDev: false,
      createRuntime: room === undefined ? luaRuntime({ output }) : typescriptRuntime(room),
      cluster: {
        store: distant,
        transport,
        address: { url },
        backup,
        epochs: keepsEpochs ? new StoredEpochs(gameStore) : undefined,
      },
    });
    function kill() {
      state.isDead = true;
      transport.close();
      for (const socket of sockets) socket.abort();
    }
    const accept = (socket: Socket<Uint8Array>) => {
      sockets.add(socket);
      return rooms.accept({ ...socket, send: (bytes) => state.isDead || socket.send(bytes) });
    };
    const terminate = (seconds: number) =>
      rooms.close("the server is stopping", () => ((state.hasExited = true), kill()), seconds);
    return Object.assign(state, { rooms, accept, kill, terminate });
  }

  const processes = ["ws://a", "ws://b", "ws://c"].map(startProcess);

  function route(socket: Socket<Uint8Array>, address: string | undefined): SocketListener<Uint8Array> {
    const living = processes.filter(({ isDead }) => !isDead);
    const ready = living.filter(({ rooms }) => rooms.isReady());
    const target =
      address === undefined ? ready[turn++ % ready.length] : living.find(({ url }) => url === address);
    if (target !== undefined) return target.accept(socket);
    socket.abort();
    return { receive() {}, closed() {}, violated() {} };
  }

  /** With `via`, it knows one process and no proxy. */
  function join(options: ClientOptions & { via?: string; delay?: number } = {}) {
    const events: string[] = [];
    const { delay = 0.005 + (random() % 50) / 1000 } = options;
    const dial = memoryDial<Uint8Array>(scheduler, delay, (socket, address) =>
      route(socket, address ?? options.via),
    );
    const client = new Client(game.protocol.schema, scheduler, dial, {
      ...options,
      onJoin: () => events.push("join"),
      onAway: () => events.push("away"),
      onBack: () => events.push("back"),
      onLost: (reason) => events.push(`lost: ${reason}`),
    });
    void client.closed.then((reason) => events.push(`out: ${reason}`));
    return Object.assign(client, { events });
  }

  async function advance(seconds: number) {
    const end = time.now + seconds * 1000;
    // A sign-in takes a few microtasks.
    while (time.step(end)) if (authenticate) await Promise.resolve().then(() => undefined);
    await new Promise((resolve) => setImmediate(resolve));
  }

  const owners = (name: string) =>
    processes.filter(({ isDead, rooms }) => !isDead && rooms.find(name)?.isOpen());
  time.advance(LEASE + 1.5);
  return {
    time,
    gameStore,
    processes,
    output,
    join,
    advance,
    owners,
    startProcess,
    loseData: () => (store = newStore()),
  };
}
