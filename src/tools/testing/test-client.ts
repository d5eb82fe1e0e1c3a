import { byteTools } from "../../core/js/bytes.js";
import { LinkContext } from "../../core/link/context.js";
import type { VirtualTime } from "../../core/time/virtual-time.js";
import { startTicker } from "../../core/time/ticker.js";
import { playerFiles } from "../../game/game.js";
import { clientSettings } from "../../game/settings.js";
import { ClientScript, Exit } from "../../client/client-script.js";
import { exposeNoOpHost } from "../../script/host/no-op.js";
import { nodeRuntime } from "../../script/node-runtime.js";
import type { Output } from "../../script/script.js";
import { Snapshot } from "../../script/snapshot.js";
import { loadPrediction } from "../../services/prediction/portable/built-in.js";
import type { CredentialStore } from "../../services/accounts/portable/client-account.js";
import type { ClientNetwork } from "./client-network.js";
import type { RpcEndpoint, RpcEndpoints } from "./rpc-endpoints.js";
import type { Project } from "./project.js";

/** The options that a Lua test gives for a client. */
export interface TestClientOptions {
  /** A bare client runs none of the game's scripts, and joins only when it is told to. */
  isBare: boolean;
  isHeadless?: boolean;
  network?: unknown;
  room?: string;
  kind?: string;
  token?: string;
  /** Clients with the same name here share a credential, as runs of the game on one device do. */
  device?: string;
}

interface TestClientContext {
  project: Project;
  time: VirtualTime;
  network: ClientNetwork;
  endpoints: RpcEndpoints;
  label: string;
  credentials: CredentialStore | undefined;
  output: Output;
  random: () => number;
}

/** A client's Lua under a test's control. As in a bot, none of the page's host runs. */
export class TestClient {
  readonly endpoint: RpcEndpoint;
  readonly network: ClientNetwork;
  private readonly client: ClientScript;
  private uid: number | undefined;
  private isAway = false;
  private reason: string | undefined;

  constructor(
    options: TestClientOptions,
    { project, time, network, endpoints, label, credentials, output, random }: TestClientContext,
  ) {
    const { isBare, isHeadless = isBare, room = "", kind, token = "" } = options;
    const { scheduler, unixTime } = time;
    const { game, clientHost } = project;
    const settings = clientSettings(game.settings);
    const { connectTimeout, tickRate } = settings;
    this.network = network;
    this.client = new ClientScript({
      unixTime,
      runtime: nodeRuntime("client"),
      snapshot: new Snapshot(playerFiles(game), game.protocol, "client"),
      settings: { ...settings, autoJoin: settings.autoJoin && !isBare },
      dialOptions: {
        context: new LinkContext(scheduler, byteTools),
        dial: network.dial,
        random,
        connectTimeout,
      },
      rejoinSeconds: Infinity,
      hello: { room, kind, token, follows: "" },
      credentials,
      isHeadless,
      loadPrediction,
      scheduler,
      output,
      random,
      onAway: (isAway) => (this.isAway = isAway),
      onJoined: () => {
        this.reason = undefined;
        // The UID is read now, so that the test can still ask for it after the session has ended.
        scheduler.soon(() => this.seat());
      },
      onEnded: (reason) => ((this.reason = reason), (this.isAway = false)),
      onHalt(halt) {
        if (!(halt instanceof Exit && halt.status === 0)) output.log("error", halt.message);
      },
    });
    const { script } = this.client;
    if (clientHost !== undefined) exposeNoOpHost(script, clientHost, tickRate, output.log);
    this.endpoint = endpoints.add(script, label, "client");
    if (!isBare) script.disposers.push(startTicker(scheduler, tickRate, (seconds) => script.update(seconds)));
  }

  /** Throws if the entry script fails. */
  start(entry: string): void {
    this.client.start(entry);
  }

  stop(): void {
    if (this.client.script.isRunning) this.client.stop("the test has ended");
  }

  seat(): { UID?: number; Room?: string; Away: boolean; Reason?: string } {
    const seat = this.endpoint.call("seat") as { uid?: number; room?: string } | undefined;
    this.uid = seat?.uid ?? this.uid;
    return { UID: this.uid, Room: seat?.room, Away: this.isAway, Reason: this.reason };
  }
}
