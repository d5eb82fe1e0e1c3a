import type { Log } from "../../core/log.js";
import { FairQueue } from "../../core/time/fair-queue.js";
import { Scheduler } from "../../core/time/scheduler.js";
import type { Game } from "../../game/game.js";
import { clientSettings } from "../../game/settings.js";
import type { Output } from "../../script/script.js";
import type { ServerContext } from "../../server/context.js";
import { DebuggerStops } from "../../server/debugger-stops.js";
import type { RecordedEvent, Step } from "../../server/recording/format.js";
import { type Observe, Room } from "../../server/room/room.js";
import { luaRuntime } from "../../server/runtimes/lua.js";
import { Console } from "../inspector/console.js";
import { EditedPlayback, NO_ANSWER } from "./edited-playback.js";
import { ExactPlayback } from "./exact-playback.js";
import { INERT, type Playback, type Viewers } from "./playback.js";
import type { Recording } from "./recording.js";

export interface ReplayOptions {
  /** Gets what the room prints and logs. */
  output: Output;
  observers?: Observe[];
  /** Runs in place of the recorded scripts. The replay then goes on after it has parted from the record. */
  edited?: Game;
  viewers?: Viewers;
  /** Gets what was typed in the recorded room's console, and its results. */
  onConsole?: ConstructorParameters<typeof Console>[1];
}

/** A place in a recording. Events count from 1. */
export interface Moment {
  event: number;
  seconds: number;
  /** Such as `E_MOVE from player 7`. */
  what: string;
}

export interface Difference extends Moment {
  how: string;
}

export type Ending =
  /** The room has closed, or its recording was stopped for this reason. */
  | { kind: "closed" | "cut" }
  | { kind: "stopped"; reason: string }
  | { kind: "guard"; at: Moment; report: string }
  | { kind: "parted" };

/** A replay may run on a slower machine, or under a profiler, and must not be interrupted where the room was not. */
const SLOWNESS = 20;

const SLICE_MS = 10;

const CHECKED = [
  "the room has sent other messages",
  "the script has printed something else",
  "the entities differ",
];

/** One run of a recorded room, in virtual time. It moves only when it is told to. */
export class Replay {
  readonly room: Room;
  /** How many events the room has had. */
  events = 0;
  /** Set once the replay can go no further. */
  ending: Ending | undefined;
  /** Where the run has first parted from the record. */
  difference: Difference | undefined;
  /** How many errors the room has logged. */
  errors = 0;
  /** How many of those errors are no mistake of the scripts, but a call that the recording cannot answer. */
  unanswered = 0;
  /** Whether the recorder has masked a secret so far, which the script then sees as asterisks. */
  hasMaskedSecret = false;
  /** Undefined until the room has started. */
  console: Console | undefined;
  private readonly playback: Playback;
  private readonly steps: Iterator<Step, undefined>;
  private next: Step | undefined;
  /** The step that has begun and not finished. */
  private current: Step | undefined;

  constructor(
    readonly recording: Recording,
    private readonly options: ReplayOptions,
  ) {
    const { header, games } = recording;
    const { edited, observers = [], onConsole = () => undefined } = options;
    const playback = (this.playback =
      edited === undefined
        ? new ExactPlayback(recording)
        : new EditedPlayback(recording, () => this.room.isTicking));
    const game = edited ?? games[0];
    const settings = clientSettings(game.settings);
    if (edited === undefined) {
      settings.guards.runSeconds *= SLOWNESS;
      settings.guards.startSeconds *= SLOWNESS;
    }
    const log: Log = (level, text, _, fields) => {
      if (this.isQuiet) return;
      if (level === "error") this.errors++;
      if (level === "error" && text.includes(NO_ANSWER)) this.unanswered++;
      options.output.log(level, text, undefined, fields);
    };
    // Nothing runs this scheduler: the room's ticks and timers come from the recording.
    const scheduler = new Scheduler(playback.now, () => undefined, header.origin);
    const server: Partial<ServerContext> = {
      game,
      scheduler,
      fairQueue: new FairQueue(scheduler),
      stops: new DebuggerStops(scheduler),
      log,
      isDev: header.isDev,
      shared: () => INERT,
      countError: () => undefined,
      noteDecode: () => undefined,
    };
    const own: Observe = (room) => ({
      tap: (uid, peer) => playback.checksums.tap(uid, peer, playback),
      onRuntime: () => (this.console = new Console(room, onConsole)),
    });
    playback.viewers = options.viewers;
    playback.room = this.room = new Room({
      server: server as ServerContext,
      lease: { ...header.lease },
      settings,
      log,
      sessions: playback.sessions,
      createRuntime: luaRuntime({ output: { ...options.output, log } }),
      observers: [...observers, own],
      boundary: playback,
      maySave: playback.maySave,
      onChanged: () => undefined,
      onLoaded: () => undefined,
      onClosed: ({ error }) => error && log("error", `The room could not start: ${error.message}`),
    });
    this.room.hooks.beforeClose.push(() => (playback.hasRoomFinished = true));
    this.steps = recording.steps();
    this.advance();
  }

  /** From the room's start. */
  get seconds(): number {
    return (this.playback.time - this.recording.header.openedAt) / 1000;
  }

  /** When the next event comes, in seconds from the room's start. */
  get nextSeconds(): number {
    return this.ending === undefined ? (this.next!.time - this.recording.header.openedAt) / 1000 : Infinity;
  }

  /** Gives the room its next event. Returns false if the replay had ended. */
  step(): boolean {
    if (!this.beginStep()) return false;
    this.finishStep();
    return true;
  }

  /** Plays every event up to this many seconds from the room's start. */
  runTo(seconds: number): void {
    const { playback } = this;
    while (this.nextSeconds <= seconds && this.step());
    // Edited scripts have timers of their own, also after the recording's end.
    if (playback instanceof EditedPlayback && seconds < Infinity)
      playback.catchUp(this.recording.header.openedAt + seconds * 1000);
  }

  /** As `runTo`, but it stops after a moment's work, so that the process can do its other work. Returns whether more is left. */
  runSliceTo(seconds: number): boolean {
    const endsAt = performance.now() + SLICE_MS;
    while (this.nextSeconds <= seconds && this.step())
      if (this.events % 64 === 0 && performance.now() > endsAt) return true;
    return false;
  }

  /** The first half of `step`. A debugger lets the script go on to the event's end before it calls `finishStep`. */
  beginStep(): boolean {
    if (this.ending !== undefined) return false;
    const step = (this.current = this.next!);
    const { script } = (this.room.runtime as Room["runtime"] | undefined) ?? {};
    const { runSeconds } = this.room.game.settings.limits;
    this.events++;
    if (step.notes.length > 0) this.hasMaskedSecret ||= step.notes.some(([kind]) => kind === "masked");
    if (this.guardReport === undefined) this.playback.begin(step);
    // The start has no script yet to which a budget could be given, and the recorded report shows the place.
    else script?.vm.guard.allow({ seconds: runSeconds }, () => this.playback.begin(step));
    return true;
  }

  /** Compares what the room has done with the record. */
  finishStep(): void {
    const { playback, guardReport } = this;
    const step = this.current!;
    const unused = playback.finish();
    if (guardReport !== undefined)
      this.ending = { kind: "guard", at: this.moment(step), report: guardReport };
    else if (this.difference === undefined) {
      const how = this.differenceIn(step, unused?.name);
      if (how !== undefined) this.part({ ...this.moment(step), how });
    }
    this.current = undefined;
    if (this.ending === undefined) this.advance();
  }

  /** What the guard has reported during the present step, in the recorded room. An edit may have mended that. */
  private get guardReport(): string | undefined {
    if (this.options.edited !== undefined || this.current?.notes.length === 0) return undefined;
    return this.current?.notes.find((note) => note[0] === "guard")?.[1];
  }

  /** A script that has been halted for its difference, or by the guard, would log that again in other words. */
  private get isQuiet(): boolean {
    const { playback } = this;
    return playback instanceof ExactPlayback && (playback.difference ?? this.guardReport) !== undefined;
  }

  private differenceIn({ checksums }: Step, unusedCall: string | undefined): string | undefined {
    const { playback } = this;
    if (playback instanceof ExactPlayback && playback.difference !== undefined) return playback.difference;
    if (unusedCall !== undefined)
      return `the record has a call of ${unusedCall}, which the script has not made`;
    const { values } = playback.checksums;
    for (let checked = 0; checked < values.length; checked++)
      if (values[checked] !== checksums[checked]) return CHECKED[checked];
    return undefined;
  }

  private part(difference: Difference): void {
    this.difference = difference;
    if (this.playback instanceof EditedPlayback) this.playback.hasParted = true;
    else this.ending = { kind: "parted" };
  }

  private advance(): void {
    const event = (this.next = this.steps.next().value)?.event;
    if (event === undefined) this.ending = { kind: "cut" };
    else if (event.type === "end")
      this.ending =
        event.reason === undefined ? { kind: "closed" } : { kind: "stopped", reason: event.reason };
  }

  private moment({ time, event }: Step): Moment {
    const seconds = (time - this.recording.header.openedAt) / 1000;
    return { event: this.events, seconds, what: this.describe(event) };
  }

  private describe(event: RecordedEvent): string {
    if (event.type === "message")
      return `${this.room.game.protocol.route(event.id)?.constant ?? "a message"} from player ${event.uid}`;
    if (event.type === "callback" || event.type === "hostResult") return "the result of a call";
    if (event.type === "emit") return event.name;
    return "uid" in event ? `${event.type} of player ${event.uid}` : event.type;
  }
}
