import { byteTools } from "../core/js/bytes.js";
import { InputError } from "../core/js/input-error.js";
import type { OpenChannel } from "../core/link/channel.js";
import { LinkContext } from "../core/link/context.js";
import type { Dial } from "../core/link/socket.js";
import type { Log } from "../core/log.js";
import type { Timer } from "../core/time/scheduler.js";
import type { ClientUpdates } from "./client-updates.js";
import { Bot, type BotOptions } from "./bot.js";
import { shareUpdates } from "./shared-updates.js";

export interface BotsOptions extends Omit<BotOptions, "dialOptions" | "number" | "onEnd"> {
  /** The module that each bot runs. */
  entry: string;
  count: number;
  dial: Dial<Uint8Array>;
  openChannel?: OpenChannel<Uint8Array>;
  /** The options that differ from bot to bot. `index` counts from 0. */
  own?: (index: number) => Partial<Pick<BotOptions, "number" | "hello" | "credentials">> & { log?: Log };
  /** The bots start evenly over this many seconds. */
  ramp?: number;
  /** Called when the last bot has started. It returns the scheduler's time at which the remaining bots are ended. */
  endsAt?: () => number;
  /** Called once, when every bot has ended: with the status of the first that failed, or 0. */
  onDone: (status: number) => void;
}

/** Starting a bot takes some milliseconds, and the running bots must get their messages meanwhile. */
const STARTING_MS_PER_TURN = 10;

/** Many bots in one process. One that fails does not stop the others. */
export class Bots {
  private readonly running = new Set<Bot>();
  private readonly links: LinkContext<Uint8Array>;
  private readonly newUpdates: (() => ClientUpdates) | undefined;
  private readonly startedAt: number;
  private started = 0;
  private status = 0;
  private isDone = false;
  /** Starts the next bot, or after the last one ends the run. */
  private timer: Timer | undefined;

  /** Throws if the first bot's entry script fails. */
  constructor(private readonly options: BotsOptions) {
    this.links = new LinkContext(options.scheduler, byteTools);
    this.newUpdates = options.updates && shareUpdates(options.updates);
    this.startedAt = options.scheduler.now();
    this.startNext();
    this.planNext();
  }

  stop(reason: string, status: number): void {
    if (this.isDone) return;
    this.isDone = true;
    this.options.scheduler.cancel(this.timer);
    for (const bot of this.running) bot.stop(reason);
    this.options.onDone(status);
  }

  private dueAt(): number {
    const { ramp = 0, count } = this.options;
    return this.startedAt + (ramp * 1000 * this.started) / (count - 1);
  }

  private planNext(): void {
    const { scheduler, count, endsAt } = this.options;
    if (this.isDone) return;
    if (this.started < count) this.timer = scheduler.at(this.dueAt(), () => this.startDue());
    else if (endsAt !== undefined)
      this.timer = scheduler.at(endsAt(), () => this.running.forEach((bot) => bot.finish()));
  }

  private startDue(): void {
    const { scheduler, count } = this.options;
    const turnEndsAt = scheduler.now() + STARTING_MS_PER_TURN;
    do this.startNext();
    while (this.started < count && this.dueAt() <= scheduler.now() && scheduler.now() < turnEndsAt);
    this.planNext();
  }

  private startNext(): void {
    const { options } = this;
    const index = this.started++;
    const { log = options.output.log, ...own } = options.own?.(index) ?? {};
    const bot: Bot = new Bot({
      ...options,
      ...own,
      output: { ...options.output, log },
      dialOptions: { ...options, context: this.links, connectTimeout: options.settings.connectTimeout },
      updates: this.newUpdates?.(),
      onEnd: () => this.onEnd(bot),
    });
    this.running.add(bot);
    try {
      bot.start(options.entry);
    } catch (error) {
      // If the first bot cannot start, the script is broken, and the others would only repeat the error.
      if (index === 0 || !(error instanceof InputError)) {
        this.isDone = true;
        this.running.forEach((other) => other.stop("done"));
        throw error;
      }
      log("error", error.message);
      bot.fail(error.message);
    }
  }

  private onEnd(bot: Bot): void {
    this.running.delete(bot);
    this.status ||= bot.failure?.status ?? 0;
    if (this.running.size === 0 && this.started === this.options.count) this.stop("done", this.status);
  }
}
