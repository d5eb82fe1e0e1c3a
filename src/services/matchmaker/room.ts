import type { Implementation } from "../../api/implementation.js";
import { refuseInTransaction } from "../../api/typescript-methods.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";
import { RoomTickets, type Tags, type TicketOptions } from "./room-tickets.js";
import type { Failure } from "./tickets.js";

export type MatchResult = { room: string; reason?: undefined } | { room?: undefined; reason: Failure };

/** What a match's room knows of itself. Teams count from 0 here, and from 1 in Lua. */
function readMatch({ seats }: RoomContext) {
  return {
    /** In a room that the matchmaker has made: the UIDs of each team. Empty in any other. */
    teams: (): number[][] => structuredClone(seats.match?.teams ?? []),
    /** The index of a player's team. */
    team(uid: number): number | undefined {
      const index = seats.match?.teams.findIndex((team) => team.includes(uid)) ?? -1;
      return index < 0 ? undefined : index;
    },
    /** The tags of the tickets that this room was made for. */
    tags: (): Tags | undefined => seats.match && (JSON.parse(seats.match.tags) as Tags),
  };
}

function implementForLua(room: RoomContext): Implementation<typeof declaration> {
  const tickets = new RoomTickets(room);
  const match = readMatch(room);
  return {
    ...match,
    team: (uid) => (match.team(uid) ?? -1) + 1 || undefined,
    add: (kind, ticket, callback) => tickets.add(kind, ticket as TicketOptions, callback),
    cancel: (uid) => tickets.cancel(uid),
  };
}

function implementForTypeScript(room: RoomContext) {
  let tickets: RoomTickets | undefined;
  return {
    ...readMatch(room),
    /** Queues a party for a match. */
    add(kind: string, ticket: TicketOptions): Promise<MatchResult> {
      refuseInTransaction("add");
      return new Promise((resolve) =>
        (tickets ??= new RoomTickets(room)).add(kind, ticket, (name, reason) =>
          resolve(name === undefined ? { reason: reason! } : { room: name }),
        ),
      );
    },
    /** Cancels the ticket that has this player, and returns whether there was one. */
    cancel: (uid: number): boolean => (refuseInTransaction("cancel"), tickets?.cancel(uid) ?? false),
  };
}

export const matchmaker = defineRoomService(declaration, implementForLua, (room) => ({
  matchmaker: implementForTypeScript(room),
}));
