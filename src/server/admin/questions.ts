// What the admin API asks of each process over the bus. Every process answers, whether or not it has an admin port.

import { hostname } from "node:os";
import { performance } from "node:perf_hooks";
import {
  type Command,
  type CommandArguments,
  type CommandResult,
  Commands,
} from "../../services/admin/commands.js";
import { countRelease } from "../counters.js";
import type { Session } from "../gateway/session.js";
import type { ReloadResult } from "../reload/reloader.js";
import type { Rooms } from "../rooms.js";

/** The most rooms or players in one list. A search finds the others. */
export const MOST_LISTED = 200;
const LEAST_SAMPLE_MS = 1000;

export interface OnlinePlayer {
  uid: number;
  name?: string;
  room: string;
  address: string;
  release?: number;
  joinedAt: number;
  /** In milliseconds. */
  roundTrip?: number;
  isAway: boolean;
}

export interface CommandRun {
  room: string;
  name: string;
  args: CommandArguments;
  operator: string;
}

function nameOf({ account }: Session): string | undefined {
  const name = (account as { name?: unknown } | null | undefined)?.name;
  return typeof name === "string" ? name.slice(0, 100) : undefined;
}

/** Returns a function that gives the process's use of a core, and the share of time that its event loop was busy. */
function sampleLoad(): () => { cpu: number; busy: number } {
  const read = () => ({
    at: performance.now(),
    cpu: process.cpuUsage(),
    loop: performance.eventLoopUtilization(),
  });
  let [older, newer] = [read(), read()];
  return () => {
    const now = read();
    if (now.at - newer.at >= LEAST_SAMPLE_MS) [older, newer] = [newer, now];
    const microseconds = now.cpu.user + now.cpu.system - older.cpu.user - older.cpu.system;
    const { utilization } = performance.eventLoopUtilization(now.loop, older.loop);
    return { cpu: microseconds / 1000 / Math.max(now.at - older.at, 1), busy: utilization || 0 };
  };
}

function makeAnswers(rooms: Rooms, reload: () => Promise<ReloadResult>) {
  const startedAt = Date.now();
  const load = sampleLoad();

  function describe(session: Session): OnlinePlayer {
    const { uid, roomName: room, address, joinedAt, hello } = session;
    const { roundTrip, isAway = false } = rooms.find(room)?.members.find(uid) ?? {};
    return { uid, name: nameOf(session), room, address, release: hello.release, joinedAt, roundTrip, isAway };
  }

  function seated(uid: number): Session | undefined {
    const session = rooms.sessionOf(uid);
    return session?.room !== undefined && session.link.isOpen ? session : undefined;
  }

  return {
    status() {
      const kinds = new Map(
        Object.keys(rooms.game.settings.rooms).map((kind) => [kind, { rooms: 0, players: 0 }]),
      );
      for (const { lease, members } of rooms.all()) {
        const counts = kinds.get(lease.kind)!;
        counts.rooms++;
        counts.players += members.connectedCount;
      }
      const releases = new Map<string, number>();
      for (const { hello } of rooms.players()) countRelease(releases, hello.release);
      const { joins, errors } = rooms.counters;
      const clientErrors = [...rooms.clientErrors.countsByRelease.values()].reduce(
        (sum, count) => sum + count,
        0,
      );
      return {
        host: hostname(),
        pid: process.pid,
        url: rooms.directory.address?.url,
        isReady: rooms.isReady(),
        startedAt,
        ...load(),
        memory: process.memoryUsage.rss(),
        joins,
        roomErrors: errors,
        clientErrors,
        kinds: [...kinds].map(([kind, counts]) => ({ kind, ...counts })),
        releases: [...releases].map(([release, players]) => ({ release, players })),
      };
    },

    rooms({ search }: { search: string }) {
      const found = rooms
        .all()
        .filter(({ lease }) => `${lease.name} ${lease.kind}`.toLowerCase().includes(search))
        .sort((first, second) => second.members.connectedCount - first.members.connectedCount);
      const rows = found
        .slice(0, MOST_LISTED)
        .map(({ lease: { name, kind, capacity }, members, seats, state }) => ({
          name,
          kind,
          state,
          players: members.connectedCount,
          capacity,
          isLocked: seats.isLocked,
        }));
      return { rows, count: found.length };
    },

    players({ search, room }: { search: string; room?: string }) {
      const textOf = (session: Session): string =>
        `${session.uid} ${nameOf(session) ?? ""} ${session.address} ${session.roomName}`.toLowerCase();
      const found = rooms
        .players()
        .filter(
          (session) =>
            (room ?? session.roomName) === session.roomName &&
            (search === "" || textOf(session).includes(search)),
        )
        .sort((first, second) => second.joinedAt - first.joinedAt);
      return { rows: found.slice(0, MOST_LISTED).map(describe), count: found.length };
    },

    player({ uid }: { uid: number }) {
      const session = seated(uid);
      return session && describe(session);
    },

    errors: () => [...rooms.roomErrors.all(), ...rooms.clientErrors.groups.all()],

    /** Each command, with the oldest few of the rooms that have it. */
    commands() {
      const found = new Map<string, Command & { rooms: string[] }>();
      for (const [room, { byName }] of rooms.shared(Commands).byRoom) {
        for (const [name, { command }] of byName) {
          if (!found.has(name)) found.set(name, { ...command, rooms: [] });
          if (found.get(name)!.rooms.length < MOST_LISTED) found.get(name)!.rooms.push(room);
        }
      }
      return [...found.values()];
    },

    hasCommand: ({ room, name }: { room: string; name: string }) =>
      rooms.shared(Commands).byRoom.get(room)?.byName.has(name) === true,

    runCommand: ({ room, name, args, operator }: CommandRun) =>
      new Promise<CommandResult>((resolve) => {
        const commands = rooms.shared(Commands).byRoom.get(room);
        if (commands === undefined) return resolve({ problem: `the room ${room} has closed` });
        commands.run(name, args, operator, resolve);
        rooms.find(room)?.wake();
      }),

    kick({ uid, reason }: { uid: number; reason: string }) {
      const session = seated(uid);
      session?.link.close(reason);
      return session !== undefined;
    },

    /** Counts the rooms that have a callback for it, and their players. */
    announce({ text }: { text: string }) {
      const told = { rooms: 0, players: 0 };
      for (const room of rooms.all()) {
        if (room.state !== "open" || room.runtime.script?.hasCallback("OnAnnouncement") === false) continue;
        told.rooms++;
        told.players += room.members.connectedCount;
        room.receive({ type: "announcement", text });
      }
      return told;
    },

    profile: async ({ room, seconds }: { room: string; seconds: number }) =>
      (await import("../profiler/live.js")).profileRoom(rooms, room, seconds),

    reload,
  };
}

export type Questions = ReturnType<typeof makeAnswers>;

export function answerQuestions(rooms: Rooms, reload: () => Promise<ReloadResult>): void {
  for (const [name, answer] of Object.entries(makeAnswers(rooms, reload)))
    rooms.bus.handle<never, unknown>(`admin.${name}`, (question, _, reply) => {
      void Promise.resolve((answer as (question: never) => unknown)(question)).then(reply);
    });
}
