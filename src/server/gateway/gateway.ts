import type { Authenticate } from "../../api/host/sign-in.js";
import { run } from "../../core/update/job.js";
import type { AnswerOffer } from "../../core/link/channel.js";
import type { LinkContext } from "../../core/link/context.js";
import { type CloseCode, type Hello, NEXT_SESSION } from "../../core/link/frames.js";
import { type Admission, ServerLink } from "../../core/link/server-link.js";
import type { Socket, SocketListener } from "../../core/link/socket.js";
import { warnOnce } from "../../core/log.js";
import type { FairQueue } from "../../core/time/fair-queue.js";
import { writeLeastRelease } from "../../core/update/least-release.js";
import type { Settings } from "../../game/settings.js";
import { AddressCounts, addressKey, PendingSockets } from "./addresses.js";
import { DecodeThrottle } from "./decode-throttle.js";
import { Join, type JoinContext, type JoinServer, type Origin } from "./join.js";
import { JoinRates } from "./join-rates.js";
import { SendBudget } from "./send-budget.js";
import { Session, type SessionLink } from "./session.js";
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
const LONGEST_REMEMBERED_REASON = 500;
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
  readonly sendBudget: SendBudget;
  readonly warnOnce: (text: string) => void;
  private readonly connections = new Map<SessionLink, Connection>();
  /** The links that have sent no Hello. They do not count as connections, or silent ones could keep players out. */
  private readonly silent: PendingSockets<SessionLink>;
  private sessionCount = 0;
  private readonly sessionsByAddress = new AddressCounts();
  private readonly linksByKey = new Map<string, SessionLink>();
  private readonly removals = new Map<string, Removal>();
  private readonly decodeThrottle: DecodeThrottle;
  private readonly spentBursts: SpentBursts;
  private readonly joinRates: JoinRates;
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
    this.joinRates = new JoinRates(server.scheduler, this.rules.limits.connectionsPerAddress);
    this.answerOffer = options.answerOffer;
    this.authenticate = options.authenticate;
    this.userClaims = new UserClaims(server.directory, server.scheduler);
    this.sendBudget = new SendBudget(this.rules.limits, server.scheduler, () => this.connections.keys());
    this.silent = new PendingSockets(this.rules.limits, (link) =>
      link.onLost("too many sockets were silent"),
    );
    this.warnOnce = warnOnce(server.log);
    this.warnOfRollback = warnOnce(server.log);
  }

  accept(socket: Socket<Uint8Array>, address: string, isTcp: boolean): SocketListener<Uint8Array> {
    const link = new ServerLink(this.options.context, this);
    const connection = { address, addressKey: addressKey(address), isTcp, session: undefined };
    this.connections.set(link, connection);
    this.silent.add(link, connection.addressKey);
    this.decodeThrottle.noteArrival(link, connection.addressKey);
    return link.accept(socket);
  }

  follow(last: SessionLink, next: SessionLink): void {
    const origin = this.connections.get(last)!;
    this.connections.set(next, { ...origin, session: undefined });
    this.linksByKey.set(next.changeKey!, next);
    this.silent.add(next, origin.addressKey);
    this.decodeThrottle.noteArrival(next, origin.addressKey);
  }

  /** The limits on connections apply here and not to a resume, so that a full server still takes its own players back. */
  admit(link: SessionLink, hello: Hello): void {
    const { scheduler, clientReloads } = this.server;
    const connection = this.connections.get(link)!;
    connection.hasSentHello = true;
    this.silent.remove(link);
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
    const limit = this.exceededLimit(connection.addressKey);
    if (limit !== undefined) {
      this.warnOnce(`Clients are being refused: limits.${limit} has been reached`);
      return link.close(`the server is full (limits.${limit})`, true);
    }
    if (!this.joinRates.take(connection.addressKey)) {
      this.warnOnce("Clients are being refused: an address joins too often (limits.connectionsPerAddress)");
      return link.close("this address has joined too often (limits.connectionsPerAddress)", true);
    }

    if (link.changeKey === undefined) this.spentBursts.noteArrival(connection.addressKey, link.meter!);
    this.sessionCount++;
    this.sessionsByAddress.add(connection.addressKey, 1);
    const join = new Join(
      this,
      (connection.session = new Session(link, hello, clientReloads, connection.addressKey)),
      connection,
    );
    const start = (): void => run(join.run(), () => undefined);
    if (removal?.retryAt === undefined) start();
    else scheduler.at(removal.retryAt, start);
  }

  onErrorReport(link: SessionLink, report: string, skipped: number): void {
    const session = this.connections.get(link)?.session;
    this.server.clientErrors.receive(session?.room && session, report, skipped);
  }

  register(session: Session): void {
    const { directory, randomText } = this.server;
    session.key = [directory.id, ++this.lastSessionNumber, randomText(KEY_BITS)].join(".");
    this.linksByKey.set(session.key, session.link);
  }

  find(key: string, asking: SessionLink): SessionLink | undefined {
    const { directory } = this.server;
    const link = key.endsWith(NEXT_SESSION) ? this.findChanging(key) : this.linksByKey.get(key);
    if (link !== undefined) return link;
    const removal = this.removals.get(key);
    const [id] = key.split(".", 1);
    if (!directory.isShared || id === directory.id) {
      asking.close(
        removal?.reason ?? "the session has ended on the server",
        removal === undefined || removal.retryAt !== undefined,
      );
      return undefined;
    }
    directory.request("isAlive", { id }, (isAlive) =>
      isAlive === false ? asking.close("the room's process has gone", true) : asking.redirect("", ""),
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
    else if (session?.room === undefined && code !== "resumed" && code !== "answered") {
      counters.failedHandshakes++;
      if (hasSentHello) activity?.refused(session?.uid || undefined, address, reason);
    }
    if (session === undefined) return;
    this.spentBursts.noteDeparture(key, link.meter!);
    this.sessionCount--;
    this.sessionsByAddress.add(key, -1);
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
      if (this.server.directory.isShared) link.redirect("", "");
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

  private exceededLimit(key: string): string | undefined {
    const { connections, connectionsPerAddress } = this.rules.limits;
    if (this.sessionCount >= connections) return "connections";
    return this.sessionsByAddress.get(key) >= connectionsPerAddress ? "connectionsPerAddress" : undefined;
  }
}
