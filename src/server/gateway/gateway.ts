import type { Authenticate } from "../../api/host/sign-in.js";
import { run } from "../../core/update/job.js";
import type { AnswerOffer } from "../../core/link/channel.js";
import type { LinkContext } from "../../core/link/context.js";
import type { FrameWriter } from "../../core/link/frame-writer.js";
import { type CloseCode, type Hello, NEXT_SESSION } from "../../core/link/frames.js";
import { type Admission, ServerLink } from "../../core/link/server-link.js";
import type { Socket, SocketListener } from "../../core/link/socket.js";
import { warnOnce } from "../../core/log.js";
import type { FairQueue } from "../../core/time/fair-queue.js";
import { writeLeastRelease } from "../../core/update/least-release.js";
import type { Settings } from "../../game/settings.js";
import { addressKey, PendingSockets, workersShare } from "./addresses.js";
import { DecodeThrottle } from "./decode-throttle.js";
import { Join, type JoinContext, type JoinServer, type Origin } from "./join.js";
import { SendBudget } from "./send-budget.js";
import { Session, type SessionLink } from "./session.js";
import { SessionCounts, type SessionLimit, type SessionLimits } from "./session-limits.js";
import { MOST_HOPS, type Transfer } from "./siblings.js";
import { SpentBursts } from "./spent-bursts.js";
import { UserClaims } from "./user-claims.js";

export interface GatewayOptions {
  server: JoinServer;
  context: LinkContext<Uint8Array>;
  authenticate?: Authenticate;
  answerOffer?: AnswerOffer<Uint8Array>;
}

/** An open link. It has a session once its Hello has been let through. */
interface Connection extends Origin {
  session: Session | undefined;
  hasSentHello?: true;
}

/** What is remembered of a session that the server ended, for when its client comes back. */
interface Removal {
  reason: string;
  /** Set if the client may join afresh, which it then does no sooner than this. */
  retryAt: number | undefined;
}

/** A removed client that was away learns of it when it returns, unless this many others have been removed since. */
const MOST_REMOVALS_REMEMBERED = 10_000;
/** A link that ends without a seat in one of these ways has not failed. */
const HANDSHAKE_ENDS = new Set<CloseCode>(["resumed", "answered", "transferred"]);
const LONGEST_REMEMBERED_REASON = 500;
const PROCESS_GONE = "the room's process has gone";
const KEY_BITS = 155;
/** A client rejoins by itself at once, and would otherwise repeat a failing load many times a second. */
const FAILED_JOIN_RETRY_SECONDS = 1;

/** Owns the links of a process: counts them, starts each one's join, and finds a returning client's session. */
export class Gateway implements Admission<Uint8Array>, JoinContext {
  readonly rules: Settings;
  readonly fairQueue: FairQueue;
  readonly answerOffer: AnswerOffer<Uint8Array> | undefined;
  readonly server: JoinServer;
  readonly authenticate: Authenticate | undefined;
  readonly userClaims: UserClaims;
  readonly writer: FrameWriter<Uint8Array>;
  readonly sendBudget: SendBudget;
  readonly warnOnce: (text: string) => void;
  private readonly connections = new Map<SessionLink, Connection>();
  /** The links that have sent no Hello. They do not count as connections, or silent ones could keep players out. */
  private readonly silent: PendingSockets<SessionLink>;
  private readonly limits: SessionLimits;
  private readonly linksByKey = new Map<string, SessionLink>();
  private readonly removals = new Map<string, Removal>();
  private readonly decodeThrottle: DecodeThrottle;
  private readonly spentBursts: SpentBursts;
  /** By change key, the workers to which clients have gone as they changed rooms. */
  private readonly transferredChanges = new Map<string, string>();
  private lastSessionNumber = 0;
  /** A separate set from `warnOnce`: clients choose these texts, and could fill it and so silence our own warnings. */
  private readonly warnOfRollback: (text: string) => void;

  constructor(private readonly options: GatewayOptions) {
    const { server } = options;
    this.server = server;
    this.rules = server.game.settings;
    this.fairQueue = server.fairQueue;
    this.decodeThrottle = new DecodeThrottle(server.scheduler, this.rules.limits.decodeShare);
    this.spentBursts = new SpentBursts(server.scheduler);
    this.limits = server.siblings?.limits ?? new SessionCounts(this.rules.limits, server.scheduler);
    this.answerOffer = options.answerOffer;
    this.writer = options.context.writer;
    this.authenticate = options.authenticate;
    this.userClaims = new UserClaims(server.directory, server.scheduler);
    this.sendBudget = new SendBudget(this.rules.limits, server.scheduler, () => this.connections.keys());
    this.silent = new PendingSockets(workersShare(this.rules.limits, server.siblings?.count), (link) =>
      link.onLost("too many sockets were silent"),
    );
    this.warnOnce = warnOnce(server.log);
    this.warnOfRollback = warnOnce(server.log);
  }

  accept(
    socket: Socket<Uint8Array>,
    address: string,
    isTcp: boolean,
    transfer?: Transfer,
  ): SocketListener<Uint8Array> {
    const link = new ServerLink(this.options.context, this);
    const connection = { address, addressKey: addressKey(address), isTcp, session: undefined, transfer };
    this.connections.set(link, connection);
    this.silent.add(link, connection.addressKey);
    this.decodeThrottle.noteArrival(link, connection.addressKey);
    link.changeKey = transfer?.changeKey;
    if (link.changeKey !== undefined) this.linksByKey.set(link.changeKey, link);
    return link.accept(socket);
  }

  follow(last: SessionLink, next: SessionLink): void {
    const origin = this.connections.get(last)!;
    this.connections.set(next, { ...origin, session: undefined, transfer: undefined });
    this.linksByKey.set(next.changeKey!, next);
    this.silent.add(next, origin.addressKey);
    this.decodeThrottle.noteArrival(next, origin.addressKey);
  }

  /** The limits on connections apply here and not to a resume, so that a full server still takes its own players back. */
  admit(link: SessionLink, hello: Hello): void {
    const connection = this.connections.get(link)!;
    connection.hasSentHello = true;
    this.silent.remove(link);
    // Only a lost session's own worker can end it, or knows why it was removed.
    const worker = this.workerOf(hello.lostKey, link);
    if (worker !== undefined) return this.transfer(link, worker, this.writer.hello(hello));
    const removal = this.removals.get(hello.lostKey);
    if (removal !== undefined && removal.retryAt === undefined) return link.close(removal.reason);
    this.linksByKey
      .get(hello.lostKey)
      ?.close("the connection was lost, and the client has joined afresh", true);

    const { release, rolledBack = 0 } = hello;
    if (rolledBack > 0)
      this.warnOfRollback(`A client says that release ${rolledBack} did not start, and was rolled back`);
    if (release !== undefined && release < this.rules.leastRelease)
      return link.close(writeLeastRelease(this.rules.leastRelease));
    this.limits.enter(connection.addressKey, connection.transfer?.isUnderWay !== true, (limit) => {
      if (limit !== undefined) this.refuse(link, limit);
      else if (link.isOpen) this.startJoin(link, hello, removal?.retryAt);
      else this.limits.leave(connection.addressKey);
    });
  }

  transfer(link: SessionLink, worker: string, greeting: Uint8Array, player?: Uint8Array): void {
    const { scheduler, siblings } = this.server;
    const { address, isTcp, transfer, session } = this.connections.get(link)!;
    const { changeKey } = link;
    const hops = (transfer?.hops ?? 0) + 1;
    if (hops > MOST_HOPS) return link.redirect("", "");
    if (changeKey !== undefined) {
      this.transferredChanges.set(changeKey, worker);
      const { gracePeriod, connectTimeout } = this.rules;
      scheduler.after(gracePeriod + connectTimeout, () => this.transferredChanges.delete(changeKey));
    }
    siblings!.transfer(link.giveUpSocket(), worker, {
      address,
      isTcp,
      greeting,
      hops,
      isUnderWay: session !== undefined,
      changeKey,
      player,
    });
  }

  onErrorReport(link: SessionLink, report: string, skipped: number, release: number | undefined): void {
    const session = this.connections.get(link)?.session;
    this.server.clientErrors.receive(session?.room && session, report, skipped, release);
  }

  register(session: Session): void {
    const { directory, randomText } = this.server;
    session.key = [directory.id, ++this.lastSessionNumber, randomText(KEY_BITS)].join(".");
    this.linksByKey.set(session.key, session.link);
  }

  find(key: string, asking: SessionLink, received: number): SessionLink | undefined {
    const { directory, siblings } = this.server;
    const link = key.endsWith(NEXT_SESSION) ? this.findChanging(key) : this.linksByKey.get(key);
    if (link !== undefined) return link;
    const worker = this.workerOf(key, asking);
    if (worker !== undefined) return void this.transfer(asking, worker, this.writer.resume(key, received));
    const removal = this.removals.get(key);
    const [id] = key.split(".", 1);
    // A worker that was running would have taken the connection.
    if (id !== directory.id && siblings?.isOfThisServer(id) === true)
      return void asking.close(PROCESS_GONE, true);
    if (!directory.hasOtherServers || id === directory.id) {
      asking.close(
        removal?.reason ?? "the session has ended on the server",
        removal === undefined || removal.retryAt !== undefined,
      );
      return undefined;
    }
    directory.request("isAlive", { id }, (isAlive) =>
      isAlive === false ? asking.close(PROCESS_GONE, true) : asking.redirect("", ""),
    );
    return undefined;
  }

  forget(link: SessionLink, reason: string, mayRejoin: boolean, code: CloseCode): void {
    const { counters, log, scheduler, activity } = this.server;
    const { address, addressKey: key, session, hasSentHello } = this.connections.get(link)!;
    this.connections.delete(link);
    if (link.changeKey !== undefined) this.linksByKey.delete(link.changeKey);
    this.silent.remove(link);

    if (code === "redirected") counters.redirects++;
    else if (session?.room === undefined && !HANDSHAKE_ENDS.has(code)) {
      counters.failedHandshakes++;
      if (hasSentHello) activity?.refused(session?.uid || undefined, address, reason);
    }
    if (session === undefined) return;
    this.spentBursts.noteDeparture(key, link.meter!);
    this.limits.leave(key);
    this.linksByKey.delete(session.key);
    if (session.room === undefined) return this.userClaims.withdraw(session);

    activity?.left(session, reason);
    if (code === "limit") log("warn", `Player ${session.uid} was disconnected: ${reason}`);
    const retryAt = code === "join failed" ? scheduler.now() + FAILED_JOIN_RETRY_SECONDS * 1000 : undefined;
    if (retryAt === undefined && (mayRejoin || code === "left")) return;
    this.removals.set(session.key, { reason: reason.slice(0, LONGEST_REMEMBERED_REASON), retryAt });
    if (this.removals.size > MOST_REMOVALS_REMEMBERED)
      this.removals.delete(this.removals.keys().next().value!);
  }

  /** The player may have left, since the messages that waited for its join are still handled then. */
  noteDecode(uid: number, milliseconds: number): void {
    const session = this.userClaims.find(uid);
    // A client that is alone delays nobody.
    if (session !== undefined && this.connections.size > (session.link.isOpen ? 1 : 0))
      this.decodeThrottle.noteDecode(session.link, session.addressKey, milliseconds);
  }

  noteAway(link: SessionLink): void {
    this.spentBursts.noteDeparture(this.connections.get(link)!.addressKey, link.meter!);
  }

  delayOfLargeFrame(link: SessionLink): number {
    return this.decodeThrottle.delayOf(link, this.connections.get(link)!.addressKey);
  }

  /** The sessions that are in a room now. */
  seated(): Session[] {
    return this.userClaims.all().filter(({ room, link }) => room !== undefined && link.isOpen);
  }

  /** In a cluster, those who are still in their handshake start again at another process. */
  closeAll(reason: string): void {
    for (const link of this.connections.keys()) {
      if (this.server.directory.hasOtherServers) link.redirect("", "");
      else link.close(reason, true);
    }
  }

  /** The session of a client whose link was cut as it changed rooms: the next one, or the last if the Change was lost. */
  private findChanging(changeKey: string): SessionLink | undefined {
    const next = this.linksByKey.get(changeKey);
    if (next === undefined) return this.linksByKey.get(changeKey.slice(0, -NEXT_SESSION.length));
    if (next.mayRepeatWelcome()) return next;
    // The client joins afresh, and its first try must not take the seat after that.
    if (this.connections.get(next)!.session?.room === undefined) next.close("left", false, "left");
    return undefined;
  }

  /** The other worker that has the session with this key. A connection that has come from one follows only a change of rooms. */
  private workerOf(key: string, asking: SessionLink): string | undefined {
    const { siblings } = this.server;
    const isFirstWorker = this.connections.get(asking)!.transfer === undefined;
    const worker = this.transferredChanges.get(key) ?? (isFirstWorker ? key.split(".", 1)[0] : "");
    return siblings?.placement.has(worker) === true && worker !== siblings.id ? worker : undefined;
  }

  private refuse(link: SessionLink, limit: SessionLimit): void {
    if (limit === "joins") {
      this.warnOnce("Clients are being refused: an address joins too often (limits.connectionsPerAddress)");
      return link.close("this address has joined too often (limits.connectionsPerAddress)", true);
    }
    this.warnOnce(`Clients are being refused: limits.${limit} has been reached`);
    link.close(`the server is full (limits.${limit})`, true);
  }

  private startJoin(link: SessionLink, hello: Hello, notBefore: number | undefined): void {
    const { scheduler, clientReloads } = this.server;
    const connection = this.connections.get(link)!;
    if (link.changeKey === undefined || connection.transfer !== undefined)
      this.spentBursts.noteArrival(connection.addressKey, link.meter!);
    connection.session = new Session(link, hello, clientReloads, connection.addressKey);
    const join = new Join(this, connection.session, connection);
    const start = (): void => run(join.run(), () => undefined);
    if (notBefore === undefined) start();
    else scheduler.at(notBefore, start);
  }
}
