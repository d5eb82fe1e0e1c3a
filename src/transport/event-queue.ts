/**
 * Delivers the events of a browser's sockets one at a time, in order. Firefox goes on firing them during a synchronous
 * request, such as that of `Assets.Read`, so one can arrive in the middle of another, or of any call into Lua.
 */
export class EventQueue {
  private readonly waiting: (() => void)[] = [];
  private isDelivering = false;
  private isRetryPending = false;

  /** `isBusy` tells whether code that must not be interrupted is running. */
  constructor(private readonly isBusy: () => boolean) {}

  /** Returns a function that calls `listener` as soon as nothing else is running. */
  wrap<Args extends unknown[]>(listener: (...args: Args) => void): (...args: Args) => void {
    return (...args) => {
      this.waiting.push(() => listener(...args));
      this.deliver();
    };
  }

  private deliver(): void {
    if (this.isDelivering) return;
    this.isDelivering = true;
    try {
      while (this.waiting.length > 0 && !this.isBusy()) this.waiting.shift()!();
    } finally {
      this.isDelivering = false;
      if (this.waiting.length > 0 && !this.isRetryPending) this.retryLater();
    }
  }

  private retryLater(): void {
    this.isRetryPending = true;
    setTimeout(() => {
      this.isRetryPending = false;
      this.deliver();
    });
  }
}
