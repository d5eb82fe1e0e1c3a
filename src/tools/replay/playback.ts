import type { InternalCall } from "../../api/declare.js";
import type { ResolvedHost } from "../../api/host/resolved-host.js";
import type { Later } from "../../api/implementation.js";
import { InputError } from "../../core/js/input-error.js";
import { Scheduler } from "../../core/time/scheduler.js";
import type { Game } from "../../game/game.js";
import type { HostRoute } from "../../script/host/events.js";
import { checksumOf, Checksums } from "../../server/recording/checksums.js";
import type { Answer, Note, RecordedEvent, Step } from "../../server/recording/format.js";
import { type Body, handleIndexOf, implementAcross, withMembers } from "../../server/recording/services.js";
import type { RoomBoundary, RoomContext, RoomService } from "../../server/room/context.js";
import type { RoomEvent } from "../../server/room/events.js";
import type { PlayerLink, Sessions } from "../../server/room/members.js";
import { RecordedHost } from "./recorded-host.js";
import type { Recording } from "./recording.js";

/** Takes any use, and does nothing. A service that reaches outside is made with it, for the sake of its pure calls. */
export const INERT: never = new Proxy(() => undefined, { get: () => INERT, apply: () => INERT }) as never;

/** Sees what the room sends to its players. */
export type Viewers = (uid: number) => Pick<PlayerLink, "push" | "reply"> | undefined;

/** Gives a room what a recording has of the outside: its events, the time, and the answers to its calls. */
export abstract class Playback implements RoomBoundary {
  room!: RoomContext;
  /** On the room's clock. */
  time: number;
  isInRoom = false;
  /** Every callback of the room has ended. It stays open, since the recorded room may have waited for its services' results. */
  hasRoomFinished = false;
  viewers: Viewers | undefined;
  readonly checksums = new Checksums();
  /** The present step's answers and inner events that have yet to be used, in their order. */
  protected pending: Note[] = [];
  protected host: RecordedHost | undefined;
  /** The functions that calls have given to services, by their recorded numbers. */
  protected readonly callbacks = new Map<number, Body>();
  /** The handles that calls have given to services, by their recorded values. */
  protected readonly handles = new Map<number, number>();
  private readonly states = new Map<string, unknown>();
  private clockNotes: (Note & { 0: "clock" })[] = [];
  private clockReadings = 0;
  private sends = 0;
  private edits = 0;
  private hostDescription: string | undefined;

  constructor(protected readonly recording: Recording) {
    this.time = recording.header.openedAt;
  }

  readonly now = (): number => this.time;

  readonly readClock = (): number => {
    if (this.isInRoom && this.clockNotes.at(0)?.[1] === ++this.clockReadings)
      this.time = this.clockNotes.shift()![2];
    return this.time;
  };

  readonly maySave = (): boolean => this.states.get("maySave") !== false;

  readonly sessions: Sessions = {
    linkOf: (uid) => this.linkOf(uid),
    release: (uid) => this.deliverDuring(`release ${uid}`),
  };

  unixTime(): number {
    const skew = (this.states.get("skew") ?? 0) as number;
    return Math.floor(this.recording.header.origin + this.readClock() + skew);
  }

  receive(event: RoomEvent, handle: (event: RoomEvent) => string | undefined): string | undefined {
    const result = handle(event);
    if (event.type === "tick") this.checksums.addEntities(this.room.world);
    return result;
  }

  implement(name: string, service: RoomService<unknown>): object {
    const outside = (): RoomContext =>
      withMembers(this.room, {
        server: INERT,
        hooks: INERT,
        scheduler: new Scheduler(this.now, () => undefined, this.recording.header.origin),
      });
    return implementAcross(name, service, this.room, outside, (key, call) => this.answerCalls(key, call));
  }

  openHost(): { host: ResolvedHost; call: HostRoute["call"] } | undefined {
    if (this.hostDescription === undefined) return undefined;
    this.host = new RecordedHost(this.hostDescription, (...call) => this.answer(...call));
    return { host: this.host.declarations, call: this.host.call };
  }

  notePrint(bytes: Uint8Array): void {
    this.checksums.addOutput(bytes);
  }

  stop(): void {}

  /** Gives the room a step's event. */
  begin({ time, event, notes }: Step): void {
    this.time = Math.max(this.time, time);
    this.clockReadings = this.sends = 0;
    this.checksums.values.fill(0);
    if (this.clockNotes.length + this.pending.length > 0) [this.clockNotes, this.pending] = [[], []];
    // A new session's link starts from the usual values again.
    if (event.type === "join")
      for (const key of ["keepsUp", "unsent"]) this.states.delete(`${key} ${event.uid}`);
    for (const note of notes) {
      if (note[0] === "state") this.states.set(note[1], note[2]);
      else if (note[0] === "clock") this.clockNotes.push(note);
      else if (note[0] === "host") this.hostDescription = note[1] as string;
      else if (note[0] === "answer" || note[0] === "event") this.pending.push(note);
    }
    this.isInRoom = true;
    this.deliver(event);
  }

  /** Ends the step. Returns the first recorded answer that the room has not asked for. */
  finish(): Answer | undefined {
    let unused: Answer | undefined;
    for (let note; (note = this.pending.shift()) !== undefined;) {
      if (note[0] === "event") this.deliver(note[1]);
      else unused ??= note[1] as Answer;
    }
    this.isInRoom = false;
    return unused;
  }

  /** The recorded answer to a call with this checksum of its arguments. It may throw, and so end the call. */
  protected abstract answer(name: string, args: number, hasResult: boolean): Answer;

  /** The checksum of a call's arguments, under which its answer is looked for. */
  protected checksumOfCall(_name: string, args: unknown[]): number {
    return checksumOf(args);
  }

  /** The script has ended a player's session. */
  protected onClose(uid: number, _reason: string): void {
    this.deliverDuring(`close ${uid}`);
  }

  protected gameOfEdit(): Game {
    return this.recording.games[++this.edits];
  }

  protected deliver(event: RecordedEvent): void {
    const { room } = this;
    if (event.type === "callback") this.callbacks.get(event.id)?.(...event.values);
    else if (event.type === "emit" && event.isAwaited)
      room.runtime.emitAwaited(event.name, () => undefined, ...event.args);
    else if (event.type === "emit") room.runtime.emit(event.name, ...event.args);
    else if (event.type === "prepareReload") room.receive({ type: event.type, game: this.gameOfEdit() });
    else if (event.type === "hostDestroy") this.host!.destroy(event.id);
    else if (event.type === "hostResult" || event.type === "hostCallback" || event.type === "hostRelease") {
      const own = this.host!.toEvent(event);
      if (own !== undefined) room.receive(own);
    } else if (event.type !== "end") room.receive(event);
  }

  /** Delivers the inner events that are next, if they came during this call or send; or all of those, without one. */
  protected deliverDuring(during?: string | number): void {
    for (let note; (note = this.pending.at(0)) !== undefined;) {
      if (note[0] !== "event" || (during !== undefined && note[2] !== during)) return;
      this.pending.shift();
      this.deliver(note[1]);
    }
  }

  private answerCalls(name: string, call: InternalCall): Body {
    const { effect, results = [] } = call;
    const handleAt = handleIndexOf(call);
    return (...args) => {
      const answer = this.answer(
        name,
        this.checksumOfCall(
          name,
          args.filter((_, at) => at !== handleAt),
        ),
        effect === "waits" || results.length > 0,
      );
      if (answer.problem !== undefined) throw new InputError(answer.problem);
      if (answer.handle !== undefined) this.handles.set(answer.handle, args[handleAt] as number);
      const functions = args.filter((arg) => typeof arg === "function") as Body[];
      answer.callbacks?.forEach((id, index) => this.callbacks.set(id, functions[index]));
      if (effect !== "waits") return answer.result;
      const later: Later<unknown> = (done) => {
        if (answer.early !== undefined) return done(...(answer.early as []));
        this.callbacks.set(answer.wait!, (...values) => {
          this.callbacks.delete(answer.wait!);
          done(...(values as []));
        });
      };
      return later;
    };
  }

  private linkOf(uid: number): PlayerLink {
    const [keepsUp, unsent] = [`keepsUp ${uid}`, `unsent ${uid}`];
    const onSent = (): void => {
      this.sends++;
      if (this.pending.length > 0) this.deliverDuring(this.sends);
    };
    return {
      isKeepingUp: () => this.states.get(keepsUp) !== false,
      unsentBytes: () => (this.states.get(unsent) ?? 0) as number,
      push: (id, bytes, unreliable) => (this.viewers?.(uid)?.push(id, bytes, unreliable), onSent()),
      reply: (id, replyId, code, bytes) => (this.viewers?.(uid)?.reply(id, replyId, code, bytes), onSent()),
      close: (reason) => this.onClose(uid, reason),
    };
  }
}
