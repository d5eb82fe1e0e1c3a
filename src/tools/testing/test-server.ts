import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import type { NetworkProfile } from "../../core/sim/profiles.js";
import type { VirtualTime } from "../../core/time/virtual-time.js";
import type { Authenticate } from "../../api/host/index.js";
import type { Output } from "../../script/script.js";
import type { Store } from "../../services/store/store.js";
import type { Profile } from "../../server/profiler/profile.js";
import { ClientNetwork } from "./client-network.js";
import type { VirtualTimeHost } from "./virtual-time-host.js";
import { readProfile } from "./lua-profile.js";
import type { RpcEndpoint, RpcEndpoints } from "./rpc-endpoints.js";
import type { Project } from "./project.js";
import { Stage, type StageOptions } from "./stage.js";
import { type TestClientOptions, TestClient } from "./test-client.js";

/** The server closes this long after the clients, so that their last messages arrive. */
const DRAIN_SECONDS = 1;

export interface TestServerOptions {
  project: Project;
  time: VirtualTime;
  store: Store;
  host: VirtualTimeHost;
  endpoints: RpcEndpoints;
  output: Output;
  fetch: StageOptions["fetch"];
  seed: number;
  network: NetworkProfile;
  profile?: Profile;
}

export function labelled(log: Log, label: string): Log {
  return (level, text) => log(level, `[${label}] ${text}`);
}

/** The server and the clients of one Lua test. It starts when it is first needed, so that a unit test has none. */
export class TestServer {
  /** The key is the address of the client's endpoint. */
  readonly clients = new Map<number, TestClient>();
  /** Undefined until the server has started. */
  stage: Stage | undefined;
  private readonly rooms = new Map<string, RpcEndpoint>();
  /** The credential of each device that a test has named. */
  private readonly devices = new Map<string, string>();
  private authenticate: Authenticate | undefined;
  private network: NetworkProfile;

  constructor(private readonly options: TestServerOptions) {
    this.authenticate = options.host.authenticate;
    this.network = options.network;
  }

  setSignIn(authenticate: Authenticate): void {
    if (this.stage !== undefined && this.authenticate === undefined)
      throw new InputError(
        "the server has started without sign-in; set that before the first client or room",
      );
    this.authenticate = authenticate;
  }

  /** Sets the network of every client, including those that are added later. */
  setNetwork(profile: NetworkProfile): void {
    this.network = profile;
    for (const { network } of this.clients.values()) network.simulation.profile = profile;
  }

  /** The rooms that are running, by name. */
  openRooms(): Map<string, RpcEndpoint> {
    this.started();
    return new Map([...this.rooms].filter(([, { script }]) => script.isRunning));
  }

  addClient(options: TestClientOptions): TestClient {
    const { project, time, endpoints, output } = this.options;
    const { scheduler } = time;
    const profile = options.network === undefined ? this.network : readProfile(options.network);
    const { rooms, random } = this.started();
    const label = `client ${this.clients.size + 1}`;
    const { device } = options;
    const client = new TestClient(options, {
      project,
      time,
      network: new ClientNetwork(scheduler, profile, random(), (socket) => rooms.accept(socket)),
      endpoints,
      label,
      credentials:
        device === undefined
          ? undefined
          : { read: () => this.devices.get(device), write: (text) => void this.devices.set(device, text) },
      output: { ...output, log: labelled(output.log, label) },
      random,
    });
    this.clients.set(client.endpoint.address, client);
    return client;
  }

  /** Runs each `OnPlayerLeave` and `OnStop`, whose errors count too. */
  close(done: () => void): void {
    const { stage } = this;
    if (stage === undefined) return done();
    for (const client of this.clients.values()) client.stop();
    stage.time.scheduler.after(DRAIN_SECONDS, () => stage.rooms.close("the test has ended", done));
  }

  started(): Stage {
    const { project, time, store, host, endpoints, output, seed, fetch } = this.options;
    // The game is copied, since the server remembers failed starts by the game object.
    return (this.stage ??= new Stage(
      { ...project.game },
      {
        time,
        store,
        output,
        seed,
        fetch,
        authenticate: this.authenticate && ((attempt) => this.authenticate!(attempt)),
        createRuntime: host.runtime(output, time),
        observe: (room) => ({
          onRuntime: () => {
            const { name } = room.lease;
            const endpoint = endpoints.add(room.runtime.script!, `the room ${name}`, "room");
            this.rooms.set(name, endpoint);
            endpoint.call("followHost");
            this.options.profile?.watchRoom(room);
          },
        }),
      },
    ));
  }
}
