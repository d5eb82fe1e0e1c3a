import { inspect } from "node:util";
import { InputError } from "../../core/js/input-error.js";
import type { NetworkProfile } from "../../core/sim/profiles.js";
import { VirtualTime } from "../../core/time/virtual-time.js";
import type { Game } from "../../game/game.js";
import { runHostHook } from "../../game/host-hooks.js";
import type { Host } from "../../api/host/index.js";
import type { SignIn, Verdict } from "../../api/host/sign-in.js";
import type { Output, Script } from "../../script/script.js";
import { Store } from "../../services/store/store.js";
import { luaSource } from "../../vm/source.js";
import { readValue } from "../../vm/values.js";
import type { HostFunction } from "../../vm/vm.js";
import { readTime, replaceDate, setDate } from "./calendar.js";
import { TestHttp } from "./test-http.js";
import { startReplay } from "./test-replay.js";
import { TestFailures } from "./test-failures.js";
import { VirtualTimeHost } from "./virtual-time-host.js";
import { readProfile } from "./lua-profile.js";
import { type RpcEndpoint, RpcEndpoints } from "./rpc-endpoints.js";
import type { RoomContext } from "../../server/room/context.js";
import type { Profile } from "../../server/profiler/profile.js";
import type { Project } from "./project.js";
import { Stage } from "./stage.js";
import type { TestClientOptions, TestClient } from "./test-client.js";
import { labelled, TestServer } from "./test-server.js";

/** No step goes further, so that time stays finite when nothing is due. */
const LONGEST_STEP_MS = 1000;

const UNCAUGHT_EVENTS = ["unhandledRejection", "uncaughtException"];

export interface TestRunOptions {
  seed: number;
  network: NetworkProfile;
  /** Seconds. */
  timeout: number;
  output: Omit<Output, "log">;
  profile?: Profile;
}

export interface Declared {
  name: string;
  /** As `file:line`. */
  place: string;
  isPending: boolean;
  /** Its index, and that of each block around it. */
  address: number[];
}

export interface Outcome {
  /** The report, if the test has failed. */
  failure: string | undefined;
  isPending: boolean;
  /** The file's tests, if no test was chosen. */
  declared: Declared[];
  /** The other files of the test folders that it has required. */
  required: string[];
}

/** The same game, whose rooms run none of its scripts by themselves, and may work for this long at a stretch. */
function idleGame(game: Game, seconds: number): Game {
  const { rooms, limits } = game.settings;
  const entry = "tidewire/idle";
  const settings = {
    ...game.settings,
    rooms: Object.fromEntries(Object.entries(rooms).map(([name, kind]) => [name, { ...kind, entry }])),
    limits: { ...limits, runSeconds: seconds, startSeconds: seconds },
  };
  return { ...game, settings, files: new Map(game.files).set(`server/${entry}.lua`, new Uint8Array()) };
}

/** A method must run on the object itself, and not on a proxy of it. */
function bound(target: object, key: PropertyKey): unknown {
  const member: unknown = Reflect.get(target, key);
  return typeof member === "function" ? member.bind(target) : member;
}

/** One run of a test file, in Lua states and a time of its own. lua/testing/stage/handles.lua is the other side. */
export class TestRun {
  private readonly time = new VirtualTime();
  private readonly testFailures = new TestFailures();
  private readonly host: VirtualTimeHost;
  private readonly endpoints: RpcEndpoints;
  private readonly server: TestServer;
  /** The test shares it with its server, so that it can prepare and check documents. */
  private readonly store: Store;
  private readonly signIns: ((verdict: Verdict) => void)[] = [];
  private readonly usageAtStart = process.cpuUsage();
  private declared: Declared[] = [];
  private readonly loadedFiles = new Set<string>();
  private readonly http: TestHttp;
  /** The server that has the test's own room. */
  private ownStage!: Stage;
  /** Set once the test has set the time. */
  private restoreDate: (() => void) | undefined;
  private hasEnded = false;
  private isPending = false;

  constructor(
    private readonly project: Project,
    private readonly serverHost: Host,
    private readonly options: TestRunOptions,
  ) {
    this.host = new VirtualTimeHost(serverHost);
    this.endpoints = new RpcEndpoints(this.host.names());
    const { time, endpoints, testFailures } = this;
    const output = { ...options.output, log: testFailures.log };
    const store = (this.store = Store.inMemory(time.scheduler, project.game.settings, testFailures.log));
    const { fetch } = (this.http = new TestHttp(endpoints, testFailures));
    this.server = new TestServer({
      ...options,
      project,
      time,
      store,
      endpoints,
      output,
      fetch,
      host: this.host,
    });
  }

  /** Runs one of the tests that the file has declared. Without one it only lists the file's tests. */
  async run(path: string, test?: Declared): Promise<Outcome> {
    const { testFailures } = this;
    const onUncaught = (reason: unknown): void =>
      testFailures.log("error", `The host has thrown, and nothing caught it: ${inspect(reason)}`);
    for (const event of UNCAUGHT_EVENTS) process.on(event, onUncaught);
    const runHook = (name: "onStart" | "onStop"): Promise<boolean> =>
      runHostHook(this.serverHost, name).then(
        () => true,
        (error: Error) => (testFailures.fail(error.message), false),
      );
    try {
      if (await runHook("onStart")) await this.play(path, test).finally(() => runHook("onStop"));
    } finally {
      this.restoreDate?.();
      for (const event of UNCAUGHT_EVENTS) process.off(event, onUncaught);
      for (const { script } of this.endpoints.all) script.dispose();
    }
    return {
      failure: testFailures.report(this.isPending),
      isPending: this.isPending,
      declared: this.declared,
      required: [...this.loadedFiles].filter((file) => file !== path),
    };
  }

  private async play(path: string, test: Declared | undefined): Promise<void> {
    const own = this.openOwnRoom();
    own.call("start", path, test);
    if (!(await this.runUntil(() => this.hasEnded)))
      return this.end([
        own.call("describeLocation", `the test has not ended ${this.describeTimeout()}`) as string,
      ]);
    // Without the test's own state, its replacements for the host's functions are gone too.
    if (!own.script.isRunning) return;
    let isClosed = false;
    this.server.close(() => (isClosed = true));
    if (!(await this.runUntil(() => isClosed)))
      this.testFailures.fail(`the server has not closed ${this.describeTimeout()}`);
  }

  /**
   * Returns false if the timeout comes first. That counts the processor's time and the waits for the host,
   * so that a busy machine fails no test.
   */
  private async runUntil(isDone: () => boolean): Promise<boolean> {
    const { host, time } = this;
    for (await host.pause(); !isDone(); await host.pause()) {
      const { user, system } = process.cpuUsage(this.usageAtStart);
      if ((user + system) / 1000 + host.waitedMs > this.options.timeout * 1000) return false;
      time.step(time.now + LONGEST_STEP_MS);
    }
    return true;
  }

  private describeTimeout(): string {
    return `after ${this.options.timeout} s (--timeout), and ${Math.round(this.time.now / 1000)} s of virtual time`;
  }

  /** The test runs in a room of another server, so that it can `require` any of the server's modules. */
  private openOwnRoom(): RpcEndpoint {
    const { project, testFailures, time } = this;
    const { seed, timeout, output } = this.options;
    const log = labelled((level, text) => this.hasEnded || testFailures.log(level, text), "test");
    const createRuntime = this.host.runtime({ ...output, log }, time);
    // The test's own room never closes, and a halt or an interruption there is the test's failure.
    const fail = (report: string): void => this.end([report]);
    const own = { log, crash: fail, noteInterruption: fail, close: () => undefined };
    const asOwnRoom = (room: RoomContext): RoomContext =>
      new Proxy(room, { get: (_, key) => (key in own ? own[key as keyof typeof own] : bound(room, key)) });
    this.ownStage = new Stage(idleGame(project.game, timeout), {
      fetch: this.http.fetch,
      time,
      store: this.store,
      seed,
      output: { ...output, log },
      createRuntime: (room) => createRuntime(asOwnRoom(room)),
      observe: (room) => ({
        onRuntime: () => {
          const script = room.runtime.script!;
          if (this.endpoints.all.length > 0) return;
          this.endpoints.add(script, "the test", "test", this.port(script));
          // What a test does by itself is not the game's time, and it includes the time of the rooms that it drives.
          this.options.profile?.watch(script, (stack) =>
            stack.some((fn) => "path" in fn && !project.testFiles.has(fn.path)),
          );
        },
      }),
    });
    return this.endpoints.all[0];
  }

  private end(failures: string[], isPending = false): void {
    if (this.hasEnded) return;
    for (const failure of failures) this.testFailures.fail(failure);
    this.hasEnded = true;
    this.isPending = isPending;
  }

  private setTime(unixTime: number): void {
    const { time } = this;
    const { stage } = this.server;
    if (stage !== undefined && unixTime < time.unixTime())
      throw new InputError(
        `the time cannot go back from ${new Date(time.unixTime()).toISOString()} once the server has started`,
      );
    setDate(time, [this.ownStage.rooms, ...(stage ? [stage.rooms] : [])], unixTime);
    this.restoreDate ??= replaceDate(time);
  }

  private signIn({ token, room, kind, address, isLogin }: SignIn): Promise<Verdict> {
    return new Promise((resolve) => {
      this.endpoints.all[0].call("signIn", this.signIns.push(resolve), {
        Token: token,
        Room: room,
        Kind: kind,
        Address: address,
        Login: isLogin,
      });
    });
  }

  private port(script: Script): Record<string, HostFunction> {
    const { project, server } = this;
    const { vm } = script;
    const client = (index = 1): TestClient => server.clients.get(vm.numberAt(index)!)!;
    const port: Record<string, () => unknown> = {
      messageIds: () => project.game.protocol.schema.ids.map(({ id }) => id),
      declared: () => void (this.declared = readValue(vm, 1) as Declared[]),
      finished: () => this.end(readValue(vm, 1) as string[], vm.booleanAt(2)),
      expectError: () => this.testFailures.expectError(vm.textAt(1), vm.textAt(2)),
      useSignIn: () => server.setSignIn((attempt) => this.signIn(attempt)),
      signedIn: () => {
        const given = readValue(vm, 2) as
          | { UID: number; Id?: string; Account?: unknown; Refused?: string }
          | undefined;
        if (given !== undefined && (given.UID ?? given.Id ?? given.Refused) === undefined)
          throw new InputError(
            "a sign-in returns { UID = ..., Account = ... }, { Refused = ... } or nothing",
          );
        this.signIns[vm.numberAt(1)! - 1](
          given && { uid: given.UID, id: given.Id, account: given.Account, refused: given.Refused },
        );
      },
      setTime: () => this.setTime(readTime(readValue(vm, 1))),
      ...this.http.port(script, this.store, () => server.started()),
      replay: () => {
        const output = { ...this.options.output, log: labelled(this.testFailures.log, "replay") };
        const context = { project, endpoints: this.endpoints, scheduler: this.time.scheduler, output };
        return startReplay(context, vm.textAt(1), vm.numberAt(2));
      },
      findRoom: () => server.openRooms().get(vm.textAt(1))?.address,
      roomNames: () => [...server.openRooms().keys()],
      addClient: () => server.addClient(readValue(vm, 1) as TestClientOptions).endpoint.address,
      startClient: () => (client().start(vm.textAt(2)), client().network.hasDialled),
      seatOf: () => client().seat(),
      setNetwork() {
        const profile = readProfile(readValue(vm, 1));
        if (vm.numberAt(2) === undefined) server.setNetwork(profile);
        else client(2).network.simulation.profile = profile;
      },
      setCut: () => (vm.booleanAt(2) ? client().network.cut(vm.numberAt(3)) : client().network.restore()),
      stall: () => client().network.simulation.cut(vm.numberAt(2)!),
    };
    return {
      ...Object.fromEntries(
        Object.entries(port).map(([name, body]) => [name, () => script.returnValues(body())]),
      ),
      loadTest: () => {
        const code = project.testFiles.get(vm.textAt(1));
        if (code === undefined) return 0;
        this.loadedFiles.add(vm.textAt(1));
        vm.load(luaSource(code), `@${vm.textAt(1)}`);
        return 1;
      },
    };
  }
}
