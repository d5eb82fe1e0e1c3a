import cluster from "node:cluster";
import type { Load, ToWorker } from "./calls.js";
import { Ipc } from "./ipc.js";
import { IS_WORKER } from "./role.js";

/** Counted in the primary's checks and not in seconds, so that a primary which has stalled itself blames no worker. */
const SILENT_CHECKS_UNTIL_AVOIDED = 4;
const SILENT_CHECKS_UNTIL_KILLED = 120;

/** A worker, as its primary sees it. It runs the primary's own program again, with the same arguments. */
export class WorkerProcess {
  readonly ipc: ToWorker;
  readonly pid: number | undefined;
  /** Undefined until the worker has started. */
  load: Load | undefined;
  /** Resolves with true once the worker has started, and with false if it ends first. */
  readonly started: Promise<boolean>;
  /** Resolves with how the process has ended. */
  readonly ended: Promise<string>;
  /** In a stop, resolves when the worker has no rooms but services. */
  readonly hasClosedRooms: Promise<void>;
  noteRoomsClosed!: () => void;
  private silentChecks = 0;
  private hasStalled = false;
  private readonly kill: () => void;

  constructor(readonly id: string) {
    cluster.schedulingPolicy = cluster.SCHED_RR;
    cluster.setupPrimary({ serialization: "advanced", windowsHide: true });
    const worker = cluster.fork({ [IS_WORKER]: "1" });
    this.pid = worker.process.pid;
    this.ipc = new Ipc(worker.process);
    this.kill = () => void worker.process.kill("SIGKILL");
    this.ended = new Promise<string>((resolve) => {
      worker.on("exit", (status, signal: string | null) =>
        resolve(this.hasStalled ? "it had stopped answering" : (signal ?? `exit status ${status}`)),
      );
      // With a process, an error is a write that has failed, and the exit follows.
      worker.on("error", (error) => this.pid === undefined && resolve(error.message));
    }).finally(() => this.ipc.close());
    this.hasClosedRooms = new Promise((resolve) => (this.noteRoomsClosed = resolve));
    void this.ended.then(this.noteRoomsClosed);
    this.started = new Promise((resolve) => {
      void this.ended.then(() => resolve(false));
      this.ipc.serve({
        report: (load) => {
          this.load = load;
          this.silentChecks = 0;
          resolve(true);
        },
      });
    });
  }

  /** A worker that is silent gets no new rooms, and in the end is killed. */
  check(): void {
    if (++this.silentChecks >= SILENT_CHECKS_UNTIL_AVOIDED && this.load !== undefined)
      this.load.takesRooms = false;
    if (this.silentChecks !== SILENT_CHECKS_UNTIL_KILLED) return;
    this.hasStalled = true;
    this.kill();
  }
}
