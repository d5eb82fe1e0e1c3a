import { type RunningLua, type SampledFunction, sampleStack } from "./stack-sample.js";

/** Each sample stands for at least this much time. */
const SAMPLE_MS = 1;

/**
 * Samples one VM's stack. Nothing can stop WebAssembly from outside, so Lua's time is sampled where its fuel runs out,
 * and the host's time where a host function returns. The two are counted apart, or a loop that calls the host would
 * give all of its time to whichever comes more often.
 */
export class Sampler {
  /** All the time in this VM so far. */
  totalMs = 0;
  private readAt = 0;
  private luaMs = 0;
  private hostMs = 0;
  private isInHost = false;
  /** For each entry into Lua that has not ended, whether a host function has made it. */
  private readonly entries: boolean[] = [];

  constructor(
    private readonly lua: RunningLua,
    private readonly onSample: (stack: SampledFunction[], ms: number) => void,
  ) {}

  enterLua(): void {
    this.count();
    this.entries.push(this.isInHost);
    this.isInHost = false;
  }

  leaveLua(): void {
    this.count();
    this.isInHost = this.entries.pop() === true;
  }

  enterHost(): void {
    this.count();
    this.isInHost = true;
  }

  leaveHost(): void {
    if (!this.isInHost) return;
    this.count();
    this.isInHost = false;
    const ms = this.hostMs;
    if (ms < SAMPLE_MS) return;
    this.hostMs = 0;
    this.sample(ms);
  }

  onFuelSpent(): void {
    if (this.isInHost || this.entries.length === 0) return;
    this.count();
    const ms = this.luaMs;
    if (ms < SAMPLE_MS) return;
    this.luaMs = 0;
    this.sample(ms);
  }

  private sample(ms: number): void {
    this.onSample(sampleStack(this.lua), ms);
    this.readAt = performance.now();
  }

  private count(): void {
    const now = performance.now();
    const ms = this.entries.length === 0 ? 0 : now - this.readAt;
    this.readAt = now;
    this.totalMs += ms;
    if (this.isInHost) this.hostMs += ms;
    else this.luaMs += ms;
  }
}
