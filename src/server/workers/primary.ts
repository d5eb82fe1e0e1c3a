import { randomBytes } from "node:crypto";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import { readGameFolder } from "../../game/folder.js";
import type { Game } from "../../game/game.js";
import { overrideSettings, parseSettings, SETTINGS_FILE } from "../../game/settings.js";
import { SessionCounts } from "../gateway/session-limits.js";
import type { Transfer } from "../gateway/siblings.js";
import { withHealth } from "../http/health.js";
import type { Certificate, PortOptions } from "../http/port-options.js";
import { Ports } from "../http/ports.js";
import { NOT_TAKEN, type ReloadResult } from "../reload/reloader.js";
import type { Server } from "../server.js";
import { type Assignment, REPORT_MS } from "./calls.js";
import type { SocketHandle } from "./ipc.js";
import { shareChannels } from "./shared-channels.js";
import { SharedDirectory } from "./shared-directory.js";
import { shareLimits } from "./shared-limits.js";
import { WorkerProcess } from "./worker-process.js";

/** The wait before a worker is replaced doubles each time, and is forgotten once a worker has run for the longest wait. */
const FIRST_RESTART_SECONDS = 0.25;
const LONGEST_RESTART_SECONDS = 30;

/** `URL` would leave out a scheme's default port. */
function portOf(url: string | undefined): number | undefined {
  return url === undefined ? undefined : Number.parseInt(url.split(":").at(-1)!);
}

export interface PrimaryOptions extends PortOptions {
  folder: string;
  workers: number;
  host: string;
  port: number;
  settings?: object;
  redis?: string;
  log: Log;
}

/**
 * Starts, directs and replaces a server's workers, and runs no room itself. `node:cluster` distributes new connections
 * among the workers, so no byte of a client's stream passes through this process.
 */
export class Primary implements Server {
  unsavedRooms = 0;
  restarts = 0;
  private readonly id = randomBytes(6).toString("hex");
  private readonly workers = new Map<string, WorkerProcess>();
  private lastNumber = 0;
  private files: Game["files"];
  private readonly settings: Game["settings"];
  private certificate: Certificate | undefined;
  private readonly ports: Ports;
  private readonly sessionCounts: SessionCounts;
  private readonly directory = new SharedDirectory();
  /** Reloads and the starts of workers take turns, so that no worker starts with a version that is being replaced. */
  private queue: Promise<unknown> = Promise.resolve();
  private readonly timers = new Set<NodeJS.Timeout>();
  private sharedReload: { askers: Set<WorkerProcess>; result: Promise<ReloadResult> } | undefined;
  private hasStarted = false;
  private closed: Promise<void> | undefined;

  private constructor(private readonly options: PrimaryOptions) {
    this.files = readGameFolder(options.folder, options.log);
    this.certificate = options.tls;
    const settings = overrideSettings(parseSettings(this.files.get(SETTINGS_FILE)), options.settings ?? {});
    this.settings = settings;
    this.ports = new Ports(options, settings, (_, response) => response.destroy(), options.log);
    this.sessionCounts = new SessionCounts(settings.limits, { now: () => performance.now() });
  }

  static async start(options: PrimaryOptions): Promise<Primary> {
    const primary = new Primary(options);
    try {
      await primary.listen();
      await primary.startWorkers();
    } catch (error) {
      await primary.close();
      throw error;
    }
    return primary;
  }

  get url(): string {
    return this.ports.url;
  }

  get port(): number {
    return this.ports.port;
  }

  get tcpUrl(): string | undefined {
    return this.ports.tcpUrl;
  }

  get metricsUrl(): string | undefined {
    return this.ports.metricsUrl;
  }

  get adminUrl(): string | undefined {
    return this.ports.adminUrl;
  }

  running(): WorkerProcess[] {
    return [...this.workers.values()].filter(({ load }) => load !== undefined);
  }

  isReady(): boolean {
    const running = this.running();
    return (
      this.hasStarted &&
      this.closed === undefined &&
      running.length > 0 &&
      running.every(({ load }) => load!.isReady)
    );
  }

  reload(): Promise<ReloadResult> {
    return this.inTurn(() => this.reloadWorkers()).catch((error: Error) => {
      this.options.log("error", `${NOT_TAKEN}: ${error.message}`);
      return { status: "refused", problem: error.message };
    });
  }

  setCertificate(certificate: Certificate): void {
    this.ports.setCertificate(certificate);
    this.certificate = certificate;
    for (const { ipc, started } of this.workers.values())
      void started.then(() => ipc.tell("setCertificate", certificate));
  }

  close(drainSeconds = 0): Promise<void> {
    return (this.closed ??= this.closeWorkers(drainSeconds));
  }

  private async listen(): Promise<void> {
    const { metricsPort, adminPort } = this.options;
    // Listening for a moment finds a port that is taken, and gives port 0 the number that every worker is to use.
    await this.ports.listen();
    if (adminPort !== undefined)
      await this.ports.listenForAdmin(adminPort, (_, response) => response.destroy(), "--admin-port");
    await this.ports.leaveToWorkers();
    if (metricsPort === undefined) return;
    const { serveCombinedMetrics } = await import("./combined-metrics.js");
    await this.ports.listenForMetrics(
      metricsPort,
      withHealth(() => this.isReady(), serveCombinedMetrics(this)),
    );
  }

  /** The first worker starts alone, so that a fault of the game is logged once, and one process migrates the store. */
  private async startWorkers(): Promise<void> {
    this.timers.add(setInterval(() => this.check(), REPORT_MS));
    for (const count of [1, this.options.workers - 1]) {
      const workers = Array.from({ length: count }, () => this.startWorker());
      for (const worker of workers)
        if (!(await worker.started))
          throw new InputError(`A worker could not start (${await worker.ended}).`);
    }
    this.hasStarted = true;
    for (const worker of this.workers.values()) void this.replaceAtEnd(worker, 0);
    if (this.workers.size < this.options.workers)
      throw new InputError("A worker has ended as the others were starting.");
    this.sendRoster();
  }

  private startWorker(): WorkerProcess {
    const worker = new WorkerProcess(`${this.id}-${++this.lastNumber}`);
    const { id, ipc } = worker;
    const { udp, port, tcpUrl, adminUrl, metricsUrl } = this.ports;
    const assignment: Assignment = {
      id,
      serverId: this.id,
      workers: this.options.workers,
      isFirst: this.lastNumber === 1,
      files: this.files,
      settings: this.settings,
      ports: {
        port,
        tcpPort: portOf(tcpUrl),
        adminPort: portOf(adminUrl),
        tls: this.certificate,
      },
      metricsUrl,
    };
    ipc.serve({
      assignment: () => assignment,
      transfer: ([to, transfer], handle) => this.transfer(handle, transfer, [this.workers.get(to), worker]),
      onlyServicesRun: async () => {
        worker.noteRoomsClosed();
        await Promise.all([...this.workers.values()].map(({ hasClosedRooms }) => hasClosedRooms));
      },
      reloadTogether: () => this.reloadTogether(worker),
      reload: () => this.reload(),
      setCertificate: (certificate) => this.setCertificate(certificate),
      close: (drainSeconds) => this.close(drainSeconds),
    });
    const cleanUps = [shareLimits(this.sessionCounts, ipc)];
    if (this.options.redis === undefined) cleanUps.push(this.directory.add(id, ipc));
    if (udp !== undefined) cleanUps.push(shareChannels(udp.answerOffer, ipc));
    this.workers.set(id, worker);
    void worker.started.then(() => this.sendRoster());
    void worker.ended.then(() => this.forget(id, cleanUps));
    return worker;
  }

  private forget(id: string, cleanUps: (() => void)[]): void {
    this.workers.delete(id);
    for (const cleanUp of cleanUps) cleanUp();
    this.sendRoster();
    // With a heartbeat, the others start `main` again if the worker had it.
    if (this.closed === undefined) for (const { ipc } of this.running()) ipc.tell("heartbeat", undefined);
  }

  private async replaceAtEnd(worker: WorkerProcess, lastWait: number): Promise<void> {
    const startedAt = performance.now();
    const how = await worker.ended;
    if (this.closed !== undefined) return;
    const wasHealthy =
      worker.load !== undefined && performance.now() - startedAt > LONGEST_RESTART_SECONDS * 1000;
    const doubled = Math.max(wasHealthy ? 0 : lastWait * 2, FIRST_RESTART_SECONDS);
    const wait = Math.min(doubled, LONGEST_RESTART_SECONDS);
    this.restarts++;
    this.options.log(
      "error",
      `The worker with process id ${worker.pid} has ended (${how}). Another starts in ${wait} s`,
    );
    const timer = setTimeout(() => {
      this.timers.delete(timer);
      void this.inTurn(() => this.startReplacement(wait));
    }, wait * 1000);
    this.timers.add(timer);
  }

  private async startReplacement(wait: number): Promise<void> {
    if (this.closed !== undefined) return;
    const worker = this.startWorker();
    void this.replaceAtEnd(worker, wait);
    if (await worker.started)
      this.options.log("info", `A new worker has started, with process id ${worker.pid}`);
  }

  /**
   * Offers a socket to each of `takers` in turn. If its room's worker has just ended, the socket returns to its sender,
   * which then finds the room again.
   */
  private transfer(
    handle: SocketHandle | undefined,
    transfer: Transfer,
    takers: (WorkerProcess | undefined)[],
  ): void {
    const [taker, ...others] = takers;
    if (handle === undefined || takers.length === 0) return handle?.close();
    if (taker === undefined) return this.transfer(handle, transfer, others);
    taker.ipc.call(
      "adopt",
      transfer,
      (isTaken) => this.transfer(handle, transfer, isTaken ? [] : others),
      handle,
    );
  }

  private check(): void {
    // The server's first start may take any time, as for a migration of the store.
    for (const worker of this.workers.values()) if (this.hasStarted) worker.check();
    this.sendRoster();
  }

  private sendRoster(): void {
    const loads = new Map(this.running().map(({ id, load }) => [id, load!]));
    for (const { ipc } of this.workers.values()) ipc.tell("roster", { loads, isReady: this.isReady() });
  }

  private inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.queue.then(task);
    this.queue = result.catch(() => undefined);
    return result;
  }

  /** A worker that asks again while the reload runs may have been told of a later edit, and starts another. */
  private reloadTogether(asker: WorkerProcess): Promise<ReloadResult> {
    if (this.sharedReload === undefined || this.sharedReload.askers.has(asker)) {
      const shared = (this.sharedReload = { askers: new Set(), result: this.reload() });
      void shared.result.then(() => this.sharedReload === shared && (this.sharedReload = undefined));
    }
    this.sharedReload.askers.add(asker);
    return this.sharedReload.result;
  }

  /** Every worker tries the edit first, so that a room which refuses it keeps the other workers from taking it too. */
  private async reloadWorkers(): Promise<ReloadResult> {
    const { folder, log } = this.options;
    const files = readGameFolder(folder, log, this.files);
    let result: ReloadResult = { status: "unchanged" };
    for (const isTrial of [true, false]) {
      const asked = await Promise.all(this.running().map(({ ipc }) => ipc.ask("reload", { files, isTrial })));
      const answers = asked.filter((answer) => answer !== undefined);
      const [refusal, success] = ["refused", "reloaded"].map((status) =>
        answers.find((answer) => answer.result.status === status),
      );
      // With no worker running, the next one must get the edit, which may be what lets it start.
      if (answers.length === 0 || (!isTrial && success !== undefined)) this.files = files;
      const chosen = refusal ?? success;
      result = chosen?.result ?? result;
      if (refusal !== undefined || !isTrial) for (const line of chosen?.lines ?? []) log(...line);
      if (result.status !== "reloaded") break;
    }
    return result;
  }

  private async closeWorkers(drainSeconds: number): Promise<void> {
    for (const timer of this.timers) clearTimeout(timer);
    const watchdog = setInterval(() => this.check(), REPORT_MS);
    // The roster says that the server is not ready once `closed` is set.
    queueMicrotask(() => this.sendRoster());
    await Promise.all(
      [...this.workers.values()].map(async (worker) => {
        if (!(await worker.started)) return;
        const unsaved = (await worker.ipc.ask("close", drainSeconds)) ?? worker.load!.rooms;
        this.unsavedRooms += unsaved;
        worker.noteRoomsClosed();
        worker.ipc.tell("exit", undefined);
        await worker.ended;
      }),
    );
    clearInterval(watchdog);
    await this.ports.close();
  }
}
