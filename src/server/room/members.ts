import type { Emitter, OnEnded } from "../../api/implementation.js";
import { ProbeFormat } from "../../core/clock/probe-format.js";
import { Queue } from "../../core/collections.js";
import { byteTools } from "../../core/js/bytes.js";
import type { CloseCode } from "../../core/link/frames.js";
import type { Log } from "../../core/log.js";
import { ASK_FOR_CONTROL_ID, KEYFRAME_ACK_ID } from "../../core/replica/format.js";
import { CLOCK_ID, type ToClient } from "../../core/rpc/calls.js";
import type { ClientSettings } from "../../core/settings.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type { room as players } from "../../services/players/declaration.js";
import type { Viewer } from "../../services/world/replication/view.js";
import type { World } from "../../services/world/world.js";
import type { RoomRuntime } from "../runtimes/runtime.js";
import type { ClientErrorEvent, MessageEvent } from "./events.js";
import type { RoomObserver } from "./observer.js";

/** A callback that loads or saves is logged as slow after this long. A process that is stopping waits no longer. */
export const SLOW_SECONDS = 10;
/** A callback that has not ended by then is taken never to end. */
export const ABANDON_SECONDS = 600;

const probeFormat = new ProbeFormat(byteTools);

export interface PlayerLink extends ToClient<Uint8Array>, Viewer {
  readonly awaitsRestart?: boolean;
  push(id: number, bytes: Uint8Array, unreliable: boolean): void;
  unsentBytes(): number;
  /** The room gets a `leave` event before this returns, unless it has had one. */
  close(reason: string, mayRejoin?: boolean, code?: CloseCode): void;
}

/** The sessions that hold UIDs in this process. */
export interface Sessions {
  linkOf(uid: number): PlayerLink;
  /** The room has finished with this player, whose next session may now begin. */
  release(uid: number): void;
  /** What the player has signed in and joined with, which a recording must not hold. */
  credentialsOf?(uid: number): (string | undefined)[];
}

/** What the members need of their room. */
interface MembersRoom {
  readonly scheduler: Scheduler;
  readonly settings: ClientSettings;
  readonly log: Log;
  readonly world: World;
  readonly runtime: RoomRuntime;
  readonly observer: RoomObserver;
  readonly hooks: { readonly onPlayerDropped: ((uid: number) => void)[] };
  /** Runs a task once the process is sure that it has heard of every later session and owner. */
  whenMaySave(task: () => void): void;
  onKicked(uid: number): void;
  /** The room has finished with a player. */
  onMemberRemoved(): void;
}

/**
 * waiting: for the room to load; joining: `OnPlayerJoin` runs; playing; leaving: `OnPlayerLeave` runs;
 * dropped: the game has finished with the player, and nothing of theirs was saved.
 */
type Phase = "waiting" | "joining" | "playing" | "leaving" | "dropped";

export interface Member {
  readonly uid: number;
  readonly account: unknown;
  /** Rises with each session of this UID. */
  readonly epoch: number;
  readonly link: PlayerLink;
  /** The link, behind the observer's tap if there is one. */
  readonly peer: ToClient<Uint8Array>;
  phase: Phase;
  isAway: boolean;
  /** In milliseconds, as the client's clock has measured it. It is undefined until the client has said. */
  roundTrip: number | undefined;
  /** Its client has asked to predict entities. An older one would warn of the messages for that. */
  predicts: boolean;
  /** Set if a save would overwrite that of a later session, or bring back what has been erased. */
  whyUnsaved: string | undefined;
  /** Why the session has ended, once it has. */
  departure: string | undefined;
  /** The messages that wait for the join to end. */
  queue: Queue<MessageEvent | ClientErrorEvent> | undefined;
  queuedBytes: number;
  timer: Timer | undefined;
  /** Set while `OnPlayerJoin` runs. */
  onJoinEnded: OnEnded | undefined;
}

/**
 * The one owner of who is in a room, and of the order of their callbacks. A player's join, messages, absences
 * and leave reach the game in that order, and no join comes before the room has loaded.
 */
export class Members {
  /** How many have a session, whether or not their link is up. */
  connectedCount = 0;
  private readonly byUid = new Map<number, Member>();
  private isOpen = false;

  constructor(
    private readonly room: MembersRoom,
    private readonly sessions: Sessions,
  ) {}

  /** True when every callback for every player has ended. */
  get isEmpty(): boolean {
    return this.byUid.size === 0;
  }

  /** Those whom the game sees, in order of joining. */
  uids(): number[] {
    return this.room.runtime.manager.uids();
  }

  find(uid: number): Readonly<Member> | undefined {
    return this.byUid.get(uid);
  }

  all(): Readonly<Member>[] {
    return [...this.byUid.values()];
  }

  connected(): Readonly<Member>[] {
    return this.all().filter(({ departure }) => departure === undefined);
  }

  /** What has been sent to a player and has yet to arrive. */
  unsentBytesOf(uid: number): number {
    return this.byUid.get(uid)?.link.unsentBytes() ?? 0;
  }

  /** The room has loaded, so joins can run. */
  open(): void {
    if (this.isEmpty) return void (this.isOpen = true);
    // Later, since `OnStart` is running now.
    this.room.scheduler.soon(() => {
      this.isOpen = true;
      for (const member of this.byUid.values()) if (member.phase === "waiting") this.startJoin(member);
    });
  }

  /** Seats a player. `admit` follows, once the room has counted the seat. */
  add(uid: number, account: unknown, epoch: number): void {
    const link = this.sessions.linkOf(uid);
    const peer = this.room.observer.tap?.(uid, link) ?? link;
    this.connectedCount++;
    this.room.world.replicator.expect(uid);
    // prettier-ignore
    this.byUid.set(uid, {
      uid, account, epoch, link, peer, phase: "waiting", isAway: false, whyUnsaved: undefined, departure: undefined,
      predicts: false, roundTrip: undefined, queue: undefined, queuedBytes: 0, timer: undefined, onJoinEnded: undefined,
    });
  }

  admit(uid: number): void {
    if (this.isOpen) this.startJoin(this.byUid.get(uid)!);
  }

  receive(message: MessageEvent): void {
    const { uid, id, replyId, bytes } = message;
    const { world, settings } = this.room;
    const member = this.byUid.get(uid)!;
    if (replyId === 0 && bytes !== undefined) {
      if (id === CLOCK_ID) return this.answerProbe(member, bytes);
      if (id === KEYFRAME_ACK_ID) return world.acknowledge(uid, bytes);
      if (id === ASK_FOR_CONTROL_ID) return void (member.predicts = true);
    }
    if (member.phase === "playing") return this.deliver(message);
    member.queuedBytes += bytes?.length ?? 0;
    (member.queue ??= new Queue()).push({ ...message, bytes: bytes && new Uint8Array(bytes) });
    if (
      member.queue.size > settings.limits.waitingMessages ||
      member.queuedBytes > settings.limits.waitingBytes
    )
      this.kick(
        uid,
        "too many messages waited for the join (limits.waitingMessages or limits.waitingBytes)",
        "limit",
      );
  }

  receiveClientError(event: ClientErrorEvent): void {
    const member = this.byUid.get(event.uid)!;
    if (member.phase === "playing") this.game.emit("onClientError", event.uid, event.report);
    else (member.queue ??= new Queue()).push(event);
  }

  setAway(uid: number, isAway: boolean): void {
    const member = this.byUid.get(uid)!;
    member.isAway = isAway;
    if (member.phase === "playing") this.game.emit(isAway ? "onPlayerAway" : "onPlayerBack", uid);
  }

  /** The player's session has ended. This may come from inside a send, so the game hears of it later. */
  leave(uid: number, reason: string): void {
    const member = this.byUid.get(uid)!;
    member.departure = reason;
    this.connectedCount--;
    this.room.world.replicator.leave(uid);
    if (member.phase === "playing") return this.startLeave(member);
    this.setTimer(member, SLOW_SECONDS, () => {
      // The join has ended, and the leave follows the last of the messages that waited for it.
      if (member.phase === "joining" && member.onJoinEnded === undefined) return;
      this.room.log(
        "error",
        `The join of player ${uid} has not ended ${SLOW_SECONDS} s after it left, so its leave is skipped`,
      );
      this.drop(member);
    });
  }

  skipSave(uid: number, why: string): void {
    const member = this.byUid.get(uid)!;
    member.whyUnsaved = why;
    member.queue = undefined;
  }

  /** Unlike a player who leaves, one who is kicked has none of their waiting messages handled. */
  kick(uid: number, reason: string, code?: CloseCode): boolean {
    const member = this.byUid.get(uid);
    this.room.onKicked(uid);
    if (member === undefined || member.departure !== undefined) return false;
    member.queue = undefined;
    member.link.close(reason, false, code);
    this.room.runtime.manager.leave(uid);
    return true;
  }

  /** Ends every session. A join that has not begun by now never will. */
  disconnectAll(reason: string, mayRejoin: boolean, isServerStopping = false, code?: CloseCode): void {
    for (const { link } of this.connected())
      link.close(reason, mayRejoin || (isServerStopping && link.awaitsRestart === true), code);
    for (const member of this.byUid.values()) if (member.phase === "waiting") this.remove(member);
  }

  /** The room has closed without waiting for these players' callbacks. */
  releaseAll(): void {
    for (const { uid } of this.byUid.values()) {
      this.room.runtime.manager.leave(uid);
      this.sessions.release(uid);
    }
    this.byUid.clear();
  }

  private get game(): Emitter<typeof players> {
    return this.room.runtime;
  }

  private answerProbe(member: Member, probe: Uint8Array): void {
    member.roundTrip = probeFormat.readRoundTrip(probe) ?? member.roundTrip;
    const answer = probeFormat.answer(probe, this.room.runtime.manager.clock.now(), true);
    if (answer !== undefined) member.peer.push(CLOCK_ID, answer, true);
  }

  private deliver({ uid, id, replyId, bytes }: MessageEvent): void {
    const { manager } = this.room.runtime;
    if (bytes === undefined) manager.refuseAsTooLarge(uid, id, replyId);
    else manager.receive(uid, id, replyId, bytes);
  }

  private startJoin(member: Member): void {
    const { uid, link } = member;
    const { runtime, world, scheduler } = this.room;
    member.phase = "joining";
    runtime.manager.join(uid, member.peer);
    // The game is still running when this is called, and must not be entered again from here.
    member.onJoinEnded = (hasFailed) => {
      member.onJoinEnded = undefined;
      if (member.phase === "dropped") return scheduler.soon(() => this.finishDrop(member));
      if (hasFailed) {
        link.close("the join has failed; try again", true, "join failed");
        return scheduler.soon(() => this.drop(member));
      }
      // The view opens only now, since the join may give this player the entity that limits it.
      if (member.departure === undefined) world.join(uid, link);
      if (member.queue === undefined && member.departure === undefined && !member.isAway)
        member.phase = "playing";
      else scheduler.soon(() => this.finishJoin(member));
    };
    this.game.emitAwaited("onPlayerJoin", member.onJoinEnded, uid, member.account, member.epoch);
  }

  private finishJoin(member: Member): void {
    if (member.phase !== "joining") return;
    const message = member.queue?.shift();
    if (message !== undefined) {
      // Each message has a task of its own, so that a long queue does not hold up other rooms.
      this.room.scheduler.soon(() => this.finishJoin(member));
      if (message.type === "clientError") return this.game.emit("onClientError", member.uid, message.report);
      member.queuedBytes -= message.bytes?.length ?? 0;
      return this.deliver(message);
    }
    member.queue = undefined;
    if (member.departure !== undefined) return this.startLeave(member);
    member.phase = "playing";
    if (member.isAway) this.game.emit("onPlayerAway", member.uid);
  }

  private startLeave(member: Member): void {
    const { uid } = member;
    const { room } = this;
    member.phase = "leaving";
    room.runtime.manager.leave(uid);
    room.scheduler.cancel(member.timer);
    room.scheduler.soon(() => room.whenMaySave(() => this.runOnLeave(member)));
  }

  private runOnLeave(member: Member): void {
    const { uid } = member;
    const { runtime, log } = this.room;
    if (member.whyUnsaved !== undefined) {
      log("warn", `Player ${uid} ${member.whyUnsaved}, so OnPlayerLeave is skipped`);
      return this.drop(member);
    }
    // The player's next session would load an old save, so it waits for as long as this one may still be written.
    this.setTimer(member, SLOW_SECONDS, () => {
      log(
        "error",
        `OnPlayerLeave(${uid}) has not ended after ${SLOW_SECONDS} s; the player's next session waits for it`,
      );
      this.setTimer(member, ABANDON_SECONDS - SLOW_SECONDS, () => {
        log(
          "error",
          `OnPlayerLeave(${uid}) has not ended after ${ABANDON_SECONDS} s, and is waited for no longer`,
        );
        runtime.cancel(onEnded);
        this.remove(member);
      });
    });
    const onEnded = (): void => this.remove(member);
    this.game.emitAwaited("onPlayerLeave", onEnded, uid, member.departure!);
  }

  /** Finishes with a player without `OnPlayerLeave`, which would save data that was never loaded, or is out of date. */
  private drop(member: Member): void {
    const { uid, phase, onJoinEnded } = member;
    const { runtime } = this.room;
    if (phase === "waiting") return this.remove(member);
    if (phase === "dropped") return;
    member.phase = "dropped";
    runtime.manager.leave(uid);
    // A load that went on could overwrite what the player's next session has earned by then.
    const hasJoinEnded = onJoinEnded === undefined || runtime.cancel(onJoinEnded);
    for (const hook of this.room.hooks.onPlayerDropped) hook(uid);
    this.game.emit("onPlayerDropped", uid);
    if (hasJoinEnded) this.remove(member);
    else {
      this.room.log("warn", `The next session of player ${uid} waits until its onPlayerJoin has settled`);
      this.setTimer(member, ABANDON_SECONDS, () => this.remove(member));
    }
  }

  /** A dropped player's join has ended after all, and may have spawned entities since. */
  private finishDrop(member: Member): void {
    if (this.byUid.get(member.uid) !== member) return;
    for (const hook of this.room.hooks.onPlayerDropped) hook(member.uid);
    this.remove(member);
  }

  /** The only way out of the room. */
  private remove(member: Member): void {
    const { uid } = member;
    if (this.byUid.get(uid) !== member) return;
    this.byUid.delete(uid);
    this.room.scheduler.cancel(member.timer);
    this.game.emit("forgetPlayer", uid);
    this.sessions.release(uid);
    this.room.onMemberRemoved();
  }

  private setTimer(member: Member, seconds: number, task: () => void): void {
    this.room.scheduler.cancel(member.timer);
    member.timer = this.room.scheduler.after(seconds, task);
  }
}
