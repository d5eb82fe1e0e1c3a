import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { benchPath } from "../lib/paths.js";
import { freePort, HOST, portOf } from "../lib/ports.js";
import { findProgram } from "../lib/programs.js";
import { TIDEWIRE } from "./project.js";

export interface LogLine {
  level: string;
  msg: string;
  event?: string;
  room?: string;
}

const HEALTH_CHECK_MS = 250;

function spawnUntilExit(command: string, args: string[], env = {}): ChildProcess {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  const kill = (): void => void child.kill("SIGKILL");
  process.on("exit", kill);
  return child.once("exit", () => process.off("exit", kill));
}

/** Signals a process, and resolves with its exit status. */
export async function end(child: ChildProcess, signal: NodeJS.Signals): Promise<number | null> {
  if (child.kill(signal)) await once(child, "close");
  return child.exitCode;
}

/** `source` is relative to `bench`. */
export function copyGame(source: string): string {
  const folder = mkdtempSync(join(tmpdir(), "tidewire-soak-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  cpSync(benchPath(source), folder, { recursive: true, filter: (path) => basename(path) !== ".store" });
  return folder;
}

/** A Redis that keeps nothing across a restart. */
export class Redis {
  url = "";
  private port = 0;
  private child: ChildProcess | undefined;

  async start(): Promise<this> {
    this.port ||= await freePort();
    this.url = `redis://${HOST}:${this.port}`;
    const flags = ["--port", String(this.port), "--bind", HOST, "--save", ""];
    this.child = spawnUntilExit(await findProgram("redis"), flags);
    for await (const line of createInterface(this.child.stdout!)) if (line.includes("Ready to accept")) break;
    this.child.stdout!.resume();
    return this;
  }

  async kill(): Promise<void> {
    await end(this.child!, "SIGKILL");
  }
}

/** One `tidewire serve`, which keeps its port across restarts. */
export class ServerProcess {
  child!: ChildProcess;
  port = 0;
  url = "";
  isReady = false;

  constructor(
    private readonly game: string,
    private readonly env: Record<string, string>,
    private readonly redis: Redis | undefined,
    private readonly onLine: (line: LogLine) => void,
    private readonly flags: string[] = [],
  ) {}

  async start(): Promise<this> {
    this.port ||= await freePort();
    this.url = `ws://${HOST}:${this.port}/`;
    const flags = ["--port", String(this.port), "--udp-port", "off", "--trust-proxy", ...this.flags];
    if (this.redis !== undefined)
      flags.push("--redis", this.redis.url, "--public-url", this.url, "--drain-seconds", "1");
    this.child = spawnUntilExit(process.execPath, [TIDEWIRE, "serve", this.game, ...flags], this.env);
    for (const stream of [this.child.stdout!, this.child.stderr!]) {
      createInterface(stream).on("line", (line) =>
        this.onLine(line.startsWith("{") ? (JSON.parse(line) as LogLine) : { level: "error", msg: line }),
      );
    }
    while (!(await this.checkHealth())) {
      if (this.child.exitCode !== null)
        throw new Error(`A server ended with status ${this.child.exitCode} as it started`);
      await sleep(HEALTH_CHECK_MS);
    }
    return this;
  }

  async checkHealth(): Promise<boolean> {
    const signal = AbortSignal.timeout(2 * HEALTH_CHECK_MS);
    const response = await fetch(`http://${HOST}:${this.port}/readyz`, { signal, method: "HEAD" }).catch(
      () => undefined,
    );
    return (this.isReady = response?.ok === true);
  }
}

/** Relays each connection to a process that is ready, or to any if none is. Resolves with the proxy's address. */
export async function startProxy(servers: ServerProcess[]): Promise<string> {
  setInterval(() => servers.forEach((server) => void server.checkHealth()), HEALTH_CHECK_MS).unref();
  function relay(near: Socket): void {
    const ready = servers.filter(({ isReady }) => isReady);
    const choices = ready.length > 0 ? ready : servers;
    const far = connect({
      host: HOST,
      port: choices.at(Math.random() * choices.length)!.port,
      noDelay: true,
    });
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  }
  return `ws://${HOST}:${await portOf(createServer({ noDelay: true }, relay).listen(0, HOST))}/`;
}
