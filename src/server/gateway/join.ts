// A join, from the client's Hello to its seat. Each step that fails closes or redirects the link, and the job ends.

import { isDeepStrictEqual } from "node:util";
import { deserialize, serialize } from "node:v8";
import type { FrameWriter } from "../../core/link/frame-writer.js";
import { type Job, waitFor } from "../../core/update/job.js";
import type { ClientSettings } from "../../core/settings.js";
import type { Share } from "../../core/time/fair-queue.js";
import type { Address, Answer, Operations, Placement, Request, RoomLease } from "../cluster/store.js";
import type { ServerContext } from "../context.js";
import type { Counters } from "../counters.js";
import {
  explainService,
  explainUnknownKind,
  findKind,
  isService,
  MADE_UP,
  MAIN,
  makeUpName,
  planOf,
  ROOM_NAME,
} from "../kinds.js";
import type { ActivityLog } from "../activity-log.js";
import { type ClientErrors, REPORTS_A_MINUTE } from "../client-errors.js";
import type { ClientReloads } from "../reload/client-reloads.js";
import type { Room } from "../room/room.js";
import type { AddressCounts } from "./addresses.js";
import { Identifier, type IdentifyContext, type Player } from "./identify.js";
import { type Session, sessionIdOf, type SessionLink } from "./session.js";
import type { Siblings, Transfer } from "./siblings.js";
import { evictsOf, REPLACED } from "./user-claims.js";

/** What a join needs of its process. */
export interface JoinServer extends ServerContext {
  readonly settings: ClientSettings;
  readonly counters: Counters;
  /** Undefined unless the process is a worker. */
  readonly siblings: Siblings | undefined;
  readonly clientReloads: ClientReloads;
  readonly clientErrors: ClientErrors;
  readonly activity: ActivityLog | undefined;
  /** The rooms that each address's joins have opened or are asking for. */
  readonly roomsByAddress: AddressCounts;
  /** The time that rooms take to start. */
  readonly startShare: Share;
  /** How many more rooms `limits.rooms` allows. */
  freeRooms(): number;
  find(name: string): Room | undefined;
  mayOpen(name: string): boolean;
  /** Nothing if the room has failed to start, or if the process has begun to stop. */
  open(lease: RoomLease, addressKey: string): Room | undefined;
}

export interface JoinContext extends IdentifyContext {
  readonly server: JoinServer;
  /** Gives the session the key with which its client can resume. */
  register(session: Session): void;
  readonly writer: FrameWriter<Uint8Array>;
  /** Ends the link, and has another worker answer its greeting on the same socket. */
  transfer(link: SessionLink, worker: string, greeting: Uint8Array, player?: Uint8Array): void;
}

export interface Origin {
  /** The client's IP address. */
  readonly address: string;
  /** What the limits count it under. */
  readonly addressKey: string;
  /** Whether it came through the port for native clients. */
  readonly isTcp: boolean;
  /** Set if another worker has passed the connection on. */
  readonly transfer: Transfer | undefined;
}

const TOO_MANY_ROOMS = "this address has opened its share of the server's rooms (limits.rooms)";

/** A Redirect without an address sends a client back to the one that it began with. */
const FIRST_ADDRESS: Address = { url: "", tcpUrl: "" };

const FIRST_RETRY_SECONDS = 0.01;
const LONGEST_RETRY_SECONDS = 0.25;
/** A process reconnects well within this, unless its directory is really gone. */
const OUTAGE_SECONDS = 1.5;

/** Undefined if a copy of the account would differ from it, as for a function or a class. The next worker then asks again. */
function serializePlayer(player: Player): Uint8Array | undefined {
  try {
    const bytes = serialize(player);
    return isDeepStrictEqual(deserialize(bytes), player) ? bytes : undefined;
  } catch {
    return undefined;
  }
}

export class Join {
  private readonly server: JoinServer;
  /** Whether the client takes any room of its kind. */
  private isMatch: boolean;
  private retries = 0;
  private pass = "";

  constructor(
    private readonly context: JoinContext,
    private readonly session: Session,
    private readonly origin: Origin,
  ) {
    const { room, kind = "" } = session.hello;
    this.server = context.server;
    this.isMatch = room === "" && kind !== "";
  }

  *run(): Job<void> {
    const { context, session } = this;
    const { link } = session;

    const identifier = new Identifier(context, session, this.origin.address);
    if (!identifier.isJoin) return yield* this.changeAccount(identifier);
    const known = this.origin.transfer?.player;
    const player = known === undefined ? yield* identifier.identify() : (deserialize(known) as Player);
    if (player === undefined || !link.isOpen) return;
    // A player who names a room may have a seat there, which maintenance does not take away.
    if (this.isKeptOut(player.uid, session.hello.room !== "")) return;
    session.account = player.account;
    session.tokenDigest = player.tokenDigest;
    this.pass = player.pass;
    yield* this.takeUid(player.uid);

    this.retries = 0;
    while (link.isOpen) {
      const room = yield* this.findRoom();
      if (room !== undefined && this.mayEnter(room)) return this.seat(room);
      yield* this.pause();
    }
  }

  /** Closes the link of a player who is banned, or whom maintenance keeps out. */
  private isKeptOut(uid: number, hasSeat: boolean): boolean {
    const { access } = this.server;
    const ban = access.describeBan(uid);
    const reason = ban ?? (hasSeat ? undefined : access.describeMaintenance(uid));
    if (reason !== undefined) this.session.link.close(reason, ban === undefined);
    return reason !== undefined;
  }

  /** A Close without a reason tells the client that its request is done. */
  private *changeAccount(identifier: Identifier): Job<void> {
    const { link } = this.session;
    const change = yield* identifier.changeAccount();
    if (change?.evicts !== undefined && link.isOpen) yield* this.takeUid(change.evicts);
    if (link.isOpen) link.close("", false, "answered");
  }

  /** Ends the UID's last session, and waits until that has been saved, in this process and then in any other. */
  private *takeUid(uid: number): Job<void> {
    const { context, session } = this;
    session.uid = uid;
    context.register(session);
    yield* waitFor<void>((done) => context.userClaims.acquire(session, done));
    while (session.link.isOpen && !(yield* this.claimUser())) yield* this.pause();
  }

  /** Returns whether the directory has given the UID to this session. */
  private *claimUser(): Job<boolean> {
    const { session } = this;
    const { uid, link, key } = session;
    const answer = yield* this.requestDirectory("claimUser", {
      uid,
      sessionId: sessionIdOf(key),
      evicts: evictsOf(session),
      isNew: session.isNewGuest,
    });
    if (answer?.status === "taken" && session.isNewGuest) link.redirect("", "");
    else if (answer?.status === "taken") link.close(REPLACED);
    else if (answer?.status === "granted") session.epoch = answer.epoch;
    return answer?.status === "granted";
  }

  /** The client's room, if it is in this process or can open here now. */
  private *findRoom(): Job<Room | undefined> {
    const { server, isMatch } = this;
    const { uid, link, hello } = this.session;
    const { settings } = server.game;
    const name = isMatch ? makeUpName(hello.kind!, server.randomText) : hello.room || MAIN;
    const kindName = name === MAIN ? MAIN : hello.kind || MAIN;
    const kind = findKind(settings, kindName);
    if (kind === undefined) return void link.close(explainUnknownKind(settings, kindName));
    const service = [name, kindName].find((each) => isService(settings, each));
    if (service !== undefined) return void link.close(explainService(service));
    if (!ROOM_NAME.test(name))
      return void link.close("a room's name has at most 128 characters, and no control characters");
    // Rooms that are running get their turns between one start and the next.
    if (server.find(name) === undefined && server.startShare.isSpent())
      yield (resume) => server.startShare.defer(resume);
    const room = server.find(name);
    if (room !== undefined || !link.isOpen) return room;

    const mayCreate =
      name === MAIN ||
      (!kind.scriptsOnly &&
        (isMatch || !name.includes(MADE_UP)) &&
        server.access.describeMaintenance(uid) === undefined);
    const { addressKey } = this.origin;
    // An address may open no more rooms than are left for the others, so one alone gets half of them.
    const hasOpenedShare =
      name !== MAIN && server.roomsByAddress.get(addressKey) >= Math.max(server.freeRooms(), 1);
    const mayOwn = server.mayOpen(name);
    const place = this.placeForNewRoom(mayOwn);
    const instead = place?.worker === server.directory.id ? undefined : place;
    const request = {
      name,
      plan: mayCreate && !hasOpenedShare ? planOf(kindName, kind) : undefined,
      mayOwn: mayOwn && instead === undefined,
      instead,
    };
    // The request counts as a room, or many joins at once would all pass the check.
    const mayOpen = request.plan !== undefined;
    if (mayOpen) server.roomsByAddress.add(addressKey, 1);
    const placement = isMatch
      ? yield* this.requestDirectory("matchRoom", { ...request, uid, kind: kindName })
      : yield* this.requestDirectory("claimRoom", request);
    if (mayOpen) server.roomsByAddress.add(addressKey, -1);
    const goesThere =
      placement?.status === "elsewhere"
        ? placement.address.worker === place?.worker
        : placement?.status === "granted";
    if (place?.worker !== undefined && !goesThere) server.siblings!.placement.takeBack(place.worker);
    if (placement?.status === "none" && this.isKeptOut(uid, false)) return undefined;
    if (placement?.status !== "none" || mayOpen || !mayCreate) return this.follow(placement);
    this.context.warnOnce(`Joins are being refused: ${TOO_MANY_ROOMS.replace("this", "an")}`);
    return void link.close(TOO_MANY_ROOMS, true);
  }

  /** Where the room is to open if it is not running. Undefined leaves that to this process, or else to the directory. */
  private placeForNewRoom(mayOwn: boolean): Address | undefined {
    const { directory, siblings } = this.server;
    if (mayOwn && this.origin.transfer?.isUnderWay === true) return undefined;
    // The proxy spreads new rooms. They would otherwise all open where the lobby is, whose players keep their connections.
    if (directory.hasOtherServers && this.session.link.changeKey !== undefined) return FIRST_ADDRESS;
    const worker = siblings?.placement.choose(mayOwn ? undefined : siblings.id);
    return worker === undefined ? undefined : { url: "", worker };
  }

  /** A room that was granted opens even if the client has gone since, because the directory counts it as ours. */
  private follow(placement: Placement | undefined): Room | undefined {
    const { server } = this;
    const { link } = this.session;
    if (placement?.status === "granted") {
      const room = server.open(placement.roomLease, this.origin.addressKey);
      if (room?.isOpen() === true) return room;
      if (room !== undefined) link.close("the room closed as it started");
      // A process that is stopping leaves the room to another.
      else if (server.whyNoRoomOpens() === undefined) link.close("the room could not start", true);
    } else if (placement?.status === "yours") return server.find(placement.name);
    else if (placement?.status === "elsewhere") this.redirect(placement.address);
    else if (placement?.status === "none" && !this.isMatch && this.isBackAfterRestart()) this.isMatch = true;
    else if (placement?.status === "none")
      link.close(this.isMatch ? "no room of this kind has a free seat" : "there is no such room");
    else if (placement?.status === "full") {
      const reason = server.whyNoRoomOpens();
      if (reason !== undefined) link.close(reason, true);
    }
    return undefined;
  }

  /** A client that had asked for any room of a kind names that room when it rejoins, and a restart has ended the room. */
  private isBackAfterRestart(): boolean {
    const { lostKey, kind = "" } = this.session.hello;
    const { directory, siblings } = this.server;
    const isOwn = siblings?.isOfThisServer(lostKey) ?? lostKey.startsWith(`${directory.id}.`);
    return !directory.hasOtherServers && kind !== "" && lostKey !== "" && !isOwn;
  }

  private redirect(address: Address): void {
    const { link } = this.session;
    const { worker = "" } = address;
    if (this.server.siblings?.isOfThisServer(worker) === true) return this.transferTo(worker);
    const url = this.urlOf(address);
    if (url === undefined) link.close("the room's process has no public address for native clients");
    else if (address.url !== this.server.directory.address?.url) link.redirect(url, this.pass);
    else {
      this.context.warnOnce(
        `Joins are waiting for another process with the public address ${url}. Unless it has just died, give each its own.`,
      );
    }
  }

  /** The join tries again if the worker has yet to start, or has died and still has its lease. */
  private transferTo(worker: string): void {
    const { context, pass } = this;
    const { link, hello, uid, account, tokenDigest } = this.session;
    if (!link.isOpen || !this.server.siblings!.placement.has(worker)) return;
    const greeting = context.writer.hello({ ...hello, pass: pass || hello.pass });
    context.transfer(link, worker, greeting, serializePlayer({ uid, account, pass, tokenDigest }));
  }

  /** A join of a room that is closing waits for its successor, which then sees what the room saved. */
  private mayEnter(room: Room): boolean {
    const { uid, link, hello } = this.session;
    const { name, kind } = room.lease;
    room.flushMessages();
    if (room.isOpen()) this.isKeptOut(uid, room.seats.has(uid));
    const refusal =
      hello.kind && hello.kind !== kind ? `the room is of the kind "${kind}"` : room.refusalOf(uid);
    if (link.isOpen && room.isOpen() && refusal === undefined) return true;
    if (this.isMatch) this.server.directory.notify("updateRoom", { name, uid, ...room.occupancy() });
    else if (refusal !== undefined && room.isOpen()) link.close(refusal);
    return false;
  }

  private seat(room: Room): void {
    const { server, session } = this;
    const { uid, link, key, account } = session;
    const { requestTimeout, limits } = server.settings;
    const { gracePeriod } = server.game.settings;
    const home = this.urlOf(server.directory.address) ?? "";
    session.roomName = room.lease.name;
    session.address = this.origin.address;
    session.joinedAt = server.store.now();
    link.welcome(
      {
        uid,
        room: room.lease.name,
        key,
        gracePeriod,
        requestTimeout,
        limits,
        pass: this.pass,
        home,
        reportsPerMinute: REPORTS_A_MINUTE,
        takesChanges: true,
      },
      session,
    );
    server.counters.noteJoin(session.hello);
    server.clientReloads.catchUp(session);
    if (!link.isOpen) return;
    session.room = room;
    server.activity?.joined(session);
    room.receive({ type: "join", uid, account, epoch: session.epoch });
  }

  /** Waits before the next try. The handshake's own timeout ends the tries. */
  private *pause(): Job<void> {
    const { directory, scheduler } = this.server;
    const { link } = this.session;
    if (!link.isOpen) return;
    if (directory.secondsDisconnected() > OUTAGE_SECONDS)
      return link.redirect("", "", "the server cannot reach its directory; try again");
    const seconds = Math.min(FIRST_RETRY_SECONDS * 2 ** this.retries++, LONGEST_RETRY_SECONDS);
    yield (resume) => void scheduler.after(seconds, resume);
  }

  private requestDirectory<Name extends keyof Operations>(
    name: Name,
    request: Request<Name>,
  ): Job<Answer<Name>> {
    return waitFor((done) => this.server.directory.request(name, request, done));
  }

  private urlOf(address: Address | undefined): string | undefined {
    return this.origin.isTcp ? address?.tcpUrl : address?.url;
  }
}
