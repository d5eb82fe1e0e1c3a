import { readFileSync } from "node:fs";
import { createClient } from "@redis/client";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import { builtFile } from "../../vm/node.js";
import { clientOptions, TIMEOUT_IN_LEASES } from "./redis-connection.js";
import {
  type Answer,
  type Caller,
  EPOCHS_PER_MS,
  type Operations,
  type Request,
  type DirectoryStore,
  UNOWNED_MS,
} from "./store.js";

/** The keys, in the order that directory.lua takes them. Processes of older versions use the same names, so none can be renamed. */
const KEYS =
  "meta processes leases rooms options bequests vacant listed unowned owned holds held users evictions ended"
    .split(" ")
    .map((name) => `tidewire:${name}`);

/** A script that fails on a replica, and for a user who may not do what the directory does. */
const PROBE = 'redis.call("INFO", "server") redis.call("HDEL", KEYS[1], "") return redis.call("TIME")[1]';

interface Connection {
  readonly client: Pick<ReturnType<typeof createClient>, "sendCommand" | "destroy" | "isOpen">;
  /** The script's hash, once it is loaded. */
  readonly ready: Promise<string>;
  /** When Redis last answered, or when a request was sent on an idle connection. */
  lastActivityAt: number;
  waiting: number;
}

/** Redis's JSON encoder writes an empty list as an empty object. */
function reviveLists(key: string, value: unknown): unknown {
  const isList = ["evictions", "rooms", "users", "listings", "processes"].includes(key);
  return isList && !Array.isArray(value) ? [] : value;
}

/** A store in Redis or Valkey. It never repeats a request: the directory knows what is safe after a failure. */
export class RedisStore implements DirectoryStore {
  private readonly watchdog: NodeJS.Timeout;
  private connection: Connection | undefined;
  private lastProblem = "";
  private log: Log | undefined;

  private constructor(
    private readonly url: string,
    readonly leaseSeconds: number,
    private readonly script: string,
  ) {
    const timeoutMs = leaseSeconds * TIMEOUT_IN_LEASES * 1000;
    // The check follows the event loop's I/O: if this process has stalled, an answer may be waiting to be read.
    this.watchdog = setInterval(
      () => setImmediate(() => this.checkSilence(timeoutMs)),
      timeoutMs / 4,
    ).unref();
  }

  /** Rejects if Redis cannot be used now. */
  static async connect(
    url: string,
    leaseSeconds: number,
    log: Log,
    script = readFileSync(builtFile("directory.lua"), "utf8"),
  ): Promise<RedisStore> {
    if (!/^rediss?:\/\/[^/]/.test(url) || !URL.canParse(url))
      throw new InputError(
        "The address of Redis looks like redis://:password@host:6379/0, or rediss:// for TLS.",
      );
    const store = new RedisStore(url, leaseSeconds, script);
    try {
      const connection = store.open();
      await connection.ready;
      await store.watch(connection, connection.client.sendCommand(["EVAL", PROBE, "1", KEYS[0]]));
    } catch {
      store.close();
      throw new InputError(
        `Cannot use Redis at ${new URL(url).host}: ${store.lastProblem}. It must be a primary, and let this user run scripts, INFO, TIME and writes to tidewire:*.`,
      );
    }
    store.log = log;
    return store;
  }

  execute<Name extends keyof Operations>(
    name: Name,
    caller: Caller,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
  ): void {
    // A new connection must begin with a heartbeat, which finds out whether Redis has restarted with old data.
    if (this.connection === undefined && name !== "heartbeat") return done(undefined);
    const connection = this.connection ?? this.open();
    const rules = {
      leaseMs: Math.ceil(this.leaseSeconds * 1000),
      unownedMs: UNOWNED_MS,
      epochsPerMs: EPOCHS_PER_MS,
    };
    const call = JSON.stringify({ name, id: caller.id, term: caller.term, request, ...rules });
    const reply = connection.ready.then((hash) =>
      connection.client.sendCommand<string>(["EVALSHA", hash, String(KEYS.length), ...KEYS, call]),
    );
    void (async () => {
      const text = await this.watch(connection, reply).catch(() => undefined);
      if (text !== undefined) this.lastProblem = "";
      const { answer, listings } = JSON.parse(text ?? "{}", reviveLists) as Record<string, Answer<Name>>;
      done(listings ?? answer);
    })();
  }

  close(): void {
    clearInterval(this.watchdog);
    this.log = undefined;
    if (this.connection !== undefined) this.drop(this.connection, "closed");
  }

  private open(): Connection {
    const client = createClient(clientOptions(this.url));
    const loaded = client.connect().then(() => client.sendCommand<string>(["SCRIPT", "LOAD", this.script]));
    const connection: Connection = { client, ready: loaded, lastActivityAt: 0, waiting: 0 };
    client.on("error", (error: Error) => this.drop(connection, error.message || String(error)));
    this.connection = connection;
    this.watch(connection, loaded).catch(() => undefined);
    return connection;
  }

  private async watch(connection: Connection, reply: Promise<string>): Promise<string> {
    if (connection.waiting++ === 0) connection.lastActivityAt = performance.now();
    try {
      return await reply;
    } catch (error) {
      this.drop(connection, (error as Error).message);
      throw error;
    } finally {
      connection.waiting--;
      connection.lastActivityAt = performance.now();
    }
  }

  private checkSilence(timeoutMs: number): void {
    const { connection } = this;
    if (
      connection !== undefined &&
      connection.waiting > 0 &&
      performance.now() - connection.lastActivityAt > timeoutMs
    )
      this.drop(connection, `no answer for ${timeoutMs / 1000} s`);
  }

  /** Closes a connection, which fails every request that waits on it. */
  private drop(connection: Connection, problem: string): void {
    if (this.connection !== connection) return;
    this.connection = undefined;
    if (problem !== this.lastProblem) this.log?.("warn", `Redis: ${problem}`);
    this.lastProblem = problem;
    if (connection.client.isOpen) connection.client.destroy();
  }
}
