import { type ChildProcess, fork } from "node:child_process";
import { ALIVE_EVERY_MS, type Command, type Report } from "./webrtc-messages.js";

/** The same from `src/` and from `dist/`. */
const PROGRAM = new URL("../../dist/transport/webrtc-main.js", import.meta.url);

/** About half a second's work for the process. Past it, datagrams are dropped. */
const MOST_WAITING_COMMANDS = 10_000;
/** Counted in checks and not in seconds, so that a server that has stalled itself does not blame the process. */
const MOST_SILENT_CHECKS = 5;
const MOST_SILENT_CHECKS_AT_START = 30;
const BASE_BYTES = 256 * 2 ** 20;
const BYTES_PER_PEER = 2 ** 20;

export interface ProcessListener {
  onReport(report: Report): void;
  /** Called once, unless `stop` was called first. */
  ended(reason: string): void;
}

/**
 * WebRTC is a large native stack that reads packets from anyone, so it runs in a process of its own. If that crashes,
 * stalls or takes too much memory, it is ended and the game goes on. Encryption and handshakes also leave the game's thread.
 */
export class WebRtcProcess {
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;
  private readonly watchdog: NodeJS.Timeout;
  private isRunning = true;
  private checksLeft = MOST_SILENT_CHECKS_AT_START;
  private batch: Command[] = [];
  private waitingCommands = 0;
  private peers = 0;
  /** The memory limit goes by the peak number of peers, since freed memory seldom goes back to the system. */
  private mostPeers = 0;

  constructor(
    host: string,
    port: number,
    private readonly listener: ProcessListener,
  ) {
    this.child = fork(PROGRAM, [host, String(port)], {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.watchdog = setInterval(() => this.check(), ALIVE_EVERY_MS);
    this.exited = new Promise((resolve) => this.child.on("exit", resolve).on("error", resolve));
    this.child
      .on("message", (report: Report) => this.onReport(report))
      .on("error", (error) => this.end(error.message))
      .on("exit", (status, signal) => this.end(`its process ended with ${signal ?? status}`));
  }

  /** One turn's commands share a write. */
  command(...command: Command): void {
    if (command[0] === "open") this.mostPeers = Math.max(this.mostPeers, ++this.peers);
    else if (command[0] === "close") this.peers--;
    else if (this.waitingCommands >= MOST_WAITING_COMMANDS) return;
    this.waitingCommands++;
    if (this.batch.push(command) === 1) queueMicrotask(() => this.flush());
  }

  /** Resolves when the UDP port is free. */
  async stop(): Promise<void> {
    this.isRunning = false;
    clearInterval(this.watchdog);
    this.child.kill("SIGKILL");
    await this.exited;
  }

  private flush(): void {
    const { length } = this.batch;
    if (this.isRunning) this.child.send(this.batch, () => (this.waitingCommands -= length));
    this.batch = [];
  }

  private onReport(report: Report): void {
    if (!this.isRunning) return;
    this.checksLeft = MOST_SILENT_CHECKS;
    if (report[0] === "unable") this.end(report[1]);
    else if (report[0] !== "alive") this.listener.onReport(report);
    else if (report[1] > BASE_BYTES + BYTES_PER_PEER * this.mostPeers)
      this.end("its process took too much memory");
  }

  private check(): void {
    if (--this.checksLeft < 0) this.end("its process stopped answering");
  }

  end(reason: string): void {
    if (!this.isRunning) return;
    void this.stop();
    this.listener.ended(reason);
  }
}
