import type { InternalCall } from "../../api/declare.js";
import type { ResolvedHost } from "../../api/host/resolved-host.js";
import type { Later } from "../../api/implementation.js";
import { InputError } from "../../core/js/input-error.js";
import { Share } from "../../core/time/fair-queue.js";
import type { Game } from "../../game/game.js";
import type { HostRoute } from "../../script/host/events.js";
import type { RoomBoundary, RoomContext, RoomService } from "../room/context.js";
import type { RoomEvent } from "../room/events.js";
import type { PlayerLink } from "../room/members.js";
import type { RoomOptions } from "../room/room.js";
import { RoomScheduler } from "../room/scheduler.js";
import { checksumOf } from "./checksums.js";
import type { Answer, RecordedEvent } from "./format.js";
import { fileChanges } from "./game-files.js";
import { HostRecorder } from "./host-recorder.js";
import { RecordedLink } from "./recorded-link.js";
import { type Body, handleIndexOf, implementAcross, withMembers } from "./services.js";
import { RecordedState, type RecordingSink, StepWriter } from "./step-writer.js";
import { Waits } from "./waits.js";

/** Writes down all that reaches one Lua room: its events, the time, and the answers to its calls. */
export class Recorder implements RoomBoundary {
  readonly steps: StepWriter;
  /** What the room must be made with. */
  readonly options: RoomOptions;
  private room!: RoomContext;
  private outsideRoom: RoomContext | undefined;
  private host: HostRecorder | undefined;
  /** The last version of the game that was written. */
  private game: Game | undefined;
  private lastCallbackId = 0;
  private readonly credentialsOf: (uid: number) => (string | undefined)[];

  constructor(options: RoomOptions, sink: RecordingSink) {
    const { sessions } = options;
    const steps = (this.steps = new StepWriter(options, sink));
    const linkOf = (uid: number): PlayerLink => new RecordedLink(uid, sessions.linkOf(uid), steps);
    const maySave = new RecordedState(steps, "maySave", true, options.maySave);
    this.options = {
      ...options,
      boundary: this,
      sessions: {
        linkOf,
        release(uid) {
          steps.outside(`release ${uid}`, () => sessions.release(uid));
          steps.secrets.forget(uid);
        },
      },
      maySave: () => maySave.read(),
      log(level, text, ...rest) {
        if (level === "error") steps.note(["error", text]);
        options.log(level, text, ...rest);
      },
      observers: [
        ...options.observers,
        (room) => {
          this.room = room;
          steps.waits = new Waits(room);
          return {
            tap: (uid, peer) => steps.checksums.tap(uid, peer, steps),
            onGuard: (_, report) => steps.note(["guard", report]),
            onClosed: () => (this.host?.close(), steps.end(undefined)),
          };
        },
      ],
    };
    this.credentialsOf = (uid) => sessions.credentialsOf?.(uid) ?? [];
  }

  readonly now = (): number => this.steps.now();

  readonly readClock = (): number => this.steps.readClock();

  unixTime(system: () => number): number {
    return this.steps.unixTime(system);
  }

  receive(event: RoomEvent, handle: (event: RoomEvent) => string | undefined): string | undefined {
    const { steps } = this;
    // The room gives itself the results of its own calls, and does so again in a replay.
    if (event.type === "result" && steps.isInRoom) return handle(event);
    if (event.type === "join") steps.secrets.add(event.uid, this.credentialsOf(event.uid));
    const [recorded, given] = this.host?.convert(event) ?? [this.toRecorded(event), event];
    const outer = steps.enter(recorded);
    try {
      const result = handle(given);
      if (event.type === "tick") steps.checksums.addEntities(this.room.world);
      return result;
    } finally {
      steps.leave(outer);
    }
  }

  implement(name: string, service: RoomService<unknown>): object {
    const outside = (): RoomContext => (this.outsideRoom ??= this.createOutsideRoom());
    return implementAcross(name, service, this.room, outside, (...call) => this.recordCalls(...call));
  }

  openHost(host: ResolvedHost | undefined): { host: ResolvedHost; call: HostRoute["call"] } | undefined {
    if (host === undefined) return undefined;
    this.host = new HostRecorder(host, this.steps, this.room);
    return { host, call: this.host.call };
  }

  notePrint(bytes: Uint8Array): void {
    this.steps.checksums.addOutput(bytes);
  }

  stop(reason: string): void {
    this.steps.end(reason);
  }

  private toRecorded(event: RoomEvent): RecordedEvent {
    if (event.type !== "start" && event.type !== "prepareReload") return event;
    const game = event.type === "start" ? this.room.game : event.game;
    const files = fileChanges(this.game, game);
    this.game = game;
    return event.type === "start"
      ? { ...event, settings: game.settings, files }
      : { type: event.type, files };
  }

  private recordCalls(name: string, call: InternalCall, body: Body): Body {
    const { steps } = this;
    const handleAt = handleIndexOf(call);
    return (...args) => {
      const answer: Answer = {
        name,
        args: checksumOf(
          args.filter((_, at) => at !== handleAt),
          steps.secrets,
        ),
      };
      if (handleAt >= 0) answer.handle = args[handleAt] as number;
      const given = args.map((arg) => {
        if (typeof arg !== "function") return arg;
        (answer.callbacks ??= []).push(++this.lastCallbackId);
        return this.recordCallback(this.lastCallbackId, arg as Body);
      });
      try {
        return steps.outside(name, () =>
          call.effect === "waits"
            ? this.startWait(answer, body(...given) as Later<unknown>)
            : (answer.result = body(...given)),
        );
      } catch (error) {
        // Any other error reaches Lua with another prefix, which would change the run.
        answer.problem = error instanceof Error ? error.message : String(error);
        throw new InputError(answer.problem);
      } finally {
        steps.note(["answer", answer]);
      }
    };
  }

  private recordCallback(id: number, callback: Body): Body {
    return (...values) => this.steps.run({ type: "callback", id, values }, () => callback(...values));
  }

  /** The work starts before its caller asks for that, so that one answer can say whether it has ended at once. */
  private startWait(answer: Answer, start: Later<unknown>): Later<unknown> {
    let finish: Body | undefined;
    answer.wait = ++this.lastCallbackId;
    start((...values) => (finish === undefined ? (answer.early = values) : finish(...values)));
    return (done) => {
      finish = this.recordCallback(answer.wait!, done as Body);
      if (answer.early !== undefined) done(...(answer.early as []));
    };
  }

  /** A replay runs no service that reaches outside. So such a service has timers of its own, and what it tells the script is recorded. */
  private createOutsideRoom(): RoomContext {
    const { room, steps } = this;
    const { scheduler: parent, fairQueue } = room.server;
    const scheduler: RoomScheduler = new RoomScheduler(parent, new Share(fairQueue), () => scheduler.run());
    room.hooks.onClosed.push(() => scheduler.stop());
    const runtime = withMembers(room.runtime, {
      emit: (name, ...args) =>
        steps.run({ type: "emit", name, args, isAwaited: false }, () => room.runtime.emit(name, ...args)),
      emitAwaited: (name, onEnded, ...args) =>
        steps.run({ type: "emit", name, args, isAwaited: true }, () =>
          room.runtime.emitAwaited(name, onEnded, ...args),
        ),
    });
    const receive: RoomContext["receive"] = (event) => steps.outside("a service", () => room.receive(event));
    return withMembers(room, { scheduler, runtime, receive });
  }
}
