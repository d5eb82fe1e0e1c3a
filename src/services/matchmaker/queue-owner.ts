import type { ServerContext } from "../../server/context.js";
import { Lobby } from "../rooms/lobby.js";
import {
  ANSWER_SECONDS,
  type Attempt,
  HOLD,
  HOLD_SECONDS,
  type QueueState,
  REFILL,
  type RoomVacancy,
  SETTLE,
  type Update,
} from "./messages.js";
import { MatchQueue, type Waiting } from "./queue.js";
import type { Rules } from "./settings.js";
import { countPlayers, sumRatings } from "./teams.js";

/** A process that has tickets in this queue. */
interface Source {
  readonly id: string;
  readonly tickets: Map<number, Queued>;
  vacancies: Set<RoomVacancy>;
  sequence: number;
  heardAt: number;
}

interface Queued extends Waiting {
  readonly id: number;
  readonly source: Source;
}

/** Gives held tickets their seats. `done` gets the room's name, or nothing if that has failed. */
type Seat = (done: (room: string | undefined) => void) => void;

/** Tickets gather for this long between two searches, which makes closer matches than taking each as it comes. */
const SECONDS_BETWEEN_SEARCHES = 0.5;
/** A search lets the process's rooms run after this many milliseconds. */
const SLICE_MS = 1;
const MOST_ATTEMPTS = 16;
const SILENT_MS = 5000;
const SECONDS_AFTER_FAILURE = 2;
const RECENT_WAITS = 100;

const uidsOf = (teams: Queued[][]): number[][] => teams.map((team) => team.flatMap(({ players }) => players));

/** A kind's queue, in the process that owns it. It searches for matches, and makes their rooms. */
export class QueueOwner {
  private readonly queue: MatchQueue<Queued>;
  private readonly sources = new Map<string, Source>();
  private lastOrder = 0;
  private lastAttempt = 0;
  private attempts = 0;
  /** The search that is under way or planned. */
  private search: Iterator<void> | undefined;
  /** Set while the search waits for an attempt to end. */
  private isSearchBlocked = false;
  private pausedUntil = -Infinity;
  private lastProblem: string | undefined;
  /** Starting a room holds up the process, so one starts in each turn. The first of these is under way. */
  private readonly creations: (() => void)[] = [];
  private readonly recentWaits: number[] = [];

  constructor(
    private readonly server: ServerContext,
    private readonly kind: string,
    rules: Rules,
  ) {
    this.queue = new MatchQueue(rules);
  }

  /** Returns false if an earlier update is missing. */
  update(from: string, { sequence, added, removed, vacancies }: Update): boolean {
    const now = this.server.scheduler.now();
    if (sequence === 0) {
      this.forget(from);
      this.sources.set(from, {
        id: from,
        tickets: new Map(),
        vacancies: new Set(),
        sequence: -1,
        heardAt: now,
      });
    }
    const source = this.sources.get(from);
    if (source?.sequence !== sequence - 1) return false;
    source.sequence = sequence;
    source.heardAt = now;
    if (vacancies !== undefined) source.vacancies = new Set(vacancies);
    for (const id of removed) this.remove(source.tickets.get(id));
    for (const { id, players, rating, tags, waited } of added) {
      const ticket = { id, source, players, rating, tags, since: now - waited, order: ++this.lastOrder };
      this.remove(source.tickets.get(id));
      source.tickets.set(id, ticket);
      this.queue.add(ticket);
    }
    if (this.search === undefined) this.planSearch();
    return true;
  }

  describe(): QueueState {
    const { kind, queue, recentWaits } = this;
    const now = this.server.scheduler.now();
    let earliest = now;
    for (const { since } of queue.tickets) earliest = Math.min(earliest, since);
    const medianWait = recentWaits.toSorted((first, second) => first - second).at(recentWaits.length >> 1);
    return {
      kind,
      tickets: queue.tickets.size,
      players: queue.players,
      longestWait: (now - earliest) / 1000,
      medianWait,
    };
  }

  private remove(ticket: Queued | undefined): void {
    if (ticket === undefined) return;
    ticket.source.tickets.delete(ticket.id);
    this.queue.remove(ticket);
  }

  /** If the process is alive, its next update is refused, and it sends all its tickets again. */
  private forget(id: string): void {
    for (const ticket of this.sources.get(id)?.tickets.values() ?? []) this.remove(ticket);
    this.sources.get(id)?.vacancies.clear();
    this.sources.delete(id);
  }

  private planSearch(): void {
    const { directory, scheduler } = this.server;
    this.search = this.searchAll();
    scheduler.after(SECONDS_BETWEEN_SEARCHES, () =>
      directory.request("listProcesses", {}, (listed) => {
        // A cluster's directory would take a new room even so, and its players would then be refused.
        if (listed?.processes.every(({ takesRooms }) => !takesRooms) === true)
          this.pause("no process takes new rooms");
        scheduler.soon(this.runSlice);
      }),
    );
  }

  private readonly runSlice = (): void => {
    const { scheduler } = this.server;
    const startedAt = scheduler.now();
    if (startedAt < this.pausedUntil) return void scheduler.at(this.pausedUntil, this.runSlice);
    while (this.attempts < MOST_ATTEMPTS) {
      if (scheduler.now() - startedAt >= SLICE_MS) return scheduler.soon(this.runSlice);
      if (this.search!.next().done !== true) continue;
      this.search = undefined;
      return this.queue.tickets.size > 0 ? this.planSearch() : undefined;
    }
    this.isSearchBlocked = true;
  };

  /** Running matches come first, and then each ticket, in the order of their coming. */
  private *searchAll(): Generator<void> {
    const { queue, lastOrder } = this;
    const { now } = this.server.scheduler;
    for (const source of this.sources.values()) {
      if (now() - source.heardAt > SILENT_MS) this.forget(source.id);
      for (const vacancy of source.vacancies) {
        const teams = queue.findRefill(vacancy, now());
        if (teams !== undefined) {
          source.vacancies.delete(vacancy);
          this.attempt(teams, (done) => this.refill(source.id, vacancy.room, teams, done));
        }
        yield;
      }
    }
    for (const ticket of queue.tickets) {
      if (ticket.order > lastOrder) return;
      const teams = queue.findMatch(ticket, now());
      if (teams !== undefined) this.attempt(teams, (done) => this.createRoom(teams, done));
      yield;
    }
  }

  /** Takes tickets out of the queue, has their processes hold them, and seats them if all agree. */
  private attempt(teams: Queued[][], seat: Seat): void {
    const { bus, scheduler } = this.server;
    const tickets = teams.flat();
    const parts = new Map<string, Attempt>();
    const number = ++this.lastAttempt;
    for (const ticket of tickets) {
      const { id } = ticket.source;
      if (!parts.has(id)) parts.set(id, { kind: this.kind, number, ids: [] });
      parts.get(id)!.ids.push(ticket.id);
      this.remove(ticket);
    }

    const settle = (room: string | undefined): void => {
      for (const [id, part] of parts) if (!bus.send(id, SETTLE, { ...part, room })) this.forget(id);
      if (room !== undefined)
        this.recentWaits.push(...tickets.map(({ since }) => (scheduler.now() - since) / 1000));
      this.recentWaits.splice(0, this.recentWaits.length - RECENT_WAITS);
      this.attempts--;
      if (this.isSearchBlocked) scheduler.soon(this.runSlice);
      this.isSearchBlocked = false;
    };

    this.attempts++;
    const answers: boolean[] = [];
    for (const [id, part] of parts) {
      bus.ask(
        id,
        HOLD,
        part,
        (outcome) => {
          if (outcome.failure !== undefined) this.forget(id);
          if (answers.push(outcome.failure === undefined && outcome.answer) < parts.size) return;
          if (answers.includes(false)) settle(undefined);
          else seat(settle);
        },
        ANSWER_SECONDS,
      );
    }
  }

  private refill(process: string, room: string, teams: Queued[][], done: Parameters<Seat>[0]): void {
    this.server.bus.ask(
      process,
      REFILL,
      { kind: this.kind, room, teams: uidsOf(teams) },
      (outcome) => done(outcome.failure === undefined && outcome.answer ? room : undefined),
      ANSWER_SECONDS,
    );
  }

  private createRoom(teams: Queued[][], done: Parameters<Seat>[0]): void {
    const { server, creations, kind } = this;
    const { scheduler } = server;
    const tickets = teams.flat();
    const match = {
      teams: uidsOf(teams),
      tags: tickets[0].tags,
      rating: sumRatings(tickets) / countPlayers(tickets),
      replaced: [],
    };
    // The directory may take a whole lease to answer, and the tickets must still be held by then.
    const startBy = scheduler.now() + (HOLD_SECONDS * 1000) / 3;
    const finish = (room: string | undefined): void => {
      creations.shift();
      if (creations.length > 0) scheduler.soon(creations[0]);
      done(room);
    };
    const create = (): void => {
      if (scheduler.now() > startBy || scheduler.now() < this.pausedUntil) return finish(undefined);
      server.shared(Lobby).createRoom(kind, undefined, { seats: match.teams.flat(), match })(
        (room, problem) => {
          if (problem === undefined) this.lastProblem = undefined;
          else this.pause(problem);
          finish(room);
        },
      );
    };
    if (creations.push(create) === 1) create();
  }

  private pause(problem: string): void {
    const { scheduler, log } = this.server;
    this.pausedUntil = scheduler.now() + SECONDS_AFTER_FAILURE * 1000;
    if (problem !== this.lastProblem) log("warn", `The tickets for "${this.kind}" wait, since ${problem}`);
    this.lastProblem = problem;
  }
}
