import { inspect } from "node:util";
import { logThrown } from "../../core/js/typed.js";
import type { AnswerOffer } from "../../core/link/channel.js";
import type { LinkContext } from "../../core/link/context.js";
import type { Hello } from "../../core/link/frames.js";
import { type Admission, REDIRECTED, ServerLink } from "../../core/link/server-link.js";
import type { Socket, SocketListener } from "../../core/link/socket.js";
import { type Log, warnOnce } from "../../core/log.js";
import { writeLeastRelease } from "../../core/update/least-release.js";
import type { Settings } from "../../game/settings.js";
import type { Authenticate, Identity, Refusal } from "../../api/host/sign-in.js";
import { UserClaims } from "./user-claims.js";
import type { Directory } from "../cluster/directory.js";
import type { Session, PlayerLink } from "./session.js";
import { MAIN } from "../kinds.js";
import { guestPassFor, uidOnPass } from "./passes.js";
import type { Counters } from "../counters.js";

interface Visit {
  readonly address: string;
  readonly isTcp: boolean;
  session: Session | undefined;
}

export interface GatewayOptions {
  settings: Settings;
  context: LinkContext<Uint8Array>;
  log: Log;
  /** An unguessable integer from 0 to 2^31-1. */
  random: () => number;
  randomText: (bits: number) => string;
  directory: Directory;
  counters: Counters;
  authenticate?: Authenticate;
  answerOffer?: AnswerOffer<Uint8Array>;
  enter: (session: Session) => void;
}

/** A removed client that was away learns of it when it returns, unless this many others have been removed since. */
const MOST_REMOVALS_REMEMBERED = 10_000;
const LONGEST_REMEMBERED_REASON = 500;
const KEY_BITS = 155;
const REFUSED = "sign-in was refused";

/** Decides who gets in, and as whom; and finds a returning client's session. */
export class Gateway implements Admission<Uint8Array> {
  readonly rules: Settings;
  readonly answerOffer: AnswerOffer<Uint8Array> | undefined;
  readonly userClaims: UserClaims;
  private readonly visits = new Map<PlayerLink, Visit>();
  private readonly perAddress = new Map<string, number>();
  private readonly sessions = new Map<string, PlayerLink>();
  private readonly removals = new Map<string, string>();
  private lastVisit = 0;
  private readonly warnOnce: (text: string) => void;
  /** Apart, since clients choose its texts and could use up the memory of the other. */
  private readonly warnOfRollback: (text: string) => void;

  constructor(private readonly options: GatewayOptions) {
    this.rules = options.settings;
    this.answerOffer = options.answerOffer;
    this.userClaims = new UserClaims(options.directory, options.context.scheduler, options.enter);
    this.warnOnce = warnOnce(options.log);
    this.warnOfRollback = warnOnce(options.log);
  }

  accept(socket: Socket<Uint8Array>, address: string, isTcp: boolean): SocketListener<Uint8Array> {
    const link = new ServerLink(this.options.context, this);
    this.visits.set(link, { address, isTcp, session: undefined });
    this.perAddress.set(address, (this.perAddress.get(address) ?? 0) + 1);
    return link.accept(socket);
  }

  /** The limits on connections apply here and not to a resume, so that a full server still takes its own back. */
  admit(link: PlayerLink, hello: Hello): void {
    const { authenticate, log } = this.options;
    const visit = this.visits.get(link)!;
    const removal = this.removals.get(hello.lostKey);
    if (removal !== undefined) return link.close(removal);
    this.sessions
      .get(hello.lostKey)
      ?.close("the connection was lost, and the client has joined afresh", true);
    const { release, rolledBack = 0 } = hello;
    if (rolledBack > 0)
      this.warnOfRollback(`A client says that release ${rolledBack} did not start, and was rolled back`);
    if (release !== undefined && release < this.rules.leastRelease)
      return link.close(writeLeastRelease(this.rules.leastRelease));
    const passed = this.passedLimit(visit.address);
    if (passed !== undefined) {
      this.warnOnce(`Clients are being refused: limits.${passed} has been reached`);
      return link.close(`the server is full (limits.${passed})`, true);
    }
    if (authenticate === undefined) return this.admitGuest(link, hello);
    const attempt = {
      token: hello.token,
      room: hello.room || (hello.kind ? "" : MAIN),
      kind: hello.kind || undefined,
      address: visit.address,
      release: hello.release,
      rolledBack: hello.rolledBack,
    };
    void (async () => {
      try {
        const verdict = await authenticate(attempt);
        if (!verdict) return link.close(hello.token === "" ? `${REFUSED}: no token was given` : REFUSED);
        const { uid, account, refused } = verdict as Identity & Partial<Refusal>;
        if (refused !== undefined) return link.close(`${REFUSED}: ${refused}`);
        if (typeof uid !== "number" || uid !== (uid | 0))
          throw new TypeError(`authenticate must give a uid that is an int32 number, not ${inspect(uid)}`);
        if (this.visits.has(link)) this.claim(link, hello, { uid, account }, false);
      } catch (error) {
        logThrown(log, error);
        link.close("sign-in has failed", true);
      }
    })();
  }

  find(key: string, asking: PlayerLink): PlayerLink | undefined {
    const { directory } = this.options;
    const session = this.sessions.get(key);
    if (session !== undefined) return session;
    const removal = this.removals.get(key);
    const [id] = key.split(".", 1);
    if (directory.address === undefined || id === directory.id) {
      asking.close(removal ?? "the session has ended on the server", removal === undefined);
      return undefined;
    }
    directory.ask("isAlive", { id }, (isAlive) =>
      isAlive === false ? asking.close("the room's process has gone", true) : asking.redirect("", ""),
    );
    return undefined;
  }

  forget(link: PlayerLink, reason: string, mayRejoin: boolean): void {
    const { counters, log } = this.options;
    const { address, session } = this.visits.get(link)!;
    this.visits.delete(link);
    const others = this.perAddress.get(address)! - 1;
    if (others === 0) this.perAddress.delete(address);
    else this.perAddress.set(address, others);
    if (reason === REDIRECTED) counters.redirects++;
    else if (session?.stage !== "seated" && reason !== "resumed") counters.failedHandshakes++;
    if (session === undefined) return;
    this.sessions.delete(session.key);
    if (session.stage !== "seated") return this.userClaims.release(session);
    if (/limits\./.test(reason)) log("warn", `Player ${session.uid} was disconnected: ${reason}`);
    if (mayRejoin || reason === "left") return;
    this.removals.set(session.key, reason.slice(0, LONGEST_REMEMBERED_REASON));
    if (this.removals.size > MOST_REMOVALS_REMEMBERED)
      this.removals.delete(this.removals.keys().next().value!);
  }

  passOf({ uid }: Session): string {
    return this.options.authenticate === undefined ? guestPassFor(uid, this.options.directory.secret) : "";
  }

  /** In a cluster, those who are still in their handshake start again at another process. */
  closeAll(reason: string): void {
    const isAlone = this.options.directory.address === undefined;
    for (const link of this.visits.keys()) {
      if (isAlone) link.close(reason);
      else link.redirect("", "");
    }
  }

  private passedLimit(address: string): string | undefined {
    const { connections, connectionsPerAddress } = this.rules.limits;
    if (this.visits.size > connections) return "connections";
    // A proxy or a load test on this machine speaks for many.
    const isLocal = /^(127\.|::1$|$)/.test(address);
    return !isLocal && this.perAddress.get(address)! > connectionsPerAddress
      ? "connectionsPerAddress"
      : undefined;
  }

  private admitGuest(link: PlayerLink, hello: Hello): void {
    const known = uidOnPass(hello.pass ?? "", this.options.directory.secret);
    this.claim(link, hello, { uid: known ?? this.newUid() }, known === undefined);
  }

  private newUid(): number {
    let uid: number;
    do uid = this.options.random();
    while (uid === 0 || this.userClaims.has(uid));
    return uid;
  }

  private claim(link: PlayerLink, hello: Hello, { uid, account }: Identity, isNewGuest: boolean): void {
    const { directory, randomText } = this.options;
    const visit = this.visits.get(link)!;
    const key = [directory.id, ++this.lastVisit, randomText(KEY_BITS)].join(".");
    visit.session = {
      link,
      hello,
      uid,
      account,
      key,
      isNewGuest,
      isTcp: visit.isTcp,
      stage: "claiming",
      tries: 0,
    };
    this.sessions.set(key, link);
    this.userClaims.claim(visit.session);
  }
}
