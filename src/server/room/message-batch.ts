// A busy server spends most of a small handler's time on fetching its room's VM back into the processor's caches.
// Handlers that run together, just before the tick, fetch it once.

import { KEYFRAME_ACK_ID } from "../../core/replica/format.js";
import { CLOCK_ID } from "../../core/rpc/calls.js";
import { SLICE_MS } from "../../core/time/fair-queue.js";
import type { Game } from "../../game/game.js";
import type { RoomContext } from "./context.js";
import type { MessageEvent, RoomEvent } from "./events.js";
import type { Member } from "./members.js";

/** A kind of message is batched once its handler has run this often in a row without an outside call. */
const FIRST_STREAK = 100;
/** A batched handler that makes an outside call has made it late, so its next streak must be this many times as long. */
const STREAK_GROWTH = 16;
/** With slower ticks, even one late call could be felt. */
const LEAST_TICK_RATE = 10;
const LARGEST_BYTES = 256;
/**
 * Whoever ends a batch pays for its time. So after a slow handler, its player's messages do not wait for this many times
 * as long as it took, and run in that player's own share.
 */
const PROMPT_TIME_FACTOR = 1000;

interface History {
  streak: number;
  neededStreak: number;
}

/** By message id. A process's rooms learn together, and start again after a reload. */
const histories = new WeakMap<Game, Map<number, History>>();

/**
 * Holds back a Lua room's messages until its next event, if nobody could notice that. Such a message needs no reply, and
 * its handler makes no outside call: it changes only Lua's values and entities, which players first see after the tick.
 * Any other event first runs the batch, so the order of events stays as it was.
 */
export class MessageBatch {
  /** A player has at most one, so it can no more hold up the process with a batch than without. */
  private messages: MessageEvent[] = [];
  /** Made at the first slow handler, which most rooms never have. */
  private promptUntil: WeakMap<Readonly<Member>, number> | undefined = undefined;

  constructor(
    private readonly room: RoomContext & { readonly isTicking: boolean },
    private readonly pass: (event: RoomEvent) => string | undefined,
  ) {}

  receive(event: RoomEvent): string | undefined {
    if (event.type !== "message" || event.replyId !== 0) {
      this.flush();
      return this.pass(event);
    }
    // These two never reach Lua, and the clock's accuracy depends on a prompt answer.
    if (event.id === CLOCK_ID || event.id === KEYFRAME_ACK_ID) return this.pass(event);
    if (this.mayWait(event)) {
      if (this.messages.some(({ uid }) => uid === event.uid)) this.flush();
      // A handler in that batch may have ended the room's ticks.
      if (this.room.isTicking)
        return void this.messages.push({ ...event, bytes: new Uint8Array(event.bytes!) });
    }
    this.flush();
    return void this.run(event, false);
  }

  flush(): void {
    const { messages } = this;
    if (messages.length === 0) return;
    this.messages = [];
    for (const message of messages) this.run(message, true);
  }

  private mayWait({ uid, id, bytes }: MessageEvent): boolean {
    const { game, members, server, settings } = this.room;
    const history = histories.get(game)?.get(id);
    if (history === undefined || history.streak < history.neededStreak) return false;
    const promptUntil = this.promptUntil?.get(members.find(uid)!);
    if (promptUntil !== undefined && server.scheduler.now() < promptUntil) return false;
    return bytes !== undefined && bytes.length <= LARGEST_BYTES && settings.tickRate >= LEAST_TICK_RATE;
  }

  private run(message: MessageEvent, isLate: boolean): void {
    const { game, members, runtime, scheduler, server } = this.room;
    const member = members.find(message.uid);
    // An earlier handler of the batch may have kicked this player.
    if (member === undefined || member.departure !== undefined) return;
    const script = runtime.script!;
    if (member.phase !== "playing" || game.protocol.route(message.id) === undefined)
      return void this.pass(message);
    const callsBefore = script.outsideCalls;
    const hadTasks = scheduler.hasTasks();
    const startedAt = server.scheduler.now();
    this.pass(message);
    const history = historyOf(game, message.id);
    // A task, such as the callback of a move that has failed, may make the outside call in its place.
    const hasCalledOut = script.outsideCalls !== callsBefore || (!hadTasks && scheduler.hasTasks());
    if (hasCalledOut && isLate && history.streak >= history.neededStreak)
      history.neededStreak *= STREAK_GROWTH;
    const spentMs = server.scheduler.now() - startedAt;
    const isSlow = spentMs > SLICE_MS;
    if (isSlow) (this.promptUntil ??= new WeakMap()).set(member, startedAt + spentMs * PROMPT_TIME_FACTOR);
    history.streak = hasCalledOut || isSlow ? 0 : history.streak + 1;
  }
}

function historyOf(game: Game, id: number): History {
  if (!histories.has(game)) histories.set(game, new Map());
  const byId = histories.get(game)!;
  if (!byId.has(id)) byId.set(id, { streak: 0, neededStreak: FIRST_STREAK });
  return byId.get(id)!;
}
