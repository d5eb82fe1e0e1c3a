import { ByteWriter } from "../../../core/js/byte-writer.js";
import { Baseline } from "../../../core/replica/baseline.js";
import { Change, CHANGES_ID, POSES_ID, writePose } from "../../../core/replica/format.js";
import type { Body } from "./body.js";
import type { Scene } from "./scene.js";

/** What a view needs of its player's link. */
export interface Viewer {
  push(id: number, bytes: Uint8Array, unreliable: boolean): void;
  /** False while the player is away, or reads too slowly. */
  isKeepingUp(): boolean;
}

/** In milliseconds. */
export interface Tick {
  /** The shared clock's time at the start. Counting from here keeps times small integers, which V8 need not box. */
  readonly epoch: number;
  readonly time: number;
  readonly period: number;
}

/** A body leaves a view this many times further out than it enters, so that one on the edge does not flicker. */
const HYSTERESIS = 1.1;
/** Between two looks at who is in range, unless something has appeared or jumped. */
const SURVEY_INTERVAL_MS = 200;
const KEYFRAME_INTERVAL_MS = 200;
/**
 * A link cannot see the queues in the kernel and on the way, but an unanswered keyframe shows them. Changes soon wait,
 * since they would only queue up too. Poses go on for longer than any lost packet takes to be sent again.
 */
const CHANGES_TIMEOUT_MS = 500;
const POSES_TIMEOUT_MS = 2500;
/** With one more entry and the frame around it, a part stays within 1,000 bytes. */
const PART_BYTES = 970;
/** Whatever else has come into view is added at the next survey. */
const MOST_CHANGES_BYTES = 256 * 1024;

const writer = new ByteWriter();
let lastMark = 0;

/** What a client has been told of one body. */
class ViewEntry extends Baseline {
  readonly jumps: number;
  stateVersion: number;

  constructor(
    readonly body: Body,
    readonly handle: number,
    time: number,
  ) {
    super(time, body.pose);
    this.jumps = body.jumps;
    this.stateVersion = body.state?.version ?? 0;
  }
}

/** What one player sees. It compares the present with what it has sent, so a tick that it skips leaves no backlog. */
export class View {
  /** In order of handle. */
  private readonly entries: ViewEntry[] = [];
  private lastHandle = 0;
  private surveyedAt = -Infinity;
  private surveyedStructureChanges = 0;
  private sentKeyframe = 0;
  private acknowledgedKeyframe = 0;
  private keyframeSentAt = -Infinity;
  private hasNewsSinceKeyframe = false;

  constructor(
    private readonly scene: Scene,
    private readonly uid: number,
    private readonly viewer: Viewer,
  ) {}

  /** A client can only ever confirm the keyframe that is on its way. */
  acknowledge(keyframe: number): void {
    if (keyframe === this.sentKeyframe) this.acknowledgedKeyframe = keyframe;
  }

  /** Returns whether nothing is left to tell, or nothing until the client answers. */
  send(tick: Tick): boolean {
    const time = tick.time;
    const waited = this.acknowledgedKeyframe === this.sentKeyframe ? 0 : time - this.keyframeSentAt;
    if (waited > POSES_TIMEOUT_MS) return true;
    if (!this.viewer.isKeepingUp()) return false;
    const sendsChanges = waited <= CHANGES_TIMEOUT_MS;
    if (sendsChanges) this.sendChanges(tick);
    // While removals wait, what has left the range must not be followed.
    if (this.keyframeSentAt !== time)
      this.sendPoses(tick, sendsChanges ? undefined : this.scene.ownedBy(this.uid));
    return !this.hasNewsSinceKeyframe && this.acknowledgedKeyframe === this.sentKeyframe;
  }

  private sendChanges({ epoch, time, period }: Tick): void {
    const centres = this.startSurvey(time);
    const mark = ++lastMark;
    writer.double(0, epoch + time);
    writer.varint(0, period);
    const headerSize = writer.size();
    this.writeKnown(centres, mark, time);
    if (centres !== undefined) this.writeNewcomers(centres, mark, time);
    if (writer.size() > headerSize) this.hasNewsSinceKeyframe = true;
    if (this.isKeyframeDue(time)) this.writeKeyframe(time);
    if (writer.size() > headerSize) this.viewer.push(CHANGES_ID, writer.finish(), false);
    else writer.reset();
  }

  /** Returns the bodies that the view is centred on, if a survey is due. */
  private startSurvey(time: number): readonly Body[] | undefined {
    const { scene } = this;
    if (
      scene.structureChanges === this.surveyedStructureChanges &&
      time - this.surveyedAt < SURVEY_INTERVAL_MS
    )
      return undefined;
    this.surveyedStructureChanges = scene.structureChanges;
    this.surveyedAt = time;
    return scene.ownedBy(this.uid);
  }

  private writeKnown(centres: readonly Body[] | undefined, mark: number, time: number): void {
    const entries = this.entries;
    const jumped: ViewEntry[] = [];
    let kept = 0;
    for (const viewEntry of entries) {
      const body = viewEntry.body;
      if (body.isGone || (centres !== undefined && !this.isInReach(body, centres))) {
        writeHead(Change.Remove, viewEntry);
        continue;
      }
      body.markedBy = mark;
      if (body.state !== undefined && body.state.version !== viewEntry.stateVersion) {
        writeHead(Change.State, viewEntry);
        body.state.writeSince(writer, viewEntry.stateVersion);
        viewEntry.stateVersion = body.state.version;
      }
      if (body.jumps !== viewEntry.jumps) jumped.push(viewEntry);
      else entries[kept++] = viewEntry;
      if (body.movedAt > viewEntry.latest.time) this.hasNewsSinceKeyframe = true;
    }
    if (kept < entries.length) entries.length = kept;
    for (const viewEntry of jumped) {
      writeHead(Change.Jump, viewEntry);
      writePose(writer, viewEntry.body.pose);
      this.watch(viewEntry.body, time);
    }
  }

  private writeNewcomers(centres: readonly Body[], mark: number, time: number): void {
    const { bodies, grid, viewRange } = this.scene;
    if (this.entries.length === bodies.size) return;
    const newcomers = centres.length > 0 ? [] : [...bodies.values()].filter((body) => body.markedBy !== mark);
    for (const centre of centres) {
      for (const cell of grid.cellsAround(centre, viewRange)) {
        for (const body of cell) {
          if (body.markedBy === mark || body.squaredDistanceTo(centre) > viewRange * viewRange) continue;
          body.markedBy = mark;
          newcomers.push(body);
        }
      }
    }
    if (newcomers.length > 1) newcomers.sort((a, b) => a.id - b.id);
    for (const body of newcomers) {
      writeAdd(body);
      this.watch(body, time);
      if (writer.size() > MOST_CHANGES_BYTES) return;
    }
  }

  /** Without a centre, everything is. */
  private isInReach(body: Body, centres: readonly Body[]): boolean {
    const squaredReach = (this.scene.viewRange * HYSTERESIS) ** 2;
    for (const centre of centres) if (body.squaredDistanceTo(centre) <= squaredReach) return true;
    return centres.length === 0;
  }

  private watch(body: Body, time: number): void {
    this.entries.push(new ViewEntry(body, ++this.lastHandle, time));
  }

  private isKeyframeDue(time: number): boolean {
    const isAnswered = this.acknowledgedKeyframe === this.sentKeyframe;
    return isAnswered && this.hasNewsSinceKeyframe && time - this.keyframeSentAt >= KEYFRAME_INTERVAL_MS;
  }

  private writeKeyframe(time: number): void {
    this.sentKeyframe++;
    this.keyframeSentAt = time;
    this.hasNewsSinceKeyframe = false;
    writer.varint(0, Change.Keyframe);
    let previous = 0;
    for (const viewEntry of this.entries) {
      const { body, handle, latest } = viewEntry;
      if (body.movedAt <= latest.time) continue;
      latest.writeEntry(writer, handle - previous - 1, time, body.pose);
      viewEntry.advance(this.sentKeyframe, time, body.pose);
      previous = handle;
    }
  }

  private sendPoses({ epoch, time }: Tick, centres: readonly Body[] | undefined): void {
    const keyframe = this.acknowledgedKeyframe;
    let previous = 0;
    for (const viewEntry of this.entries) {
      const { body, handle } = viewEntry;
      const anchor = viewEntry.at(keyframe);
      // A client that has not been told of a jump would glide there.
      if (body.movedAt <= anchor.time || body.jumps !== viewEntry.jumps || body.isGone) continue;
      if (centres !== undefined && !this.isInReach(body, centres)) continue;
      if (previous === 0) {
        writer.double(0, epoch + time);
        writer.varint(0, keyframe);
      }
      anchor.writeEntry(writer, handle - previous - 1, time, body.pose);
      previous = handle;
      if (writer.size() < PART_BYTES) continue;
      this.viewer.push(POSES_ID, writer.finish(), true);
      previous = 0;
    }
    if (previous !== 0) this.viewer.push(POSES_ID, writer.finish(), true);
  }
}

function writeHead(change: Change, viewEntry: ViewEntry): void {
  writer.varint(0, change);
  writer.varint(0, viewEntry.handle);
}

function writeAdd({ id, kind, owner, state, pose }: Body): void {
  writer.varint(0, Change.Add);
  writer.varint(0, id);
  writer.text(0, kind);
  writer.varint(0, owner === undefined ? 0 : 1);
  if (owner !== undefined) writer.zigzag(0, owner);
  writer.text(0, state?.typeName ?? "");
  writePose(writer, pose);
  state?.writeSince(writer, 0);
}
