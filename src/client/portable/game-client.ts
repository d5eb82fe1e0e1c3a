import type { Emitter } from "../../api/implementation.js";
import type { client as sessionEvents } from "../../services/rooms/declaration.js";
import type { JoinChoice, OnJoinEnded } from "../../services/rooms/portable/client.js";
import type { client as updateEvents } from "../../services/updates/declaration.js";
import type { client as worldEvents } from "../../services/world/declaration.js";
import { ScriptWorld } from "../../services/world/portable/script-world.js";
import { type Dialling, retryDelay } from "../../core/link/client-link.js";
import { ClientSession } from "../../core/link/client-session.js";
import { type Hello, SERVER_STOPPING } from "../../core/link/frames.js";
import type { ClientManager } from "../../core/rpc/client-manager.js";
import { NetError, SUCCESS } from "../../core/rpc/net-error.js";
import type { ClientSettings } from "../../core/settings.js";
import type { Timer } from "../../core/time/scheduler.js";
import type { ClientLua, UpdatableSnapshot } from "../../core/client/lua.js";
import type { Edit } from "../../core/client/snapshot.js";
import { type Releases, ScriptUpdates } from "../../services/updates/portable/script-updates.js";

const LONGEST_RETRY_SECONDS = 5;

/** @noSelf */
export interface GameClientOptions<Bytes> {
  settings: ClientSettings;
  /** A headless client can also call `os.exit`. */
  isHeadless: boolean;
  /** `Client.Bot`. */
  number?: number;
  dialling: Dialling<Bytes>;
  /** How long it tries to join afresh after a lost session. */
  rejoinSeconds: number;
  /** Whether it waits for a server that is down at the automatic join, or stops later. Scripts hear of no try. */
  awaitsServer?: boolean;
  /** The room and kind of a join that names none, the token until a join names one, and whose edits to take. */
  hello: Omit<Hello, "lostKey">;
  onJoined?: () => void;
  /** The server has sent an edit, and this client has taken it; or one of the two has refused it. */
  onReload?: (problem: string | undefined) => void;
  /** A join has failed or a session has ended. The script has heard already. */
  onEnded?: (reason: string, hadJoined: boolean, willRejoin: boolean) => void;
  /** The link has gone down, or has come back. */
  onAway?: (isAway: boolean) => void;
}

/** Opens the body of a Reload frame. `follows` is whose edits the client takes after this one. */
export type ReadEdit<Bytes> = (this: void, pack: Bytes) => { edit: Edit<Bytes>; follows: string };

/** A client's script, with the events of each service that a client has. */
export type GameScript<Value, Bytes> = ClientLua<Value, Bytes> &
  Emitter<typeof sessionEvents> &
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
}

/** What a client does for its script, on every host: joins, edits and releases. The client's services build on it. */
export class GameClient<Value, Bytes> {
  readonly updates: ScriptUpdates<Value, Bytes>;
  readonly world: ScriptWorld<Value, Bytes>;
  hasCalledJoin = false;
  private latestJoin: JoinCall | undefined = undefined;
  private readonly session: ClientSession<Value, Bytes, number>;
  /** How often the script has joined or left by itself. */
  private choices = 0;
  /** All that the server has sent. After a failed reload it is ahead of what the script runs. */
  private newest: UpdatableSnapshot<Bytes>;
  private follows: string;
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
    this.session = new ClientSession(options.dialling, manager, options.rejoinSeconds);
    this.world = new ScriptWorld(script, (id, state) => script.setEntityState(id, state));
    manager.onEntities = (events) => this.world.apply(events);
  }

  /** Runs `OnStart`, and then joins, unless the script has joined or left by itself. */
  start(): void {
    const { script } = this;
    script.emitAwaited("onStart", (hasFailed) => this.updates.endStart(hasFailed), {});
    if (script.isRunning && this.options.settings.autoJoin && this.choices === 0)
      this.open({ choice: {}, callback: undefined }, true);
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
    this.open({ choice, callback }, false);
  }

  leave(): void {
    this.choose();
    this.session.leave();
  }

  /** True when only a script's own timer could still make something happen. */
  isIdle(): boolean {
    const { script } = this;
    if (this.session.isActive() || this.retry !== undefined || script.environment.scheduler.hasTasks())
      return false;
    return this.updates.pending === 0 && !script.defines("Update");
  }

  private choose(): void {
    this.choices++;
    this.script.environment.scheduler.cancel(this.retry);
    this.retry = undefined;
  }

  private open(call: JoinCall, retriesUntilJoined: boolean): void {
    const { script, options, choices, token } = this;
    const { room, kind } = call.choice;
    this.latestJoin = call;
    const wanted = room === undefined && kind === undefined ? options.hello : { room, kind };
    let hasJoined = false;
    let hasEverJoined = false;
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
        ...this.updates.hello(),
      }),
      onReload: (pack) => this.reload(pack),
      onReloadFailed: (problem) => options.onReload?.(problem),
      onAway: () => setAway(true),
      onBack: () => setAway(false),
      onJoined: (welcome) => {
        hasJoined = true;
        hasEverJoined = true;
        this.failures = 0;
        options.onJoined?.();
        script.emit("onJoin", welcome.room, welcome.uid);
        this.answer(call, SUCCESS, undefined);
      },
      onEnded: (code, given, willRejoin) => {
        const isGone = given === SERVER_STOPPING || (code === NetError.E_DISCONNECTED && !hasJoined);
        const awaits =
          options.awaitsServer === true && isGone && !willRejoin && (retriesUntilJoined || hasEverJoined);
        this.updates.unlessUpdating(given, (reason) => {
          if (hasJoined || !awaits || choices !== this.choices) this.reportEnd(call, code, reason);
          const retries = awaits && choices === this.choices;
          if (retries) this.retryLater(call);
          if (script.isRunning) options.onEnded?.(reason, hasJoined, willRejoin || retries);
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
    const delay = retryDelay(this.failures, LONGEST_RETRY_SECONDS, this.options.dialling.random());
    this.retry = this.script.environment.scheduler.after(delay, () => {
      this.retry = undefined;
      this.open(call, true);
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
