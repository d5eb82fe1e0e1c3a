import cluster from "node:cluster";
import type { AnswerOffer } from "../../core/link/channel.js";
import type { Log, LogLevel } from "../../core/log.js";
import { exitAfterOutput } from "../../script/node-output.js";
import type { joinCluster } from "../cluster/options.js";
import type { Metrics } from "../http/metrics.js";
import type { Reloader, ReloadResult } from "../reload/reloader.js";
import type { Rooms } from "../rooms.js";
import type { Server } from "../server.js";
import { STOP_SIGNALS } from "../signals.js";
import { type Assignment, REPORT_MS, type ToPrimary } from "./calls.js";
import { Ipc } from "./ipc.js";
import { sharedChannels } from "./shared-channels.js";
import { joinSharedDirectory } from "./shared-directory.js";
import { WorkerSiblings } from "./worker-siblings.js";

/** The weight of the latest measurement in a worker's CPU. */
const SMOOTHING = 0.4;
const HEARTBEAT_MS = 1000;
const FAILURE_MS = 1000;

type JoinedCluster = NonNullable<Awaited<ReturnType<typeof joinCluster>>>;

/** The parts of a worker's server that the primary directs. */
interface Served {
  server: Server;
  rooms: Rooms;
  reloader: Reloader;
  metrics: Metrics | undefined;
}

/** What a server needs in order to run as one of a primary's workers. */
export class Worker {
  readonly siblings: WorkerSiblings;
  /** Whether the whole server takes newcomers. */
  isServerReady = false;
  private served: Served | undefined;
  private isClosing = false;

  private constructor(
    private readonly ipc: ToPrimary,
    readonly assignment: Assignment,
    private readonly log: Log,
  ) {
    this.siblings = new WorkerSiblings(ipc, assignment, log);
    ipc.serve({
      roster: ({ loads, isReady }) => {
        this.siblings.placement.update(loads);
        this.isServerReady = isReady;
      },
    });
    cluster.worker!.once("disconnect", () => this.onPrimaryGone());
  }

  static async connect(log: Log): Promise<Worker> {
    // A terminal or a supervisor signals the primary and its workers together, and the primary decides what follows.
    for (const signal of new Set([...STOP_SIGNALS, "SIGHUP"])) process.on(signal, () => undefined);
    const ipc: ToPrimary = new Ipc(process);
    return new Worker(ipc, (await ipc.ask("assignment", undefined))!, log);
  }

  /** With Redis a worker is a process of that cluster. Without it, the workers are a cluster of their own. */
  joinCluster(redis: JoinedCluster | undefined): JoinedCluster {
    const joined = redis ?? joinSharedDirectory(this.ipc);
    return { ...joined, address: { ...joined.address, worker: this.assignment.id } };
  }

  /** The primary is waiting for this worker, which must end even if the program catches the error. */
  readonly fail = (error: unknown): never => {
    setTimeout(() => exitAfterOutput(1), FAILURE_MS);
    throw error;
  };

  async reloadTogether(): Promise<ReloadResult> {
    return (await this.ipc.ask("reloadTogether", undefined)) ?? { status: "unchanged" };
  }

  channels(): AnswerOffer<Uint8Array> {
    return sharedChannels(this.ipc);
  }

  /** Starts to take the primary's orders. Returns the `Server` for the program, which stands for all the workers. */
  run(served: Served): Server {
    const { ipc, siblings } = this;
    const { server, rooms, reloader, metrics } = (this.served = served);
    const { directory } = rooms;
    siblings.startAdopting((socket, transfer) => rooms.adopt(socket, transfer));
    ipc.serve({
      heartbeat: () => directory.heartbeat(),
      metrics: () => metrics!.registry.getMetricsAsJSON(),
      async reload(request) {
        const lines: [LogLevel, string][] = [];
        const result = await reloader.reload({
          ...request,
          log: (level, text) => void lines.push([level, text]),
        });
        return { result, lines };
      },
      setCertificate: (certificate) => server.setCertificate(certificate),
      close: (drainSeconds) => this.close(drainSeconds),
      exit: () => exitAfterOutput(0),
    });
    // The primary's directory needs no renewals, but a heartbeat is also when a process looks for rooms without an owner.
    if (!directory.hasOtherServers) setInterval(() => directory.heartbeat(), HEARTBEAT_MS);
    this.startReports(rooms);
    return {
      ...server,
      metricsUrl: this.assignment.metricsUrl,
      reload: async () => (await ipc.ask("reload", undefined)) ?? { status: "unchanged" },
      setCertificate(certificate) {
        server.setCertificate(certificate);
        ipc.tell("setCertificate", certificate);
      },
      close: (drainSeconds) => ipc.ask("close", drainSeconds),
    };
  }

  private startReports(rooms: Rooms): void {
    let [cpu, usage, measuredAt] = [0, process.cpuUsage(), performance.now()];
    const report = (): void => {
      const takesRooms = rooms.mayOpen("");
      this.ipc.tell("report", { cpu, rooms: rooms.all().length, takesRooms, isReady: rooms.isReady() });
    };
    report();
    setInterval(() => {
      const { user, system } = process.cpuUsage(usage);
      cpu += ((user + system) / 1000 / (performance.now() - measuredAt) - cpu) * SMOOTHING;
      [usage, measuredAt] = [process.cpuUsage(), performance.now()];
      report();
    }, REPORT_MS);
  }

  private async close(drainSeconds: number): Promise<number> {
    const { server } = this.served!;
    this.isClosing = true;
    await server.close(drainSeconds);
    await this.siblings.close();
    return server.unsavedRooms;
  }

  /** A primary that ends during a stop has had a second signal, which ends the server at once. */
  private onPrimaryGone(): void {
    if (this.served === undefined || this.isClosing) return process.exit(1);
    // Without this, `node:cluster` would end the process before its rooms had saved.
    cluster.worker!.exitedAfterDisconnect = true;
    this.log("error", "The primary process has gone, so this worker saves and stops");
    void this.close(0).finally(() => exitAfterOutput(1));
  }
}
