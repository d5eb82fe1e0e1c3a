import { createHistogram } from "node:perf_hooks";
import type { Bot, BotWatcher } from "../../client/bot.js";
import type { Schema } from "../../core/codec/schema.js";
import { nameOfCode } from "../../core/js/code-names.js";
import { NetError, SUCCESS } from "../../core/rpc/net-error.js";
import { TextCounts } from "./text-counts.js";

/** The client gives these error codes itself, so the times of such replies say nothing about the server. */
const UNANSWERED: number[] = [NetError.E_DISCONNECTED, NetError.E_QUEUE_FULL, NetError.E_TOO_LARGE];

/** Times in milliseconds, to three digits, in memory that does not grow with their number. */
export class Durations {
  private readonly microseconds = createHistogram();

  get count(): number {
    return this.microseconds.count;
  }

  add(time: number): void {
    this.microseconds.record(Math.max(Math.round(time * 1000), 1));
  }

  percentile(percent: number): number {
    return this.microseconds.percentile(percent) / 1000;
  }

  reset(): void {
    this.microseconds.reset();
  }
}

/** What all the bots of a run have done. */
export class Stats implements BotWatcher {
  readonly running = new Set<Bot>();
  readonly counts = { sent: 0, replies: 0, pushes: 0, started: 0, outages: 0 };
  readonly latency = new Durations();
  /** The summary resets this each time that it reads it. */
  readonly recentLatency = new Durations();
  readonly joins = new Durations();
  /** By code. */
  readonly errors = new TextCounts();
  /** By reason. */
  failures = new TextCounts();
  private gameCodes: Schema["errors"] = [];

  /** An installed game may start more than once. The traffic of every start counts, and only the bots of the last. */
  restart(gameCodes: Schema["errors"]): void {
    this.gameCodes = gameCodes;
    this.running.clear();
    this.counts.started = 0;
    this.failures = new TextCounts();
  }

  onStart(bot: Bot): void {
    this.running.add(bot);
    this.counts.started++;
  }

  onJoin(time: number): void {
    this.joins.add(time);
  }

  onAway(): void {
    this.counts.outages++;
  }

  onSend(): void {
    this.counts.sent++;
  }

  onReply(code: number, time: number): void {
    if (code !== SUCCESS) this.errors.add(nameOfCode(code, this.gameCodes) ?? `code ${code}`);
    if (UNANSWERED.includes(code)) return;
    this.counts.replies++;
    this.latency.add(time);
    this.recentLatency.add(time);
  }

  onPush(): void {
    this.counts.pushes++;
  }

  onEnd(bot: Bot): void {
    this.running.delete(bot);
    if (bot.failure !== undefined) this.failures.add(bot.failure.reason.split("\n")[0]);
  }
}
