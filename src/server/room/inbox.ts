import { Queue } from "../../core/collections.js";
import { logThrown } from "../../core/js/typed.js";
import type { Log } from "../../core/log.js";
import { type FairQueue, Share } from "../../core/time/fair-queue.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import { sizeOf } from "../cluster/bus-outbox.js";
import type { Subject } from "../cluster/bus.js";
import type { DebuggerStops } from "../debugger-stops.js";

/** gone: the room has closed before the request's turn came. lost: it has closed without answering. */
export type InboxOutcome<Answer> =
  | { failure?: undefined; answer: Answer }
  | { failure: "gone" | "full" | "unhandled" | "lost" | "timeout" };

/** Only the first `reply` counts. A function that the handler returns is called if the request times out unanswered. */
export type RequestHandler<Message, Answer> = (
  message: Message,
  reply: (answer: Answer) => void,
) => (() => void) | void;

interface InboxRoom {
  readonly state: string;
  readonly log: Log;
  flushMessages(): void;
}

interface Item {
  readonly bytes: number;
  readonly run: () => void;
  readonly onDropped: (() => void) | undefined;
}

interface Unanswered {
  readonly done: (outcome: InboxOutcome<unknown>) => void;
  timer: Timer | undefined;
}

const MOST_WAITING = 10_000;
const MOST_WAITING_BYTES = 16 * 1024 * 1024;
const MOST_UNANSWERED = 10_000;
/** A room handles this many items before the next room has its turn. */
const ITEMS_IN_A_ROW = 16;

/** Takes turns among a process's inboxes. They have one share of its time, so a topic to thousands of rooms delays no tick. */
export class Dispatcher {
  readonly scheduler: Scheduler;
  readonly stops: DebuggerStops;
  private readonly share: Share;
  private readonly ready = new Queue<Inbox>();
  private isPlanned = false;

  constructor({
    scheduler,
    fairQueue,
    stops,
  }: {
    scheduler: Scheduler;
    fairQueue: FairQueue;
    stops: DebuggerStops;
  }) {
    this.scheduler = scheduler;
    this.stops = stops;
    this.share = new Share(fairQueue);
  }

  add(inbox: Inbox): void {
    this.ready.push(inbox);
    if (this.isPlanned) return;
    this.isPlanned = true;
    this.scheduler.soon(this.takeTurn);
  }

  private readonly takeTurn = (): void => {
    const { share, ready } = this;
    share.start();
    while (ready.size > 0) {
      if (share.isSpent()) return share.defer(this.takeTurn);
      ready.shift()!.takeTurn(share);
    }
    this.isPlanned = false;
  };
}

/**
 * What other rooms and the server have for one room. It waits here, in order, until the room has loaded and has its
 * turn. An inbox is outside the room's boundary, so what it runs must reach the room as an event.
 */
export class Inbox {
  private readonly handlers = new Map<string, RequestHandler<never, unknown>>();
  private readonly waiting = new Queue<Item>();
  private waitingBytes = 0;
  private readonly unanswered = new Set<Unanswered>();
  private isReady = false;

  constructor(
    private readonly room: InboxRoom,
    private readonly dispatcher: Dispatcher,
  ) {}

  /** Answers what `server.router.request` sends to this room under the subject. */
  handle<Message, Answer>(subject: Subject<Message, Answer>, handler: RequestHandler<Message, Answer>): void {
    this.handlers.set(subject, handler);
  }

  hasSpace(): boolean {
    return this.waiting.size < MOST_WAITING && this.waitingBytes < MOST_WAITING_BYTES;
  }

  /** Queues a task, even without space. `onDropped` is called in its place if the room closes first. */
  post(run: () => void, bytes = 0, onDropped?: () => void): void {
    this.waiting.push({ bytes, run, onDropped });
    this.waitingBytes += bytes;
    this.wake();
  }

  /** `done` is called exactly once. A request that has waited until its deadline never starts. */
  request(subject: string, message: unknown, seconds: number, done: Unanswered["done"]): void {
    if (!this.hasSpace()) return done({ failure: "full" });
    const arrivedAt = this.dispatcher.scheduler.now();
    this.post(
      () => this.start(subject, message, arrivedAt, seconds, done),
      sizeOf(message),
      () => done({ failure: "gone" }),
    );
  }

  /** The room may have become ready for what is waiting. */
  wake(): void {
    if (this.isReady || this.waiting.size === 0 || this.room.state !== "open") return;
    this.isReady = true;
    this.dispatcher.add(this);
  }

  takeTurn(share: Share): void {
    const { waiting, room } = this;
    room.flushMessages();
    for (let left = ITEMS_IN_A_ROW; left > 0 && waiting.size > 0 && room.state === "open"; left--) {
      const { bytes, run } = waiting.shift()!;
      this.waitingBytes -= bytes;
      try {
        run();
      } catch (error) {
        // The dispatcher has other rooms to serve.
        logThrown(room.log, error);
      }
      share.charge();
      if (share.isSpent()) break;
    }
    this.isReady = false;
    this.wake();
  }

  close(): void {
    for (const request of this.unanswered) this.end(request, { failure: "lost" });
    while (this.waiting.size > 0) this.waiting.shift()!.onDropped?.();
  }

  private start(
    subject: string,
    message: unknown,
    arrivedAt: number,
    seconds: number,
    done: Unanswered["done"],
  ): void {
    const { scheduler, stops } = this.dispatcher;
    const handler = this.handlers.get(subject);
    if (handler === undefined) return done({ failure: "unhandled" });
    if (this.unanswered.size >= MOST_UNANSWERED) return done({ failure: "full" });
    const isLate = scheduler.now() >= arrivedAt + seconds * 1000;
    if (isLate && !stops.hasStoppedSince(arrivedAt)) return done({ failure: "timeout" });
    const request: Unanswered = { done, timer: undefined };
    this.unanswered.add(request);
    const onTimeout = handler(message as never, (answer) => this.end(request, { answer }));
    // Most handlers have answered by now, and so never cost a timer.
    if (!this.unanswered.has(request)) return;
    const timeOut = (): void => {
      this.end(request, { failure: "timeout" });
      if (typeof onTimeout === "function") onTimeout();
    };
    request.timer = stops.timeout(seconds, timeOut, arrivedAt);
  }

  private end(request: Unanswered, outcome: InboxOutcome<unknown>): void {
    if (!this.unanswered.delete(request)) return;
    this.dispatcher.scheduler.cancel(request.timer);
    request.done(outcome);
  }
}
