import { byteTools } from "../core/js/bytes.js";
import type { Hello } from "../core/link/frames.js";
import { createLinkContext, type LinkContext, type Socket } from "../core/link/link.js";
import { type Admission, ServerLink } from "../core/link/server-link.js";
import type { Log } from "../core/log.js";
import type { ClientSettings } from "../core/settings.js";
import type { Scheduler } from "../core/time/scheduler.js";
import type { Game } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import { type CreateLogic, Room } from "./room.js";

const MAIN_ROOM = "main";
const ROOM_NAME = /^\P{Cc}{1,128}$/u;

export interface RoomsOptions {
  game: Game;
  scheduler: Scheduler;
  log: Log;
  createLogic: CreateLogic;
  /** An integer from 0 to 2^31-1. */
  random: () => number;
}

/** All of a server but its sockets: admits connections, and opens and closes the rooms that they ask for. */
export class Rooms implements Admission<Uint8Array> {
  readonly handshakeTimeout: number;
  private readonly rooms = new Map<string, Room>();
  /** Each open link, with its player's UID once it has one. */
  private readonly links = new Map<ServerLink<Uint8Array>, number>();
  private readonly uids = new Set<number>();
  private readonly context: LinkContext<Uint8Array>;
  private readonly settings: ClientSettings;

  /** Throws if the room `main` fails to start. */
  constructor(private readonly options: RoomsOptions) {
    this.settings = clientSettings(options.game.settings);
    this.handshakeTimeout = this.settings.connectTimeout;
    this.context = createLinkContext(options.scheduler, byteTools);
    this.open(MAIN_ROOM);
  }

  accept(socket: Socket<Uint8Array>): ServerLink<Uint8Array> {
    const link = new ServerLink(this.context, socket, this);
    this.links.set(link, 0);
    return link;
  }

  admit(link: ServerLink<Uint8Array>, hello: Hello): void {
    const room = this.find(hello.room === "" ? MAIN_ROOM : hello.room);
    if (typeof room === "string") return link.close(room);
    let uid: number;
    do uid = this.options.random();
    while (uid === 0 || this.uids.has(uid));
    this.uids.add(uid);
    this.links.set(link, uid);
    room.admit(uid, link);
  }

  forget(link: ServerLink<Uint8Array>): void {
    this.uids.delete(this.links.get(link)!);
    this.links.delete(link);
  }

  close(reason: string): void {
    for (const room of this.rooms.values()) room.close(reason);
    for (const link of this.links.keys()) link.close(reason);
  }

  /** The room, or why there is none. */
  private find(name: string): Room | string {
    const { game, log } = this.options;
    const running = this.rooms.get(name);
    if (running !== undefined) return running;
    if (!ROOM_NAME.test(name)) return "a room's name has at most 128 characters, and no control characters";
    if (this.rooms.size >= game.settings.limits.rooms)
      return "the server has no space for another room (limits.rooms)";
    try {
      return this.open(name);
    } catch (error) {
      log(
        "error",
        `[${name}] The room could not start: ${error instanceof Error ? error.message : String(error)}`,
      );
      return "the room could not start";
    }
  }

  private open(name: string): Room {
    const { game, scheduler, log, createLogic } = this.options;
    const room = new Room({
      name,
      protocol: game.protocol,
      settings: this.settings,
      scheduler,
      log: (level, text) => log(level, `[${name}] ${text}`),
      createLogic,
      closesWhenEmpty: name !== MAIN_ROOM,
      onClosed: () => this.rooms.delete(name),
    });
    this.rooms.set(name, room);
    return room;
  }
}
