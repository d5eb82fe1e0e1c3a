import type { Protocol } from "../core/codec/protocol.js";
import type { Seat, ServerLink } from "../core/link/server-link.js";
import type { Log } from "../core/log.js";
import type { DsManager } from "../core/rpc/ds-manager.js";
import type { ClientSettings } from "../core/settings.js";
import type { Scheduler } from "../core/time/scheduler.js";
import { startTicker } from "../core/time/ticker.js";

/** What the server gives a room's logic. */
export interface RoomHost {
  readonly name: string;
  readonly protocol: Protocol;
  readonly settings: ClientSettings;
  readonly scheduler: Scheduler;
  readonly log: Log;
  readonly kick: (uid: number, reason: string) => boolean;
  /** Ends a room whose logic can run no more. */
  readonly crash: (reason: string) => void;
}

/** A room's logic, in Lua or TypeScript. Only `start` may throw. */
export interface RoomLogic {
  readonly manager: Pick<DsManager<unknown, Uint8Array>, "join" | "leave" | "receive">;
  start(): void;
  tick(seconds: number): void;
  join(uid: number): void;
  leave(uid: number, reason: string): void;
  stop(reason: string): void;
}

export type CreateLogic = (host: RoomHost) => RoomLogic;

export interface RoomOptions extends Pick<RoomHost, "name" | "protocol" | "settings" | "scheduler" | "log"> {
  createLogic: CreateLogic;
  closesWhenEmpty: boolean;
  onClosed: () => void;
}

/** One running room: its logic, its tick and its players' links. */
export class Room {
  readonly logic: RoomLogic;
  private readonly links = new Map<number, ServerLink<Uint8Array>>();
  private readonly stopTicking: (() => void) | undefined;
  private departures: { uid: number; reason: string }[] = [];
  private isClosed = false;

  /** Throws if the logic fails to start. */
  constructor(private readonly options: RoomOptions) {
    const { name, protocol, settings, scheduler, log } = options;
    let crash: string | undefined;
    this.logic = options.createLogic({
      name,
      protocol,
      settings,
      scheduler,
      log,
      kick: (uid, reason) => this.kick(uid, reason),
      crash: (reason) => {
        crash = reason;
        log("error", `The room has stopped: ${reason}`);
        if (this.stopTicking !== undefined) this.close("the room has crashed");
      },
    });
    this.logic.start();
    if (crash !== undefined) throw new Error(crash);
    this.stopTicking = startTicker(scheduler, settings.tickRate, (seconds) => this.logic.tick(seconds));
  }

  admit(uid: number, link: ServerLink<Uint8Array>): void {
    const { name, settings } = this.options;
    const { requestTimeout, limits } = settings;
    link.welcome({ uid, room: name, requestTimeout, limits }, new RoomSeat(this, uid));
    this.links.set(uid, link);
    this.logic.manager.join(uid, link);
    this.logic.join(uid);
  }

  /** The logic hears of it later, since this may be called from inside one of its handlers. */
  depart(uid: number, reason: string): void {
    this.links.delete(uid);
    this.logic.manager.leave(uid);
    if (this.departures.push({ uid, reason }) > 1) return;
    this.options.scheduler.soon(() => {
      this.announceDepartures();
      if (this.options.closesWhenEmpty && this.links.size === 0) this.close("empty");
    });
  }

  close(reason: string): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.stopTicking?.();
    for (const link of this.links.values()) link.close(reason);
    this.announceDepartures();
    this.logic.stop(reason);
    this.options.onClosed();
  }

  private kick(uid: number, reason: string): boolean {
    const link = this.links.get(uid);
    link?.close(reason);
    return link !== undefined;
  }

  private announceDepartures(): void {
    while (this.departures.length > 0) {
      const departures = this.departures;
      this.departures = [];
      for (const { uid, reason } of departures) this.logic.leave(uid, reason);
    }
  }
}

class RoomSeat implements Seat<Uint8Array> {
  constructor(
    private readonly room: Room,
    private readonly uid: number,
  ) {}

  request(id: number, replyId: number, bytes: Uint8Array): void {
    this.room.logic.manager.receive(this.uid, id, replyId, bytes);
  }

  leave(reason: string): void {
    this.room.depart(this.uid, reason);
  }
}
