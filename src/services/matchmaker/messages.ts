// What the processes tell one another. A ticket belongs to the process of the room that added it, and that process
// alone decides how it ends. A kind's queue has only copies, so it can be rebuilt anywhere at any time.

import type { Subject } from "../../server/cluster/bus.js";
import type { Vacancy } from "./queue.js";

export interface TicketCopy {
  /** Unique in the ticket's process. */
  id: number;
  players: readonly number[];
  rating: number;
  tags: string;
  /** In milliseconds. The processes' clocks need not agree. */
  waited: number;
}

export interface RoomVacancy extends Vacancy {
  room: string;
}

/** What has changed among one process's tickets. It is sent at least once a second while that has any. */
export interface Update {
  /** Counts the updates. With 0, the queue first forgets all that it has from this process. */
  sequence: number;
  added: TicketCopy[];
  removed: number[];
  /** If given, these replace the process's earlier ones. */
  vacancies: RoomVacancy[] | undefined;
}

/** One try at making a match, as one of its tickets' processes sees it. */
export interface Attempt {
  kind: string;
  /** Unique in the queue's process. */
  number: number;
  ids: number[];
}

export interface QueueState {
  kind: string;
  tickets: number;
  players: number;
  /** In seconds, of the tickets that are waiting. */
  longestWait: number;
  /** In seconds, of the last 100 tickets that got a match. */
  medianWait: number | undefined;
}

/**
 * The answer is false if the queue has missed an update, and the process must start again from 0. Each kind has its own
 * subject, since in a rolling restart a process may not know a kind yet.
 */
export const updateOf = (kind: string): Subject<Update, boolean> => `matchmaker.update.${kind}`;
/** The answer is true if all these tickets still want a match, and now wait for `SETTLE` alone. */
export const HOLD: Subject<Attempt, boolean> = "matchmaker.hold";
/** Without a room the attempt has failed, and the tickets' process sends them to the queue again. */
export const SETTLE: Subject<Attempt & { room: string | undefined }> = "matchmaker.settle";
/** Asks a running match to keep seats for these players, by team. */
export const REFILL: Subject<{ kind: string; room: string; teams: number[][] }, boolean> =
  "matchmaker.refill";
export const DESCRIBE: Subject<undefined, QueueState[]> = "matchmaker.describe";

/** How long a process waits for the answer to any of those. */
export const ANSWER_SECONDS = 3;
/** A ticket that has been held for this long has lost its queue, and waits again. */
export const HOLD_SECONDS = 15;
