import type { ServerContext } from "../../server/context.js";
import { ANSWER_SECONDS, DESCRIBE, HOLD, type QueueState, REFILL, SETTLE, updateOf } from "./messages.js";
import { QueueOwner } from "./queue-owner.js";
import { type MatchRoom, refill } from "./refill.js";
import { type Failure, Tickets } from "./tickets.js";

/** A process's part in the matchmaking of every kind. Any process may come to own a queue, so each starts this. */
export class Matchmaker {
  /** By kind. */
  readonly tickets = new Map<string, Tickets>();
  /** Each hears of the end of every ticket of this process. */
  readonly observers: ((kind: string, result: Failure | "matched", seconds: number) => void)[] = [];

  constructor(private readonly server: ServerContext) {
    const { bus, game } = server;
    const { tickets, observers } = this;
    const queues = new Map<string, QueueOwner>();
    for (const [kind, { matchmaker: rules }] of Object.entries(game.settings.rooms)) {
      if (rules === undefined) continue;
      queues.set(kind, new QueueOwner(server, kind, rules));
      tickets.set(
        kind,
        new Tickets(server, kind, rules, (...end) => observers.forEach((observe) => observe(kind, ...end))),
      );
    }
    if (queues.size === 0) return;

    for (const [kind, queue] of queues)
      bus.handle(updateOf(kind), (update, from, reply) => reply(queue.update(from, update)));
    bus.handle(HOLD, (attempt, from, reply) => reply(tickets.get(attempt.kind)!.hold(from, attempt)));
    bus.handle(SETTLE, (attempt, from) => tickets.get(attempt.kind)!.settle(from, attempt, attempt.room));
    bus.handle(REFILL, ({ kind, room, teams }, _, reply) => {
      const own = tickets.get(kind)!;
      const found = own.findRefilled(room);
      reply(found !== undefined && refill(found, own.rules.teamSize, teams));
    });
    bus.handle(DESCRIBE, (_, __, reply) => reply([...queues.values()].map((queue) => queue.describe())));
  }

  /** A room that the matchmaker has made has opened in this process. */
  onMatchOpened(room: MatchRoom): void {
    const tickets = this.tickets.get(room.lease.kind);
    if (tickets?.rules.refill === true) tickets.offerSeatsOf(room);
  }

  /** The whole cluster's queues, one for each kind that has a matchmaker. Undefined while the directory is unreachable. */
  describeQueues(): Promise<QueueState[] | undefined> {
    if (this.tickets.size === 0) return Promise.resolve([]);
    return new Promise((resolve) =>
      this.server.bus.askAll(
        DESCRIBE,
        undefined,
        (outcomes) => {
          const states = [...(outcomes?.values() ?? [])].flatMap((each) =>
            each.failure === undefined ? each.answer : [],
          );
          // The processes that do not own a queue have an empty one, or for a moment what is left of a former one.
          const fullest = states.sort(
            (first, second) =>
              second.tickets - first.tickets || (second.medianWait ?? -1) - (first.medianWait ?? -1),
          );
          resolve(
            outcomes &&
              [...this.tickets.keys()].flatMap((kind) => fullest.find((state) => state.kind === kind) ?? []),
          );
        },
        ANSWER_SECONDS,
      ),
    );
  }
}
