import { InputError } from "../../core/js/input-error.js";
import type { Timer } from "../../core/time/scheduler.js";
import type { Bus, Subject } from "../../server/cluster/bus.js";
import type { RoomEvent } from "../../server/room/events.js";
import { findCredential } from "../accounts/tables.js";
import { Mutex, type Sql } from "../store/database/database.js";
import type { Store } from "../store/store.js";
import * as tables from "./tables.js";
import type { AccessChange, Ban, Maintenance } from "./tables.js";

/** How soon a process learns of a change that the bus has not told it of, such as one by `tidewire store`. */
export const POLL_SECONDS = 1;
export const LONGEST_REASON = 300;
/** A longer ban is better given without an end. */
const LONGEST_BAN_SECONDS = 100 * 365 * 86_400;
const CHANGED: Subject<null> = "access.changed";

/** What this needs of a player's session. */
export interface LiveSession {
  readonly link: { close(reason: string): void };
  readonly room: { receive(event: RoomEvent): unknown } | undefined;
  /** The digest of the account's token with which it has joined, if it has joined with one. */
  tokenDigest: string | undefined;
}

/**
 * Who may play: bans, maintenance, and the end of sessions whose account has changed. The store has the truth, and each
 * process keeps a copy. So a join never waits for this, and a ban holds while the database is down.
 */
export class PlayerAccess {
  maintenance: Maintenance | undefined;
  /** Each is called when maintenance may have started, changed or ended. */
  readonly onMaintenance: (() => void)[] = [];
  private bans = new Map<number, Ban>();
  private lastChange = 0;
  private readonly mutex = new Mutex();
  private poll: Timer | undefined;
  private isClosed = false;

  constructor(
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly sessionOf: (uid: number) => LiveSession | undefined,
  ) {
    bus.handle(CHANGED, (_, from) => void (from !== bus.id && this.catchUp()));
  }

  /** Reads the store, and from then on follows it. A server whose store is its own alone, as in a test, need not. */
  async start(): Promise<void> {
    if (this.store.exists()) {
      this.lastChange = await this.store.read(tables.readLastChange);
      await this.apply({ type: "all" });
    }
    this.pollLater();
  }

  close(): void {
    this.isClosed = true;
    this.store.scheduler.cancel(this.poll);
  }

  banOf(uid: number): Ban | undefined {
    const ban = this.bans.get(uid);
    return ban !== undefined && this.isInForce(ban) ? ban : undefined;
  }

  /** What a banned player is told. */
  describeBan(uid: number): string | undefined {
    const ban = this.banOf(uid);
    if (ban === undefined) return undefined;
    const end = ban.expiresAt === null ? "" : ` until ${new Date(ban.expiresAt).toISOString().slice(0, 19)}Z`;
    return `this player is banned${end}${ban.reason === "" ? "" : `: ${ban.reason}`}`;
  }

  /** What a player whom maintenance keeps out is told. */
  describeMaintenance(uid: number): string | undefined {
    const { maintenance } = this;
    if (maintenance === undefined || maintenance.allowed.includes(uid)) return undefined;
    return `the game is closed for maintenance${maintenance.message === "" ? "" : `: ${maintenance.message}`}`;
  }

  /** Throws an `InputError` for wrong terms. `ban` then puts the result in force. */
  makeBan(uid: number, { seconds, reason = "" }: { seconds?: number; reason?: string }): Ban {
    if (uid !== (uid | 0)) throw new InputError(`${uid} is not a UID`);
    if (seconds !== undefined && !(seconds > 0 && seconds <= LONGEST_BAN_SECONDS))
      throw new InputError(
        "a ban lasts more than 0 seconds and at most 100 years; leave the time out for one without an end",
      );
    const bannedAt = this.store.now();
    const expiresAt = seconds === undefined ? null : bannedAt + Math.ceil(seconds * 1000);
    // A script may pass a player's text, and a ban must not fail for that. PostgreSQL takes no zero byte.
    const kept = reason.slice(0, LONGEST_REASON).toWellFormed().replaceAll("\0", "");
    return { uid, reason: kept, bannedAt, expiresAt };
  }

  async ban(ban: Ban): Promise<void> {
    await this.change(async (sql) => {
      await tables.writeBan(sql, ban);
      await tables.deleteExpiredBans(sql, ban.bannedAt);
    });
  }

  /** Resolves with whether the player was banned. */
  async unban(uid: number): Promise<boolean> {
    const ban = await this.change((sql) => tables.deleteBan(sql, uid));
    return ban !== undefined && this.isInForce(ban);
  }

  setMaintenance(maintenance: Maintenance | undefined): Promise<void> {
    return this.change((sql) => tables.writeMaintenance(sql, maintenance));
  }

  /** Runs a transaction that calls `addChange`, and has every process apply that. This one has when it resolves. */
  async change<Result>(body: (sql: Sql) => Promise<Result>): Promise<Result> {
    const result = await this.store.write(body);
    this.bus.broadcast(CHANGED, null);
    await this.catchUp();
    return result;
  }

  private isInForce({ expiresAt }: Ban): boolean {
    return expiresAt === null || expiresAt > this.store.now();
  }

  private pollLater(): void {
    if (this.isClosed) return;
    this.poll = this.store.scheduler.after(
      POLL_SECONDS,
      () => void this.catchUp().then(() => this.pollLater()),
    );
  }

  /** If the database fails, the next poll goes on from the same change. */
  private catchUp(): Promise<void> {
    return this.mutex.run(() => this.applyChanges()).catch(() => undefined);
  }

  private async applyChanges(): Promise<void> {
    const { store, lastChange } = this;
    if (!store.exists()) return;
    const rows = await store.read((sql) => tables.readChanges(sql, lastChange));
    // The last change is gone if this process has fallen far behind, or if the database has been put back.
    if ((rows.at(0)?.number ?? 0) !== lastChange && !(lastChange === 0 && rows[0].number === 1)) {
      const last = rows.length > 0 ? rows[0].number - 1 : await store.read(tables.readLastChange);
      await this.apply({ type: "all" });
      this.lastChange = last;
    }
    for (const { number, value } of rows) {
      if (number > this.lastChange) await this.apply(JSON.parse(value) as AccessChange);
      this.lastChange = number;
    }
  }

  private async apply(change: AccessChange): Promise<void> {
    const { store } = this;
    if (change.type === "all" || change.type === "maintenance") {
      this.maintenance = await store.read(tables.readMaintenance);
      for (const listener of this.onMaintenance) listener();
    }
    if (change.type === "all") {
      const bans = await store.read((sql) => tables.readBans(sql, store.now()));
      this.bans = new Map(bans.map((ban) => [ban.uid, ban]));
      for (const { uid } of bans) this.endIfBanned(uid);
    } else if (change.type === "ban") {
      const ban = await store.read((sql) => tables.readBan(sql, change.uid));
      if (ban === undefined) this.bans.delete(change.uid);
      else this.bans.set(change.uid, ban);
      this.endIfBanned(change.uid);
    } else if (change.type === "erased") {
      const session = this.sessionOf(change.uid);
      this.bans.delete(change.uid);
      session?.room?.receive({ type: "erased", uid: change.uid });
      session?.link.close("this player's data has been erased");
    } else if (change.type === "revoked" || change.type === "password") await this.endIfSignedOut(change);
  }

  private endIfBanned(uid: number): void {
    const reason = this.describeBan(uid);
    if (reason !== undefined) this.sessionOf(uid)?.link.close(reason);
  }

  /** The player may have signed in again since the change, so a session stays if its token is still good. */
  private async endIfSignedOut(change: Extract<AccessChange, { uid: number }>): Promise<void> {
    const session = this.sessionOf(change.uid);
    if (session === undefined) return;
    if (change.type === "password" && session.tokenDigest === change.from) session.tokenDigest = change.to;
    const key = session.tokenDigest;
    // Another service has vouched for a session without a token, and a password has nothing to do with that.
    if (key === undefined && change.type === "password") return;
    const isGood = async (sql: Sql): Promise<boolean> =>
      key !== undefined &&
      (
        (await findCredential(sql, { kind: "session", key })) ??
        (await findCredential(sql, { kind: "device", key }))
      )?.uid === change.uid;
    if (!(await this.store.read(isGood))) session.link.close("this device has been signed out");
  }
}
