import type { Clock } from "../../core/clock/clock.js";
import type { MessageTypes, NameOf, Untyped } from "../../core/js/typed.js";
import type { ListedRoom } from "../../services/rooms/lobby.js";
import type { RoomWorld } from "../../services/world/typed-world.js";

export interface RequestContext {
  readonly uid: number;
  /** Aborted when the request times out or its player leaves. */
  readonly signal: AbortSignal;
}

export interface HandlerOptions<Reply> {
  /** The message that the handler returns. Without this, a reply has no body. */
  reply?: Reply;
  /** Its requests hold up no later ones. */
  concurrent?: boolean;
  /** In seconds. */
  warnAfter?: number;
  /** In seconds. */
  timeout?: number;
}

export interface PushOptions {
  /** The message may be lost or come late. */
  unreliable?: boolean;
}

export interface RoomTerms {
  /** The UIDs that seats are kept for. */
  seats?: readonly number[];
  /** Lists the room, and offers its other seats to anyone. */
  public?: boolean;
}

type ReplyOf<P extends MessageTypes<P>, Reply> = Reply extends keyof P ? P[Reply]["write"] : unknown;

/** One room, as its TypeScript logic sees it. A send returns 0, or a `NetError` code if it cannot go. */
export interface GameRoom<P extends MessageTypes<P> = Untyped> {
  readonly name: string;
  readonly kind: string;
  /** Rises with each new owner of this name, so that a database can refuse a former owner's save. */
  readonly epoch: number;
  /** What `createRoom` was given, if that made this room. */
  readonly options: unknown;
  /** What `onStop` returned in the room's last process, if it has moved. */
  readonly saved: unknown;
  /** The time that the clients keep. */
  readonly clock: Clock;
  readonly world: RoomWorld;
  /** The UIDs, in order of joining. */
  players(): number[];
  /** Returns false if the message has a handler already, which is kept. */
  handle<Name extends NameOf<P>, Reply extends NameOf<P> | undefined = undefined>(
    name: Name,
    handler: (
      message: P[Name]["read"],
      context: RequestContext,
    ) => NoInfer<ReplyOf<P, Reply> | Promise<ReplyOf<P, Reply>>>,
    options?: HandlerOptions<Reply>,
  ): boolean;
  unhandle(name: NameOf<P>): void;
  send<Name extends NameOf<P>>(
    uid: number,
    name: Name,
    message: P[Name]["write"],
    options?: PushOptions,
  ): number;
  broadcast<Name extends NameOf<P>>(name: Name, message: P[Name]["write"], options?: PushOptions): number;
  multicast<Name extends NameOf<P>>(
    uids: readonly number[],
    name: Name,
    message: P[Name]["write"],
    options?: PushOptions,
  ): number;
  kick(uid: number, reason?: string): boolean;
  /** Resolves with the new room's name. `options` is copied, as by `structuredClone`. */
  createRoom(kind: string, options?: unknown, terms?: RoomTerms): Promise<string>;
  /** The public rooms of a kind, those with a free seat first; by default at most 100. */
  listRooms(kind: string, most?: number): Promise<ListedRoom<unknown>[]>;
  /** Admits nobody new. */
  lock(): void;
  unlock(): void;
  /** Ends every player's session, and then the room. */
  close(reason?: string): void;
}

export interface RoomCallbacks {
  /** `account` is what `authenticate` gave. */
  onPlayerJoin?: (uid: number, account: unknown) => unknown;
  onPlayerAway?: (uid: number) => unknown;
  onPlayerBack?: (uid: number) => unknown;
  onPlayerLeave?: (uid: number, reason: string) => unknown;
  /** A room without this key does not tick. */
  update?: (seconds: number) => unknown;
  /** When the reason is `moving`, the result is the next process's `saved`. */
  onStop?: (reason: string) => unknown;
}

/** Runs once in each room, as `server/main.lua` would. */
export type SetUpRoom<P extends MessageTypes<P>> = (room: GameRoom<P>) => RoomCallbacks | void;
