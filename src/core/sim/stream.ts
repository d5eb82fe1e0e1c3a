import { Queue } from "../collections.js";
import type { Task, Timer } from "../time/scheduler.js";
import type { Path } from "./path.js";

const PACKET_BYTES = 1400;
/** This is the least retransmission timeout of Linux's TCP. */
const LEAST_RETRANSMISSION_MS = 200;
const MOST_RETRANSMISSIONS = 8;

interface Segment {
  readonly arrival: number;
  readonly deliver: Task;
}

/** A reliable, ordered stream over a path: a packet that is lost or late holds up all those behind it. */
export class Stream {
  /** The bytes that have not left yet. */
  unsent = 0;
  private segments = new Queue<Segment>();
  private timer: Timer | undefined = undefined;

  constructor(private readonly path: Path) {}

  /** Runs `deliver` when this many bytes, and all before them, have arrived. */
  transmit(size: number, deliver: Task): void {
    const { path } = this;
    const { scheduler } = path.conditions;
    let arrival = this.sendPacket(Math.min(size, PACKET_BYTES));
    for (let left = size - PACKET_BYTES; left > 0; left -= PACKET_BYTES) {
      arrival = Math.max(arrival, this.sendPacket(Math.min(left, PACKET_BYTES)));
    }
    if (path.busyUntil > scheduler.now()) {
      this.unsent += size;
      scheduler.at(path.busyUntil, () => {
        this.unsent -= size;
      });
    }
    this.segments.push({ arrival, deliver });
    if (this.timer === undefined) this.awaitNext();
  }

  /** Drops what has not arrived. */
  clear(): void {
    this.path.conditions.scheduler.cancel(this.timer);
    this.path.busyUntil = -Infinity;
    this.timer = undefined;
    this.segments = new Queue();
  }

  private sendPacket(size: number): number {
    const { path } = this;
    let departure = path.depart(size);
    let timeout = Math.max(LEAST_RETRANSMISSION_MS, 2000 * path.conditions.profile.delay);
    for (let tries = 0; tries < MOST_RETRANSMISSIONS && path.isLost(); tries++) {
      departure += timeout * path.random.uniform(1, 2);
      timeout *= 2;
    }
    return path.arrival(departure);
  }

  private awaitNext(): void {
    const segment = this.segments.shift();
    this.timer = undefined;
    if (segment !== undefined) this.deliverAt(segment.arrival, segment.deliver);
  }

  private deliverAt(time: number, deliver: Task): void {
    const { conditions } = this.path;
    this.timer = conditions.scheduler.at(time, () => {
      const now = conditions.scheduler.now();
      const upAt = conditions.nextUpTime(now);
      if (upAt > now) return this.deliverAt(upAt, deliver);
      this.awaitNext();
      deliver();
    });
  }
}
