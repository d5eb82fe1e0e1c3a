import { createHash } from "node:crypto";
import type { ServerContext } from "../../server/context.js";
import { ANSWER_SECONDS, type RoomVacancy, type TicketCopy, type Update, updateOf } from "./messages.js";

/** What a process has for one kind's queue. */
export interface FeedSource {
  /** False once it has no tickets, and no matches that could be refilled. */
  isActive(): boolean;
  ids(): Iterable<number>;
  /** Undefined for a ticket that has ended, or should not be in the queue now. */
  copyOf(id: number): TicketCopy | undefined;
  vacancies(): RoomVacancy[];
}

const SECONDS_BETWEEN_CHECKS = 1;
/** The queue's process reads an update in one turn. */
const MOST_CHANGES = 200;

/** Every process picks the same one, and picks another only if that has gone or a newcomer ranks higher. */
function chooseOwner(kind: string, processes: { id: string }[]): string {
  const rankOf = (id: string): string => createHash("sha256").update(`${kind} ${id}`).digest("hex");
  return processes.reduce((best, other) => (rankOf(other.id) > rankOf(best.id) ? other : best)).id;
}

/** Keeps the queue's copies of one process's tickets up to date. After any doubt it sends all of them again. */
export class QueueFeed {
  /** The process that owns the queue, as this one last saw it. */
  owner: string | undefined;
  private sequence = 0;
  /** The tickets whose copies are out of date. */
  private changed = new Set<number>();
  private areVacanciesDue = false;
  /** The update that has no answer yet. */
  private pending: Update | undefined;
  private isSendPlanned = false;
  private isChecking = false;
  /** The processes that have no queue for this kind. While a deploy adds a matchmaker, the older ones have none. */
  private readonly withoutQueue = new Set<string>();

  constructor(
    private readonly server: ServerContext,
    private readonly kind: string,
    private readonly source: FeedSource,
  ) {}

  noteChange(id: number): void {
    this.changed.add(id);
    this.start();
    if (this.isSendPlanned || this.pending !== undefined) return;
    this.isSendPlanned = true;
    this.server.scheduler.soon(() => {
      this.isSendPlanned = false;
      this.send();
    });
  }

  /** The feed stops by itself when its source has nothing left. */
  start(): void {
    if (this.isChecking) return;
    this.isChecking = true;
    this.server.scheduler.soon(this.check);
  }

  private readonly check = (): void => {
    const { directory, scheduler } = this.server;
    directory.request("listProcesses", {}, (listed) => {
      const able = listed?.processes.filter(({ id }) => !this.withoutQueue.has(id));
      const owner = able && chooseOwner(this.kind, able);
      if (owner !== this.owner) this.restart(owner);
      this.areVacanciesDue = true;
      this.send();
      this.isChecking = this.source.isActive();
      if (this.isChecking) scheduler.after(SECONDS_BETWEEN_CHECKS, this.check);
    });
  };

  private restart(owner: string | undefined): void {
    this.owner = owner;
    this.sequence = 0;
    this.pending = undefined;
    this.changed = new Set(this.source.ids());
  }

  private send(): void {
    const { kind, owner, source, changed } = this;
    if (owner === undefined || this.pending !== undefined || (changed.size === 0 && !this.areVacanciesDue))
      return;
    const vacancies = this.areVacanciesDue ? source.vacancies() : undefined;
    const update: Update = { sequence: this.sequence++, added: [], removed: [], vacancies };
    for (const id of changed) {
      const copy = source.copyOf(id);
      changed.delete(id);
      if (copy === undefined) update.removed.push(id);
      else update.added.push(copy);
      if (update.added.length + update.removed.length >= MOST_CHANGES) break;
    }
    this.areVacanciesDue = false;
    this.pending = update;
    this.server.bus.ask(
      owner,
      updateOf(kind),
      update,
      (outcome) => {
        if (this.pending !== update) return;
        this.pending = undefined;
        if (outcome.failure === "unhandled") this.withoutQueue.add(owner);
        // A failure may come at once and every time, so the next try waits for the next check.
        if (outcome.failure !== undefined) return this.restart(undefined);
        if (!outcome.answer) this.restart(owner);
        this.send();
      },
      ANSWER_SECONDS,
    );
  }
}
