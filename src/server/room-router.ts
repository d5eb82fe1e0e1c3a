import type { Scheduler, Timer } from "../core/time/scheduler.js";
import type { Game } from "../game/game.js";
import type { Bus, Outcome, Subject } from "./cluster/bus.js";
import type { Directory } from "./cluster/directory.js";
import type { RoomLocation } from "./cluster/store.js";
import { isAlwaysOpen } from "./kinds.js";
import type { SeatsEvent } from "./room/events.js";
import type { Inbox, InboxOutcome } from "./room/inbox.js";

/**
 * Why a request has no answer. After the first four it has surely not been handled. no room: no such room is running;
 * unreachable: the room could not be reached in time; full: a queue was full; unhandled: the room has no handler for the
 * subject; lost: the room has closed, its process has died or a connection has broken meanwhile.
 */
export type RoomFailure = "no room" | "unreachable" | "full" | "unhandled" | "lost" | "timeout";

export type RoomOutcome<Answer> = { failure?: undefined; answer: Answer } | { failure: RoomFailure };

/** Each failure, as a script is told of it. */
export const ROOM_PROBLEMS: Record<RoomFailure, string> = {
  "no room": "there is no such room",
  unreachable: "the room cannot be reached",
  full: "too many requests are waiting",
  unhandled: "the room has no handler for this",
  lost: "the room was lost before it answered",
  timeout: "the room has not answered in time",
};

/** Keeps seats in a room for `seatTimeout`: all of them or none. The answer is the problem, if there is one. */
export const ADD_SEATS: Subject<Omit<SeatsEvent, "type">, string | undefined> = "rooms.addSeats";

interface RoutedRoom {
  readonly inbox: Inbox;
  readonly isMoving: boolean;
  isOpen(): boolean;
  flushMessages(): void;
  receive(event: SeatsEvent): string | undefined;
}

interface RouterServer {
  readonly game: Game;
  readonly scheduler: Scheduler;
  readonly bus: Bus;
  readonly directory: Directory;
  readonly random: () => number;
  find(name: string): RoutedRoom | undefined;
  claim(name: string): void;
}

interface Pending {
  readonly name: string;
  readonly subject: string;
  readonly message: unknown;
  readonly deadline: number;
  readonly done: (outcome: RoomOutcome<never>) => void;
}

/** The requests that wait until their room has been found, each with the timer of its deadline. */
interface Search {
  readonly waiting: Map<Pending, Timer>;
  timer: Timer | undefined;
  unownedSince: number | undefined;
}

type Routed = [name: string, subject: string, message: unknown, seconds: number];
type RoutedOutcome = InboxOutcome<unknown> | { failure: "no room" };

const REQUEST: Subject<Routed, RoutedOutcome> = "rooms.request";
const START: Subject<string> = "rooms.start";

const RETRY_SECONDS = 0.1;
/** A room that has lost its owner starts again when its players come back, which they do within this time or not at all. */
const UNOWNED_SECONDS = 3;
const MOST_SEARCHING = 10_000;
const MOST_OWNERS_REMEMBERED = 10_000;

/** Takes requests to rooms by their names, in whichever process each room is. */
export class RoomRouter {
  /** The process that last had each room. */
  private readonly owners = new Map<string, string>();
  private readonly searches = new Map<string, Search>();
  private searchingCount = 0;
  private isClosed = false;

  constructor(private readonly server: RouterServer) {
    server.bus.handle(REQUEST, (request, _, reply) => this.receive(request, reply));
    server.bus.handle(START, (name) => server.claim(name));
  }

  /**
   * Sends plain data to the handler that a room has given to `room.inbox.handle`. It is handled at most once, and `done`
   * is called exactly once, and later. The request waits for a room that is loading, moving or starting again.
   */
  request<Message, Answer>(
    name: string,
    subject: Subject<Message, Answer>,
    message: Message,
    done: (outcome: RoomOutcome<Answer>) => void,
    seconds = this.server.game.settings.requestTimeout,
  ): void {
    const { server } = this;
    const pending = { name, subject, message, done, deadline: server.scheduler.now() + seconds * 1000 };
    const owner = server.find(name) === undefined ? this.owners.get(name) : server.bus.id;
    if (owner === undefined || this.searches.has(name)) this.search(pending, 0);
    else this.send(owner, pending, seconds);
  }

  close(): void {
    this.isClosed = true;
    for (const name of this.searches.keys())
      for (const pending of this.endSearch(name)) pending.done({ failure: "unreachable" });
  }

  private receive([name, subject, message, seconds]: Routed, reply: (outcome: RoutedOutcome) => void): void {
    const room = this.server.find(name);
    if (subject === ADD_SEATS) room?.flushMessages();
    if (room?.isOpen() !== true) {
      const isOver = room?.isMoving === false && !isAlwaysOpen(this.server.game.settings, name);
      reply({ failure: isOver ? "no room" : "gone" });
    } else if (subject !== ADD_SEATS) room.inbox.request(subject, message, seconds, reply);
    // A room that is still loading seats players, so this need not wait in its inbox.
    else reply({ answer: room.receive({ ...(message as SeatsEvent), type: "seats" }) });
  }

  private send(owner: string, pending: Pending, seconds: number): void {
    const { name, subject, message, done } = pending;
    const onOutcome = (outcome: Outcome<RoutedOutcome>): void => {
      const result = outcome.failure === undefined ? outcome.answer : outcome;
      const { failure } = result;
      if (failure === undefined) return done(result as RoomOutcome<never>);
      this.owners.delete(name);
      if (failure === "gone" || failure === "unreachable") this.search(pending, RETRY_SECONDS);
      else done({ failure: failure === "failed" ? "lost" : failure });
    };
    this.server.bus.ask(owner, REQUEST, [name, subject, message, seconds], onOutcome, seconds);
  }

  private search(pending: Pending, delay: number): void {
    const { scheduler } = this.server;
    const { name, done } = pending;
    if (this.isClosed || this.searchingCount >= MOST_SEARCHING)
      return scheduler.soon(() => done({ failure: this.isClosed ? "unreachable" : "full" }));
    const search = this.searches.get(name) ?? {
      waiting: new Map(),
      timer: undefined,
      unownedSince: undefined,
    };
    if (search.waiting.size === 0) this.lookUp(name, search, delay);
    this.searches.set(name, search);
    this.searchingCount++;
    const giveUp = (): void => {
      search.waiting.delete(pending);
      this.searchingCount--;
      if (search.waiting.size === 0) this.endSearch(name);
      done({ failure: "unreachable" });
    };
    search.waiting.set(pending, scheduler.at(pending.deadline, giveUp));
  }

  private lookUp(name: string, search: Search, delay: number): void {
    const { scheduler, directory } = this.server;
    search.timer = scheduler.after(delay, () =>
      directory.request("findRoom", { name }, (location) => {
        if (this.searches.get(name) !== search) return;
        if (location?.status === "running") return this.onFound(name, location.process);
        if (this.mayStillCome(name, search, location)) return this.lookUp(name, search, RETRY_SECONDS);
        for (const pending of this.endSearch(name)) pending.done({ failure: "no room" });
      }),
    );
  }

  private onFound(name: string, owner: string): void {
    const now = this.server.scheduler.now();
    if (this.owners.size >= MOST_OWNERS_REMEMBERED) this.owners.clear();
    this.owners.set(name, owner);
    for (const pending of this.endSearch(name)) {
      if (pending.deadline > now) this.send(owner, pending, (pending.deadline - now) / 1000);
      else pending.done({ failure: "unreachable" });
    }
  }

  /** Whether a room that is not running is worth waiting for. One that needs no player to start it is started. */
  private mayStillCome(name: string, search: Search, location: RoomLocation | undefined): boolean {
    if (location === undefined || location.status === "wait") return true;
    const now = this.server.scheduler.now();
    const mustRun = isAlwaysOpen(this.server.game.settings, name);
    const isNew = location.status === "unowned" && location.epoch === 0;
    if (search.unownedSince === undefined && (mustRun || isNew)) this.startSomewhere(name);
    search.unownedSince ??= now;
    return mustRun || (location.status === "unowned" && now - search.unownedSince < UNOWNED_SECONDS * 1000);
  }

  /** Any process may be chosen, so that the rooms of one creator are spread over the cluster. */
  private startSomewhere(name: string): void {
    const { directory, bus, random } = this.server;
    directory.request("listProcesses", {}, (listed) => {
      const able = listed?.processes.filter(({ takesRooms }) => takesRooms) ?? [];
      if (able.length > 0) bus.send(able[random() % able.length].id, START, name);
    });
  }

  /** Returns the requests that were waiting. */
  private endSearch(name: string): Pending[] {
    const { waiting, timer } = this.searches.get(name)!;
    this.searches.delete(name);
    this.searchingCount -= waiting.size;
    for (const each of [timer, ...waiting.values()]) this.server.scheduler.cancel(each);
    return [...waiting.keys()];
  }
}
