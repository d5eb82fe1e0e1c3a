import type { Emitter } from "../../api/implementation.js";
import type { client as predictionEvents } from "../../services/prediction/declaration.js";
import {
  type LoadPrediction,
  ScriptPrediction,
} from "../../services/prediction/portable/script-prediction.js";
import {
  ClientAccount,
  type CredentialStore,
  type OnAnswer,
  type SignInOptions,
} from "../../services/accounts/portable/client-account.js";
import type { client as sessionEvents } from "../../services/rooms/declaration.js";
import type { JoinChoice, OnJoinEnded } from "../../services/rooms/portable/client.js";
import type { client as updateEvents } from "../../services/updates/declaration.js";
import type { client as worldEvents } from "../../services/world/declaration.js";
import { ScriptWorld } from "../../services/world/portable/script-world.js";
import { type DialOptions, retryDelay } from "../../core/link/client-link.js";
import { ClientSession, type RejoinPolicy } from "../../core/link/client-session.js";
import { DATABASE_DOWN, type Hello, SERVER_STOPPING } from "../../core/link/frames.js";
import type { ClientManager } from "../../core/rpc/client-manager.js";
import { NetError, SUCCESS } from "../../core/rpc/net-error.js";
import type { ClientSettings } from "../../core/settings.js";
import type { Timer } from "../../core/time/scheduler.js";
import { rollbackPrefix } from "../../core/update/rollback-report.js";
import type { ClientLua, UpdatableSnapshot } from "../../core/client/lua.js";
import type { Edit } from "../../core/client/snapshot.js";
import { type Releases, ScriptUpdates } from "../../services/updates/portable/script-updates.js";

const LONGEST_RETRY_SECONDS = 5;

/** @noSelf */
export interface GameClientOptions<Bytes> extends RejoinPolicy {
  settings: ClientSettings;
  /** A headless client can also call `os.exit`. */
  isHeadless: boolean;
  /** `Client.Bot`. */
  number?: number;
  dialOptions: DialOptions<Bytes>;
  loadPrediction: LoadPrediction;
  /**
   * With `awaitsServer`, a join without a callback is tried until the server is there, and `OnDisconnect` hears of the
   * first failure. If this is set, `OnDisconnect` hears of no failed try of the automatic join.
   */
  isAutoJoinSilent?: boolean;
  /** The defaults for a join: its room, kind and token, whose edits to take, and a guest's pass from an earlier run. */
  hello: Omit<Hello, "lostKey">;
  /** Without it, an account lasts as long as this client. */
  credentials?: CredentialStore;
  onJoined?: () => void;
  /** This client has taken an edit from the server. With a `problem`, the client or the server has refused the edit. */
  onReload?: (problem: string | undefined) => void;
  /** With this, the client asks for its room's errors, which only `dev` gives. */
  onRoomError?: (report: string) => void;
  /** A join has failed or a session has ended. The script's own callback has run already. */
  onEnded?: (reason: string, hadJoined: boolean, willRejoin: boolean) => void;
  /** The link has gone down, or has come back. */
  onAway?: (isAway: boolean) => void;
}

/** Opens the body of a Reload frame. `follows` is whose edits the client takes after this one. */
export type ReadEdit<Bytes> = (this: void, pack: Bytes) => { edit: Edit<Bytes>; follows: string };

/** A client's script, with the events of each service that a client has. */
export type GameScript<Value, Bytes> = ClientLua<Value, Bytes> &
  Emitter<typeof sessionEvents> &
  Emitter<typeof predictionEvents> &
  Emitter<typeof updateEvents> &
  Emitter<typeof worldEvents> & {
    /** As `emit("setEntityState", ...)`. A decoded message is no plain value in WebAssembly, so each host passes it on itself. */
    setEntityState(id: number, state: Value): void;
  };

/** One call of `Client:Join`, or the automatic join. */
interface JoinCall {
  readonly choice: JoinChoice;
  /** Until the join has succeeded or failed for the first time. */
  callback: OnJoinEnded | undefined;
  /** Whether another try follows if the server or its database is down. This ends when the join has succeeded. */
  awaitsServer: boolean;
  /** Whether such a try fails without a call of `OnDisconnect`. */
  isSilent: boolean;
}

/** What a client does for its script, on every host: joins, edits and releases. The client's services build on it. */
export class GameClient<Value, Bytes> {
  readonly updates: ScriptUpdates<Value, Bytes>;
  readonly world: ScriptWorld<Value, Bytes>;
  readonly prediction: ScriptPrediction<Value, Bytes>;
  readonly account: ClientAccount<Bytes>;
  hasCalledJoin = false;
  /** Whose edits the client takes: see `Hello`. */
  follows: string;
  readonly session: ClientSession<Value, Bytes, number>;
  private latestJoin: JoinCall | undefined = undefined;
  /** How often the script has called `Client:Join` or `Client:Leave`. */
  private choices = 0;
  /** The game with every edit that the server has sent. After a failed reload it is ahead of what the script runs. */
  private newest: UpdatableSnapshot<Bytes>;
  private token: string;
  private retry: Timer | undefined = undefined;
  private failures = 0;

  constructor(
    readonly script: GameScript<Value, Bytes>,
    readonly manager: ClientManager<Value, Bytes, number>,
    releases: Releases<Bytes> | undefined,
    private readonly readEdit: ReadEdit<Bytes>,
    readonly options: GameClientOptions<Bytes>,
  ) {
    this.newest = script.snapshot;
    this.follows = options.hello.follows;
    this.token = options.hello.token;
    this.updates = new ScriptUpdates(script, releases, () => manager.rereadStates());
    this.session = new ClientSession(options.dialOptions, manager, options);
    this.session.pass = options.hello.pass ?? "";
    const reason = releases?.rollbackReason();
    if (reason !== undefined) this.session.errors.add(rollbackPrefix(releases!.rolledBack()) + reason);
    this.account = new ClientAccount(options.dialOptions, manager, options.credentials, () => ({
      token: this.token,
      pass: this.session.pass,
    }));
    this.world = new ScriptWorld(script, (id, state) => script.setEntityState(id, state));
    this.prediction = new ScriptPrediction(script, manager, options.loadPrediction);
    manager.onEntities = (events) => this.world.apply(events);
  }

  /** Runs `OnStart`, and then joins, unless the script has joined, left or begun to sign in by itself. */
  start(): void {
    const { script, options } = this;
    script.emitAwaited("onStart", (hasFailed) => this.endStart(hasFailed), {});
    if (!script.isRunning || !options.settings.autoJoin || this.choices > 0 || this.account.pending > 0)
      return;
    const awaitsServer = options.awaitsServer === true;
    this.open({ choice: {}, callback: undefined, awaitsServer, isSilent: options.isAutoJoinSilent === true });
  }

  reportError(text: string): void {
    this.session.reportError(text, this.updates.release);
  }

  /** What `OnStop` sends still goes out. */
  stop(reason: string): void {
    this.script.emit("onStop", reason);
    this.leave();
  }

  join(choice: JoinChoice, callback: OnJoinEnded | undefined): void {
    this.hasCalledJoin = true;
    this.choose();
    this.token = choice.token ?? this.token;
    const awaitsServer = this.options.awaitsServer === true && callback === undefined;
    this.open({ choice, callback, awaitsServer, isSilent: false });
  }

  leave(): void {
    this.choose();
    this.session.leave();
  }

  /** Then joins as the new account: where the client was, or with `autoJoin`. The callback may choose otherwise. */
  signIn(options: SignInOptions, callback: OnAnswer): void {
    this.hasCalledJoin = true;
    this.account.signIn(options, (code, reason) => {
      if (code !== SUCCESS) return callback(code, reason);
      const wasIn = this.session.isActive() || this.retry !== undefined;
      const choice = wasIn ? this.latestJoin!.choice : {};
      this.token = "";
      if (wasIn) this.leaveForAccount();
      const { choices } = this;
      callback(code);
      if (this.script.isRunning && choices === this.choices && (wasIn || this.options.settings.autoJoin))
        this.join({ room: choice.room, kind: choice.kind }, undefined);
    });
  }

  signOut(isEverywhere: boolean, callback: OnAnswer): void {
    this.token = "";
    this.leaveForAccount();
    this.account.signOut(isEverywhere, callback);
  }

  /** True when only a script's own timer could still make something happen. */
  isIdle(): boolean {
    const { script } = this;
    if (this.session.isActive() || this.retry !== undefined || script.environment.scheduler.hasTasks())
      return false;
    return this.updates.pending + this.account.pending === 0 && !script.defines("Update");
  }

  private leaveForAccount(): void {
    this.script.emit("clearRoom");
    this.leave();
  }

  /** A release that is being rolled back has no place in a room. */
  private endStart(hasFailed: boolean): void {
    this.updates.endStart(hasFailed, this.session.errors.latest);
    if (this.updates.isAbandoned && this.latestJoin !== undefined) this.leave();
  }

  private choose(): void {
    this.choices++;
    this.script.environment.scheduler.cancel(this.retry);
    this.retry = undefined;
  }

  private open(call: JoinCall): void {
    if (this.updates.isAbandoned) return;
    const { script, options, choices, token } = this;
    const { room, kind } = call.choice;
    this.latestJoin = call;
    const wanted = room === undefined && kind === undefined ? options.hello : { room, kind };
    let hasJoined = false;
    const setAway = (isAway: boolean): void => {
      options.onAway?.(isAway);
      script.emit(isAway ? "onAway" : "onBack");
    };
    this.session.join({
      hello: () => ({
        room: wanted.room ?? "",
        kind: wanted.kind,
        token,
        follows: this.follows,
        wantsErrors: options.onRoomError !== undefined,
        account: this.account.request("join"),
        ...this.updates.hello(),
      }),
      onAccount: (state) => this.account.keep(state),
      onReload: (pack) => this.reload(pack),
      onReloadFailed: (problem) => options.onReload?.(problem),
      onRoomError: options.onRoomError,
      onMove: (next) => {
        script.emit("clearRoom");
        this.join({ room: next }, undefined);
      },
      onAway: () => setAway(true),
      onBack: () => setAway(false),
      onJoined: (welcome) => {
        hasJoined = true;
        call.awaitsServer = false;
        this.failures = 0;
        options.onJoined?.();
        script.emit("onJoin", welcome.room, welcome.uid);
        this.answer(call, SUCCESS, undefined);
      },
      onEnded: (code, given, willRejoin) => {
        const isDown =
          code === NetError.E_DISCONNECTED || given === SERVER_STOPPING || given === DATABASE_DOWN;
        const awaits = call.awaitsServer && isDown;
        this.updates.unlessUpdating(given, (reason, willUpdate) => {
          if (!awaits || !call.isSilent || choices !== this.choices) this.reportEnd(call, code, reason);
          // `OnDisconnect` may just have joined or left.
          const retries = awaits && choices === this.choices;
          if (retries) this.retryLater(call);
          if (script.isRunning) options.onEnded?.(reason, hasJoined, willRejoin || retries || willUpdate);
          hasJoined = false;
        });
      },
    });
  }

  /** Returns whether the join still had a callback. */
  private answer(call: JoinCall, code: number, reason: string | undefined): boolean {
    const { callback } = call;
    call.callback = undefined;
    if (reason === undefined) callback?.(code);
    else callback?.(code, reason);
    return callback !== undefined;
  }

  private reportEnd(call: JoinCall, code: number, reason: string): void {
    if (call === this.latestJoin) this.script.emit("clearRoom");
    // A game that joins again when it is disconnected would otherwise end its own join, for ever.
    if (!this.answer(call, code, reason) && call === this.latestJoin)
      this.script.emit("onDisconnect", reason);
  }

  private retryLater(call: JoinCall): void {
    this.failures++;
    call.isSilent = true;
    const delay = retryDelay(this.failures, LONGEST_RETRY_SECONDS, this.options.dialOptions.random());
    this.retry = this.script.environment.scheduler.after(delay, () => {
      this.retry = undefined;
      this.open(call);
    });
  }

  private reload(pack: Bytes): string | undefined {
    const { script } = this;
    const { edit, follows } = this.readEdit(pack);
    this.newest = this.newest.updated(edit);
    this.follows = follows;
    const { protocol } = script.snapshot;
    const problem = script.prepareReload(this.newest);
    script.finishReload(problem === undefined);
    if (script.snapshot.protocol !== protocol) this.manager.rereadStates();
    this.options.onReload?.(problem);
    return problem;
  }
}
