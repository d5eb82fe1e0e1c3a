import type { DialOptions } from "../core/link/client-link.js";
import { FOLLOWS_DEV, type Hello } from "../core/link/frames.js";
import type { Log } from "../core/log.js";
import { startTicker } from "../core/time/ticker.js";
import type { Host } from "../api/host/index.js";
import { ClientScript, Exit } from "./client-script.js";
import type { ClientUpdates } from "./client-updates.js";
import { exposeNoOpHost } from "../script/host/no-op.js";
import type { Script, ScriptOptions } from "../script/script.js";
import { loadPrediction } from "../services/prediction/portable/built-in.js";
import type { CredentialStore } from "../services/accounts/portable/client-account.js";

export interface Failure {
  status: number;
  reason: string;
}

/** Is told what happens to bots, for a summary. Times are in milliseconds. */
export interface BotWatcher {
  onStart(bot: Bot): void;
  onJoin(time: number): void;
  onAway(): void;
  onSend(): void;
  onReply(code: number, time: number): void;
  onPush(): void;
  onEnd(bot: Bot): void;
}

export interface BotOptions extends Omit<ScriptOptions, "onHalt"> {
  /** Scripts see the names that this host exposes, but none of its code runs. */
  host?: Host;
  /** With this the bot runs as an installed game, and takes no edits from `dev`. */
  updates?: ClientUpdates;
  dialOptions: DialOptions<Uint8Array>;
  hello: Pick<Hello, "room" | "kind" | "token">;
  credentials?: CredentialStore;
  /** What the bot's script reads as `Client.Bot`. */
  number?: number;
  watcher?: BotWatcher;
  /** Gets the bot's script before any of the game's code has run. */
  onScript?: (script: Script, number: number) => void;
  onEnd: () => void;
}

/** A page tries to rejoin for ever, but a command has to end. */
const REJOIN_SECONDS = 60;

/** A client without a window. It ends by `os.exit`, or when it is in no room and nothing can bring it into one. */
export class Bot {
  state: "out" | "in" | "away" = "out";
  /** Set when the bot has failed. */
  failure: Failure | undefined;
  private readonly client: ClientScript;
  private readonly stopTicking: () => void;
  private hasEnded = false;
  private firstError: string | undefined;
  /** Why the bot is in no room, unless it has left by itself. */
  private disconnectReason: string | undefined;
  private joiningSince: number | undefined;
  private isWaitingForFirstJoin = false;
  private isDisconnectedForGood = false;

  constructor(private readonly options: BotOptions) {
    const { output, scheduler, settings, host, number, watcher } = options;
    const log: Log = (level, text) => {
      if (level === "error") this.firstError ??= text;
      output.log(level, text);
    };
    const client = (this.client = new ClientScript({
      ...options,
      rejoinSeconds: REJOIN_SECONDS,
      output: { ...output, log },
      hello: { ...options.hello, follows: options.updates === undefined ? FOLLOWS_DEV : "" },
      isHeadless: true,
      loadPrediction,
      number,
      onReload: (problem) => problem !== undefined && log("error", `The edit was not taken: ${problem}`),
      onJoined: () => {
        this.state = "in";
        this.disconnectReason = undefined;
        this.isWaitingForFirstJoin = false;
        watcher?.onJoin(scheduler.now() - this.joiningSince!);
      },
      onAway: (isAway) => {
        this.state = isAway ? "away" : "in";
        if (isAway) watcher?.onAway();
      },
      onEnded: (reason, hadJoined, willRejoin) => {
        this.state = "out";
        this.isWaitingForFirstJoin = false;
        this.disconnectReason =
          reason === "left" ? undefined : `${hadJoined ? "Disconnected" : "Could not join"}: ${reason}`;
        if (this.disconnectReason !== undefined) log("warn", this.disconnectReason);
        this.isDisconnectedForGood =
          this.disconnectReason !== undefined && !willRejoin && !client.handlesJoins();
      },
      onHalt: (halt) => {
        if (!(halt instanceof Exit)) log("error", halt.message);
        const status = halt instanceof Exit ? halt.status : 1;
        // A bot that is ending already can still call `os.exit`, in its `OnStop`.
        if (status !== 0) this.failure ??= { status, reason: halt.message };
        this.stop("done");
      },
    }));
    if (host !== undefined) exposeNoOpHost(client.script, host, settings.tickRate, log);
    options.onScript?.(client.script, number ?? 1);
    this.watchTraffic();
    this.stopTicking = startTicker(scheduler, settings.tickRate, (seconds) => {
      if (client.script.isPaused) return;
      if (this.isDisconnectedForGood || client.isIdle()) this.finish();
      else client.script.update(seconds);
    });
  }

  /** Throws if the entry script fails. */
  start(entry: string): void {
    this.options.watcher?.onStart(this);
    this.client.start(entry);
  }

  /** Ends the bot. It has failed if it has logged an error, or if it is not connected and has not left by itself. */
  finish(): void {
    this.fail(this.firstError ?? this.disconnectReason ?? this.connectionProblem());
  }

  fail(reason: string | undefined): void {
    if (reason !== undefined) this.failure ??= { status: 1, reason };
    this.stop("done");
  }

  stop(reason: string): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.stopTicking();
    // The requests that this stop cuts short must not count as errors.
    this.client.manager.watcher = undefined;
    this.client.stop(reason);
    this.options.watcher?.onEnd(this);
    this.options.onEnd();
  }

  private connectionProblem(): string | undefined {
    if (this.state === "away") return "Its link was down at the end";
    return this.isWaitingForFirstJoin ? "It had not joined by the end" : undefined;
  }

  private watchTraffic(): void {
    const { watcher } = this.options;
    const { now } = this.options.scheduler;
    const sentAt = new Map<number, number>();
    this.client.manager.watcher = {
      onJoining: () => {
        if (this.joiningSince === undefined) this.isWaitingForFirstJoin = true;
        this.joiningSince = now();
      },
      onSend(callback) {
        watcher?.onSend();
        if (callback !== undefined) sentAt.set(callback, now());
      },
      onReply(callback, code) {
        watcher?.onReply(code, now() - sentAt.get(callback)!);
        sentAt.delete(callback);
      },
      onPush: () => watcher?.onPush(),
    };
  }
}
