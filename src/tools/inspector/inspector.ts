import type { Protocol, Route } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { routeFinder } from "../../core/js/typed.js";
import { downLimits, upLimits } from "../../core/rpc/calls.js";
import type { Observe } from "../../server/room/room.js";
import type { Api, Truncated, PollQuery, RoomRow, Update } from "./api.js";
import { MessageFeed } from "./message-feed.js";
import { LogBuffer } from "./log-buffer.js";
import { encode } from "./payloads.js";
import { templateOf } from "./template.js";
import { Times } from "./times.js";
import { Traffic } from "./traffic.js";
import { type SharedRecords, ObservedRoom } from "./observed-room.js";

/** The most rooms, players or timings in one update. The search finds the other rooms and players. */
const MOST_LISTED = 100;

/** Watches a server's rooms, and answers the page. It keeps nothing for any one page. */
export class Inspector implements SharedRecords {
  readonly traffic = new Traffic();
  readonly times = new Times();
  readonly logBuffer = new LogBuffer();
  private readonly feed = new MessageFeed(this.traffic);
  private readonly rooms = new Map<string, ObservedRoom>();
  private readonly protocolVersions = new WeakMap<Protocol, number>();
  private lastProtocolVersion = 0;

  readonly api: Api = {
    poll: (query) => this.poll(query),
    detail: ({ number }) => this.feed.detail(number),
    bytes: ({ number, part }) => {
      const exchange = this.feed.find(number);
      return Buffer.from((part === "reply" ? exchange.reply : exchange)?.bytes ?? []).toString("base64");
    },
    protocol: ({ room: name }) => {
      const room = this.room(name);
      const { ids } = room.protocol().schema;
      return ids.map(({ id, constant }) => ({
        id,
        name: constant,
        hasHandler: room.context.runtime.manager.hasHandler(id),
      }));
    },
    template: ({ room, name }) => templateOf(findRoute(this.room(room), name).type),
    send: ({ room: roomName, name, text, direction, uids }) => {
      const room = this.room(roomName);
      const route = findRoute(room, name);
      const limits = (direction.endsWith("push") ? downLimits : upLimits)(room.context.settings.limits);
      const number = this.traffic.revision + 1;
      room.inject(direction, uids, route.id, encode(route, text, limits));
      return number;
    },
    run: ({ room, code }) => {
      const { console, context } = this.room(room);
      if (console === undefined) throw new InputError("This room's logic is not in Lua.");
      console.run(code);
      // The code may have given an idle room an `Update`.
      context.wake();
      return null;
    },
    stop: ({ room }) => (this.room(room).console?.stop(), null),
    resetTimes: () => {
      for (const { times } of [this, ...this.rooms.values()]) times.reset();
      return null;
    },
  };

  readonly observe: Observe = (room) => {
    const observed = new ObservedRoom(room, this, () => this.rooms.delete(room.lease.name));
    this.rooms.set(observed.name, observed);
    return observed;
  };

  private room(name: string): ObservedRoom {
    const room = this.rooms.get(name);
    if (room === undefined) throw new InputError(`The room ${name} is not open.`);
    return room;
  }

  private poll(query: PollQuery): Update {
    const { traffic, logBuffer } = this;
    const all = [...this.rooms.values()];
    const named = query.room ?? query.target;
    const target = named === undefined ? (this.rooms.get("main") ?? all.at(0)) : this.rooms.get(named);
    const inScope = query.room === undefined ? all : all.filter((room) => room === target);
    const search = query.search.trim().toLowerCase();
    const matches = (text: string): boolean => search === "" || text.toLowerCase().includes(search);
    const players = inScope
      .flatMap((room) => room.players())
      .filter(({ uid, room, account }) => matches(`${uid} ${room} ${account}`));
    const lines = logBuffer.since(query.linesSince);
    return {
      totals: {
        rooms: all.length,
        players: all.reduce((sum, { context }) => sum + context.members.connectedCount, 0),
        messages: traffic.messages,
        bytes: traffic.bytes,
      },
      rooms: truncate(
        all.filter((room) => matches(`${room.name} ${room.context.lease.kind}`)),
        roomRow,
      ),
      players: truncate(players, (row) => row),
      target: target && {
        name: target.name,
        uids: target.players().map(({ uid }) => uid),
        protocolVersion: this.versionOf(target.protocol()),
        running: target.console?.running ?? 0,
      },
      messages: query.messages && this.feed.read(query.room, query.messages),
      lines: {
        log: lines.filter(({ room }) => room === undefined),
        console: lines.filter(({ room }) => room !== undefined),
        revision: logBuffer.revision,
        errors: logBuffer.errors,
      },
      times:
        (query.room === undefined ? this : target)?.times.rows(query.timeOrder).slice(0, MOST_LISTED) ?? [],
      ticks: target && { recent: target.recentTicks, period: 1000 / target.context.settings.tickRate },
    };
  }

  private versionOf(protocol: Protocol): number {
    if (!this.protocolVersions.has(protocol)) this.protocolVersions.set(protocol, ++this.lastProtocolVersion);
    return this.protocolVersions.get(protocol)!;
  }
}

/** A reload may have removed a message that the form still offers. */
function findRoute(room: ObservedRoom, name: string): Route {
  try {
    return routeFinder(room.protocol())(name);
  } catch (error) {
    throw new InputError((error as Error).message);
  }
}

function truncate<Item, Row>(items: Item[], toRow: (item: Item) => Row): Truncated<Row> {
  return { rows: items.slice(0, MOST_LISTED).map(toRow), more: Math.max(items.length - MOST_LISTED, 0) };
}

function roomRow(observed: ObservedRoom): RoomRow {
  const players = observed.players();
  const known = players.flatMap(({ roundTrip }) => roundTrip ?? []);
  return {
    name: observed.name,
    kind: observed.context.lease.kind,
    players: players.length,
    worstRoundTrip: known.length > 0 ? Math.max(...known) : undefined,
  };
}
