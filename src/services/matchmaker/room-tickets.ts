import { InputError } from "../../core/js/input-error.js";
import { explainUnknownKind, findKind } from "../../server/kinds.js";
import type { RoomContext } from "../../server/room/context.js";
import { Matchmaker } from "./matchmaker.js";
import type { Failure, Tickets } from "./tickets.js";

export type Tags = Record<string, string | number | boolean>;

export interface TicketOptions {
  /** Players of this room, who are to be in one team. */
  players: Iterable<number>;
  /** The party's; usually the mean of its players'. */
  rating?: number;
  /** Only tickets with the same tags meet. */
  tags?: Tags;
}

export type OnResult = (room: string | undefined, reason: Failure | undefined) => void;

const MOST_TAG_BYTES = 1024;
/** The sum of a team's ratings must stay exact enough to compare. */
const MOST_RATING = 1e12;

/** The same text for the same tags, in whatever order they were given. */
function writeTags(tags: Tags = {}): string {
  const entries = Object.entries(tags).sort(([first], [second]) => (first < second ? -1 : 1));
  for (const [name, value] of entries) {
    if (typeof value !== "string" && typeof value !== "boolean" && !Number.isFinite(value))
      throw new InputError(`the tag ${name} must be a string, a boolean or a number below 2^53`);
  }
  const text = JSON.stringify(Object.fromEntries(entries));
  if (Buffer.byteLength(text) > MOST_TAG_BYTES)
    throw new InputError(`the tags take at most ${MOST_TAG_BYTES} bytes as JSON`);
  return text;
}

/** The tickets of one room's players. A player is in one room at a time, so this sees every ticket that has the player. */
export class RoomTickets {
  private readonly byUid = new Map<number, { tickets: Tickets; id: number }>();
  /** Results that the script has yet to be given. */
  private undelivered = 0;
  private onDelivered: (() => void) | undefined;

  constructor(private readonly room: RoomContext) {
    room.hooks.onPresence.push((uid) => {
      const found = this.byUid.get(uid);
      if (this.isHere(uid)) found?.tickets.noteChange(found.id);
      else found?.tickets.fail(found.id, "left");
    });
    // Every player has left by now, so the room waits only for a match that is being made, or for a result on its way.
    room.hooks.beforeClose.push((done) => {
      if (this.undelivered === 0) done();
      else this.onDelivered = done;
    });
  }

  add(kind: string, { players: given, rating, tags }: TicketOptions, onResult: OnResult): void {
    const { server, members } = this.room;
    const tickets = this.ticketsFor(kind);
    const { teamSize, ratingRange } = tickets.rules;
    const players = [...new Set(given)];
    const text = writeTags(tags);
    if (players.length === 0 || players.length > teamSize)
      throw new InputError(
        `a ticket for "${kind}" has from 1 to ${teamSize} players (teamSize), not ${players.length}`,
      );
    if (rating === undefined && ratingRange !== undefined)
      throw new InputError(`a ticket for "${kind}" needs a rating, since its matchmaker has a ratingRange`);
    if (rating !== undefined && !(typeof rating === "number" && Math.abs(rating) <= MOST_RATING))
      throw new InputError(`a rating must be a number between -1e12 and 1e12, not ${rating}`);

    this.undelivered++;
    // The script may be running now.
    const deliver: OnResult = (...result) =>
      server.scheduler.soon(() => {
        onResult(...result);
        const { onDelivered } = this;
        if (--this.undelivered > 0) return;
        this.onDelivered = undefined;
        onDelivered?.();
      });
    if (!players.every((uid) => this.isHere(uid))) return deliver(undefined, "left");
    if (players.some((uid) => this.byUid.has(uid))) return deliver(undefined, "duplicate");
    const id = tickets.add({
      players,
      rating: rating ?? 0,
      tags: text,
      isAway: () => players.some((uid) => members.find(uid)?.isAway === true),
      onEnded: (...result) => {
        for (const uid of players) this.byUid.delete(uid);
        deliver(...result);
      },
    });
    for (const uid of players) this.byUid.set(uid, { tickets, id });
  }

  cancel(uid: number): boolean {
    const found = this.byUid.get(uid);
    found?.tickets.fail(found.id, "cancelled");
    return found !== undefined;
  }

  private isHere(uid: number): boolean {
    const member = this.room.members.find(uid);
    return member !== undefined && member.departure === undefined;
  }

  private ticketsFor(kind: string): Tickets {
    const { server, game } = this.room;
    if (findKind(game.settings, kind) === undefined)
      throw new InputError(explainUnknownKind(game.settings, kind));
    const tickets = server.shared(Matchmaker).tickets.get(kind);
    if (tickets === undefined)
      throw new InputError(`the kind "${kind}" has no "matchmaker" in tidewire.json`);
    return tickets;
  }
}
