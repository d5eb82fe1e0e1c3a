import type { Scheduler } from "../../core/time/scheduler.js";

/**
 * A VM keeps the `Date.now` that it finds as it is made. So those that `create` makes have virtual time
 * in `os.time`, and in the seed of Lua's hashes, on which the order of `pairs` depends.
 */
export function withVirtualDate<Result>(scheduler: Scheduler, create: () => Result): Result {
  const realNow = Date.now;
  Date.now = () => Math.floor(scheduler.origin + scheduler.now());
  try {
    return create();
  } finally {
    Date.now = realNow;
  }
}
