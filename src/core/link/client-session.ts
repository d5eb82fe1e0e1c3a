import type { ClientManager } from "../rpc/client-manager.js";
import { NetError } from "../rpc/net-error.js";
import type { Timer } from "../time/scheduler.js";
import { ClientLink, type DialOptions, type KeptConnection, retryDelay } from "./client-link.js";
import { ErrorReporter, reportWithoutSession } from "./error-reporter.js";
import { type AccountState, type Hello, LONGEST_REPORT, SERVER_STOPPING, type Welcome } from "./frames.js";

/**
 * The events of one join. None of them is called from inside `join`, `leave` or a send.
 * @noSelf
 */
export interface JoinEvents<Bytes> {
  /** Called for each try, since a token or a version may have changed. */
  hello: () => Omit<Hello, "lostKey" | "pass">;
  /** The server has said which account the Hello stands for. */
  onAccount?: (state: AccountState) => void;
  /** Called again each time that the client has rejoined after a lost session. */
  onJoined: (welcome: Welcome) => void;
  /** The server has told the client to join this room. */
  onMove?: (room: string) => void;
  onAway: () => void;
  onBack: () => void;
  /** A session or a join has ended, and so have the requests that were waiting. This is the last event unless `willRejoin` is set. */
  onEnded: (code: number, reason: string, willRejoin: boolean) => void;
  /** Returns what went wrong, if anything did. */
  onReload?: (pack: Bytes) => string | undefined;
  onReloadFailed?: (problem: string) => void;
  onRoomError?: (report: string) => void;
}

export interface RejoinPolicy {
  /** How long the client tries to join afresh after a lost session. */
  readonly rejoinSeconds: number;
  /** Whether it also does so when the server says that it is stopping. */
  readonly awaitsServer?: boolean;
}

/** A lost session, and the tries to join afresh since. */
interface Rejoin {
  readonly lost: Welcome;
  readonly since: number;
  failures: number;
}

const LONGEST_REJOIN_DELAY_SECONDS = 5;

/** Ties a client's manager to one link at a time, and joins afresh when a session is lost. */
export class ClientSession<Value, Bytes, Callback> {
  /** The pass from the latest Welcome, with which a guest keeps its UID. */
  pass = "";
  readonly errors: ErrorReporter;
  private link: ClientLink<Bytes> | undefined = undefined;
  private pending: { timer: Timer; events: JoinEvents<Bytes> } | undefined = undefined;
  /** Set just before a link ends for a change of rooms. */
  private isChanging = false;

  constructor(
    private readonly dialOptions: DialOptions<Bytes>,
    private readonly manager: ClientManager<Value, Bytes, Callback>,
    private readonly policy: RejoinPolicy,
  ) {
    this.errors = new ErrorReporter(() => dialOptions.context.scheduler.now());
  }

  /** True from a join until its last end. */
  isActive(): boolean {
    return this.link !== undefined || this.pending !== undefined;
  }

  /** Sends a script's error in the session or the join that is under way, and otherwise without a session. */
  reportError(text: string, release: number | undefined): void {
    const { context, dial } = this.dialOptions;
    this.errors.add(text, true);
    // The script may yet join in this turn, or leave because of this error.
    context.scheduler.soon(() => {
      if (this.isActive()) return;
      this.errors.sendWaiting((report, take) => reportWithoutSession(context, dial, report, release, take));
    });
  }

  /** A client that is in a room keeps its connection, its channel and its clock, if the server allows that. */
  join(events: JoinEvents<Bytes>): void {
    const { link } = this;
    if (link?.mayKeepConnection() !== true) {
      if (this.isActive()) this.leave();
      return this.open(events, undefined);
    }
    // A game's own function for the token may throw, and then nothing would own the kept connection.
    const hello = events.hello();
    this.isChanging = true;
    this.open(events, undefined, hello, link.keepConnection());
  }

  leave(): void {
    const { pending } = this;
    if (this.link !== undefined) return this.link.close("left");
    this.manager.disconnect();
    if (pending === undefined) return;
    const scheduler = this.dialOptions.context.scheduler;
    scheduler.cancel(pending.timer);
    this.pending = undefined;
    scheduler.soon(() => pending.events.onEnded(NetError.E_DISCONNECTED, "left", false));
  }

  private open(
    events: JoinEvents<Bytes>,
    rejoin: Rejoin | undefined,
    hello = events.hello(),
    kept?: KeptConnection<Bytes>,
  ): void {
    const manager = this.manager;
    manager.expectPeer();
    const link: ClientLink<Bytes> = new ClientLink(
      this.dialOptions,
      { ...hello, room: rejoin?.lost.room ?? hello.room, lostKey: rejoin?.lost.key ?? "", pass: this.pass },
      manager,
      {
        onAccount: (state) => events.onAccount?.(state),
        onWelcome: (welcome, isSameServer) => {
          this.pass = welcome.pass;
          manager.adopt(welcome.limits, welcome.requestTimeout);
          // The link is still reading, and what follows the push belongs to this session.
          manager.onMove = (room) =>
            this.dialOptions.context.scheduler.soon(() => {
              if (this.link === link) events.onMove?.(room);
            });
          manager.connect(link, isSameServer);
          this.errors.connect(link, welcome.reportsPerMinute ?? 0);
          events.onJoined(welcome);
        },
        onAway: () => {
          manager.away();
          events.onAway();
        },
        onBack: () => {
          manager.back();
          events.onBack();
        },
        onReload: (pack) => {
          const problem = events.onReload?.(pack);
          if (problem !== undefined) link.reportFailedReload(problem.slice(0, LONGEST_REPORT));
        },
        onReloadFailed: (problem) => events.onReloadFailed?.(problem),
        onRoomError: (report) => events.onRoomError?.(report),
        onEnded: (reason, byServer, mayRejoin) => {
          const code = byServer && link.welcome === undefined ? NetError.E_REFUSED : NetError.E_DISCONNECTED;
          this.link = undefined;
          this.errors.disconnect();
          const keepsClock = this.isChanging;
          this.isChanging = false;
          manager.disconnect(keepsClock);
          const isStopping = byServer && link.welcome !== undefined && reason === SERVER_STOPPING;
          const rejoins = isStopping ? this.policy.awaitsServer === true : mayRejoin;
          this.onLinkEnded(events, link.welcome, rejoins ? rejoin : false, code, reason);
        },
      },
      kept,
    );
    this.link = link;
  }

  /** `rejoin` is false when the client is to stay out. */
  private onLinkEnded(
    events: JoinEvents<Bytes>,
    lost: Welcome | undefined,
    rejoin: Rejoin | undefined | false,
    code: number,
    reason: string,
  ): void {
    const { context, random } = this.dialOptions;
    const now = context.scheduler.now();
    const next = rejoin !== false && lost !== undefined ? { lost, since: now, failures: 0 } : rejoin;
    const willRejoin =
      next !== false && next !== undefined && now - next.since < this.policy.rejoinSeconds * 1000;
    context.scheduler.soon(() => {
      // Sends are accepted again only now. Otherwise a script that had not yet heard of the end would send into the next session.
      if (this.pending !== undefined) this.manager.expectPeer();
      if (lost !== undefined || !willRejoin) events.onEnded(code, reason, willRejoin);
    });
    if (!willRejoin) return;
    next.failures++;
    const timer = context.scheduler.after(
      retryDelay(next.failures, LONGEST_REJOIN_DELAY_SECONDS, random()),
      () => {
        this.pending = undefined;
        this.open(events, next);
      },
    );
    this.pending = { timer, events };
  }
}
