import { InputError } from "../../core/js/input-error.js";
import { checksumOf } from "../../server/recording/checksums.js";
import type { Answer, RecordedEvent, Step } from "../../server/recording/format.js";
import { Playback } from "./playback.js";
import type { Recording } from "./recording.js";

/** A timer of the edited script waits this long for a recorded `timer` event, which keeps the recorded order. */
const TIMER_WAIT_MS = 50;
/** A script that keeps setting tasks must not keep the time from passing. */
const MOST_TASKS_AT_ONCE = 10_000;

/** How the error begins that a call gets if the recorded room never made it. */
export const NO_ANSWER = "the recording has no answer to";

const keyOf = (name: string, args: number): string => `${name} ${args}`;

/** For edited scripts. They get the recorded players, ticks and answers, and any timers and ticks that they need besides. */
export class EditedPlayback extends Playback {
  /** Set once the run has parted from the record. */
  hasParted = false;
  /** Every recorded answer, by its call. */
  private readonly answers = new Map<string, { time: number; answer: Answer }[]>();
  /** The events that have ended waits, by the name of their kind and their number. */
  private readonly results = new Map<string, RecordedEvent>();
  /** When the recorded ticks and timers were due, and since when the room had waited for each tick. The last comes first. */
  private readonly upcoming = { tick: [] as number[], timer: [] as number[], awakeSince: [] as number[] };
  private lastTick: number;

  constructor(
    recording: Recording,
    private readonly isTicking: () => boolean,
  ) {
    super(recording);
    this.lastTick = this.time;
    let period = 0;
    for (const { time, event, notes } of recording.steps()) {
      const waitedSince = time - (notes.find((note) => note[0] === "waited")?.[1] ?? 0);
      if (event.type === "timer") this.upcoming.timer.push(waitedSince);
      if (event.type === "tick") {
        period = event.seconds * 1000;
        this.upcoming.tick.push(time);
        this.upcoming.awakeSince.push(waitedSince);
      }
      this.noteResult(event);
      for (const note of notes) {
        if (note[0] === "event") this.noteResult(note[1]);
        if (note[0] !== "answer") continue;
        const key = keyOf(note[1].name, note[1].args);
        if (!this.answers.has(key)) this.answers.set(key, []);
        this.answers.get(key)!.push({ time, answer: note[1] });
      }
    }
    // Ticks that a stall has delayed come in a burst. Spreading them back tells that gap from a room's rest.
    const ticks = this.upcoming.tick.reverse();
    for (let index = 1; index < ticks.length; index++)
      ticks[index] = Math.min(ticks[index], ticks[index - 1] - period);
    this.upcoming.timer.reverse();
    this.upcoming.awakeSince.reverse();
  }

  override begin(step: Step): void {
    const { type } = step.event;
    if (type !== "start") this.catchUp(step.time);
    if (type === "timer") this.upcoming.timer.pop();
    if (type === "tick") {
      this.lastTick = this.upcoming.tick.pop()!;
      this.upcoming.awakeSince.pop();
    }
    super.begin(step);
    // The record has only as many `timer` events as the recorded scripts needed.
    if (type === "timer" && this.hasParted) this.runDueTasks();
  }

  /** Runs the timers and ticks before this time that the record does not have. */
  catchUp(end: number): void {
    const { room, upcoming } = this;
    const seconds = 1 / room.settings.tickRate;
    for (let tasks = 0; !this.isOver;) {
      const timerDue = Math.max(room.scheduler.nextDeadline(), this.time);
      const tickDue = Math.max(this.lastTick + seconds * 1000, this.time);
      const needsTimer = timerDue < end && (upcoming.timer.at(-1) ?? Infinity) > timerDue + TIMER_WAIT_MS;
      const nextTick = upcoming.tick.at(-1) ?? Infinity;
      const wasResting =
        tickDue + seconds * 500 < nextTick && tickDue < (upcoming.awakeSince.at(-1) ?? Infinity);
      const needsTick = tickDue < end && wasResting && this.isTicking();
      if (needsTimer && tasks < MOST_TASKS_AT_ONCE && !(needsTick && tickDue < timerDue)) {
        tasks = timerDue > this.time ? 0 : tasks + 1;
        this.time = timerDue;
        room.receive({ type: "timer" });
      } else if (needsTick) {
        tasks = 0;
        this.time = this.lastTick = tickDue;
        room.receive({ type: "tick", seconds });
      } else return;
    }
  }

  protected answer(name: string, args: number, hasResult: boolean): Answer {
    this.deliverDuring(name);
    const answers = this.pending.flatMap((note) =>
      note[0] === "answer" && note[1].name === name ? [note] : [],
    );
    // A call that gives nothing back, such as a write, may have other arguments than it had.
    const own = answers.find(([, answer]) => answer.args === args) ?? (hasResult ? undefined : answers.at(0));
    if (own !== undefined) return (this.pending.splice(this.pending.indexOf(own), 1), own[1]);
    const alike = this.answers.get(keyOf(name, args));
    const other = (alike?.findLast(({ time }) => time <= this.time) ?? alike?.[0])?.answer;
    if (other === undefined && !hasResult) return { name, args };
    if (other === undefined)
      throw new InputError(`${NO_ANSWER} ${name} with these arguments, since its room made no such call`);
    const result = this.results.get(`callback ${other.wait}`);
    const promised = this.results.get(`hostResult ${other.wait}`);
    // The result has come at another time, and must not wait for that.
    const isFromHost = this.host?.hasCalled(name) === true;
    if (isFromHost && promised !== undefined) this.room.scheduler.soon(() => this.deliver(promised));
    return !isFromHost && result?.type === "callback" ? { ...other, early: result.values } : other;
  }

  /** A replay saves nothing, so a transaction ends as the recorded one did, whether or not the edit makes it commit. */
  protected override checksumOfCall(name: string, args: unknown[]): number {
    const own = checksumOf(args);
    if (name !== "store.finish" || this.answers.has(keyOf(name, own))) return own;
    const [transaction, commits] = args;
    return checksumOf([transaction, commits !== true]);
  }

  protected override onClose(uid: number, reason: string): void {
    const member = this.room.members.find(uid);
    if (member !== undefined && member.departure === undefined)
      this.room.receive({ type: "leave", uid, reason });
  }

  protected override deliver(event: RecordedEvent): void {
    const { room } = this;
    if (room.state === "closed" || (this.isOver && event.type === "timer")) return;
    // The edited scripts take the place of every recorded version.
    if (event.type === "prepareReload" || event.type === "finishReload") return;
    if (event.type === "result") {
      const handle = this.handles.get(event.handle);
      return handle === undefined ? undefined : super.deliver({ ...event, handle });
    }
    if (event.type === "join") {
      // The player's last `OnPlayerLeave` may take longer than it did.
      if (room.members.find(event.uid) !== undefined) return;
    } else if ("uid" in event) {
      const member = room.members.find(event.uid);
      if (member === undefined || (member.departure !== undefined && event.type !== "superseded")) return;
    }
    super.deliver(event);
  }

  private get isOver(): boolean {
    return this.hasRoomFinished || this.room.state === "closed";
  }

  private runDueTasks(): void {
    const { room } = this;
    for (
      let tasks = 0;
      tasks < MOST_TASKS_AT_ONCE && !this.isOver && room.scheduler.nextDeadline() <= this.time;
      tasks++
    )
      room.receive({ type: "timer" });
  }

  private noteResult(event: RecordedEvent): void {
    if (event.type === "callback") this.results.set(`callback ${event.id}`, event);
    if (event.type === "hostResult") this.results.set(`hostResult ${event.callId}`, event);
  }
}
