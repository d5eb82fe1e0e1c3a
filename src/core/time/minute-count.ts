const MINUTE_MS = 60_000;

/** Counts what has happened in the present minute. */
export class MinuteCount {
  private count = 0;
  private endsAt = -Infinity;

  add(now: number): number {
    if (now >= this.endsAt) {
      this.count = 0;
      this.endsAt = now + MINUTE_MS;
    }
    return ++this.count;
  }
}
