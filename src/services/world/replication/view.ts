import { ByteWriter } from "../../../core/js/byte-writer.js";
import { Baseline, FLAGS_END } from "../../../core/replica/baseline.js";
import { Change, CHANGES_ID, POSES_ID, writePose } from "../../../core/replica/format.js";
import { SLEW } from "../../../core/replica/playback.js";
import type { Body } from "./body.js";
import type { Scene } from "./scene.js";

/** What a view needs of its player's link. */
export interface Viewer {
  push(id: number, bytes: Uint8Array, unreliable: boolean): void;
  /** False while the player is away, or reads too slowly. */
  isKeepingUp(): boolean;
  close(reason: string, mayRejoin: boolean): void;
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
/** The time between two checks of which bodies are in range, unless a body has spawned or jumped. */
const VISIBILITY_INTERVAL_MS = 200;
const KEYFRAME_INTERVAL_MS = 200;
/**
 * A keyframe that stays unacknowledged shows that data is queued in the kernel or the network. After the first timeout, changes
 * are held back, since they would only queue up too. Poses go on until the second, which is longer than any retransmission.
 */
const CHANGES_TIMEOUT_MS = 500;
const POSES_TIMEOUT_MS = 2500;
/** With one more entry and the frame around it, a part stays within 1,000 bytes. */
const PART_BYTES = 970;
/** Bodies that do not fit into this many bytes are added at the next visibility check. */
const MOST_CHANGES_BYTES = 256 * 1024;

/** An entry's first number is a uint32, so it can step over only so many handles. */
const LONGEST_HANDLE_STEP = 2 ** 32 / FLAGS_END;
const FILLER_BYTES = 5;
/** A handle is a uint32 too. This leaves more handles than one tick can use. */
const LAST_USABLE_HANDLE = 2 ** 32 - 2 ** 24;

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
  /** The longest wait for a keyframe's acknowledgement of late, in milliseconds. It fades as fast as a client's delay can. */
  slowestAnswer = 0;
  /** In order of handle. */
  private readonly entries: ViewEntry[] = [];
  private lastHandle = 0;
  private visibilityCheckedAt = -Infinity;
  private checkedStructureChanges = 0;
  private sentKeyframe = 0;
  private acknowledgedKeyframe = 0;
  private keyframeSentAt = -Infinity;
  private hasChangesSinceKeyframe = false;

  constructor(
    private readonly scene: Scene,
    private readonly uid: number,
    private readonly viewer: Viewer,
  ) {}

  /** A client can only ever confirm the keyframe that is on its way. */
  acknowledge(keyframe: number): void {
    if (keyframe === this.sentKeyframe) this.acknowledgedKeyframe = keyframe;
  }

  /** Returns true if there is nothing more to send, or if nothing can be sent until the client acknowledges. */
  send(tick: Tick): boolean {
    if (this.lastHandle > LAST_USABLE_HANDLE) {
      this.viewer.close("this session has used up its entity handles; join again", true);
      return true;
    }
    const time = tick.time;
    const waited = this.acknowledgedKeyframe === this.sentKeyframe ? 0 : time - this.keyframeSentAt;
    if (waited > POSES_TIMEOUT_MS) return true;
    this.slowestAnswer = Math.max(waited, this.slowestAnswer - tick.period * SLEW);
    if (!this.viewer.isKeepingUp()) return false;
    const sendsChanges = waited <= CHANGES_TIMEOUT_MS;
    if (sendsChanges) this.sendChanges(tick);
    // While removals are held back, the client must get no poses of bodies that have left its range.
    if (this.keyframeSentAt !== time)
      this.sendPoses(tick, sendsChanges ? undefined : this.scene.ownedBy(this.uid));
    return !this.hasChangesSinceKeyframe && this.acknowledgedKeyframe === this.sentKeyframe;
  }

  private sendChanges({ epoch, time, period }: Tick): void {
    const centres = this.startVisibilityCheck(time);
    const mark = ++lastMark;
    writer.double(0, epoch + time);
    writer.varint(0, period);
    const headerSize = writer.size();
    this.writeKnown(centres, mark, time);
    if (centres !== undefined) this.writeEntering(centres, mark, time);
    if (writer.size() > headerSize) this.hasChangesSinceKeyframe = true;
    if (this.isKeyframeDue(time)) this.writeKeyframe(time);
    if (writer.size() > headerSize) this.viewer.push(CHANGES_ID, writer.finish(), false);
    else writer.reset();
  }

  /** Returns the bodies that the view is centred on, if a visibility check is due. */
  private startVisibilityCheck(time: number): readonly Body[] | undefined {
    const { scene } = this;
    if (
      scene.structureChanges === this.checkedStructureChanges &&
      time - this.visibilityCheckedAt < VISIBILITY_INTERVAL_MS
    )
      return undefined;
    this.checkedStructureChanges = scene.structureChanges;
    this.visibilityCheckedAt = time;
    return scene.ownedBy(this.uid);
  }

  private writeKnown(centres: readonly Body[] | undefined, mark: number, time: number): void {
    const entries = this.entries;
    const jumped: ViewEntry[] = [];
    let kept = 0;
    for (const viewEntry of entries) {
      const body = viewEntry.body;
      if (body.isGone || (centres !== undefined && !this.isInRange(body, centres))) {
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
      if (body.movedAt > viewEntry.latest.time) this.hasChangesSinceKeyframe = true;
    }
    if (kept < entries.length) entries.length = kept;
    for (const viewEntry of jumped) {
      writeHead(Change.Jump, viewEntry);
      writePose(writer, viewEntry.body.pose);
      this.addEntry(viewEntry.body, time);
    }
  }

  private writeEntering(centres: readonly Body[], mark: number, time: number): void {
    const { bodies, grid, viewRange } = this.scene;
    if (this.entries.length === bodies.size) return;
    const entering = centres.length > 0 ? [] : [...bodies.values()].filter((body) => body.markedBy !== mark);
    for (const centre of centres) {
      for (const cell of grid.cellsAround(centre, viewRange)) {
        for (const body of cell) {
          if (body.markedBy === mark || body.squaredDistanceTo(centre) > viewRange * viewRange) continue;
          body.markedBy = mark;
          entering.push(body);
        }
      }
    }
    if (entering.length > 1) entering.sort((a, b) => a.id - b.id);
    for (const body of entering) {
      writeAdd(body);
      this.addEntry(body, time);
      if (writer.size() > MOST_CHANGES_BYTES) return;
    }
  }

  /** A player who owns no body has no centre, and sees everything. */
  private isInRange(body: Body, centres: readonly Body[]): boolean {
    const squaredRange = (this.scene.viewRange * HYSTERESIS) ** 2;
    for (const centre of centres) if (body.squaredDistanceTo(centre) <= squaredRange) return true;
    return centres.length === 0;
  }

  private addEntry(body: Body, time: number): void {
    this.entries.push(new ViewEntry(body, ++this.lastHandle, time));
  }

  private isKeyframeDue(time: number): boolean {
    const isAnswered = this.acknowledgedKeyframe === this.sentKeyframe;
    return isAnswered && this.hasChangesSinceKeyframe && time - this.keyframeSentAt >= KEYFRAME_INTERVAL_MS;
  }

  private writeKeyframe(time: number): void {
    this.sentKeyframe++;
    this.keyframeSentAt = time;
    this.hasChangesSinceKeyframe = false;
    writer.varint(0, Change.Keyframe);
    let previous = 0;
    for (const viewEntry of this.entries) {
      const { body, handle, latest } = viewEntry;
      if (body.movedAt <= latest.time) continue;
      latest.writeEntry(writer, handle - this.writeFillers(previous, handle) - 1, time, body.pose);
      viewEntry.advance(this.sentKeyframe, time, body.pose);
      previous = handle;
    }
  }

  /**
   * Bridges a step between handles that is too long for one entry. It writes empty entries for handles that no entity has,
   * which every client skips. Returns the last handle written, or `previous`.
   */
  private writeFillers(previous: number, handle: number): number {
    let reached = previous;
    while (handle - reached > LONGEST_HANDLE_STEP) {
      let filler = reached + LONGEST_HANDLE_STEP;
      // The entries are in order of handle, so one pass backwards gets past a run of used handles.
      for (let index = this.entries.length - 1; index >= 0; index--)
        if (this.entries[index].handle === filler) filler--;
      writer.varint(0, (filler - reached - 1) * FLAGS_END);
      reached = filler;
    }
    return reached;
  }

  private sendPoses({ epoch, time }: Tick, centres: readonly Body[] | undefined): void {
    const keyframe = this.acknowledgedKeyframe;
    const partBytes = PART_BYTES - Math.floor(this.lastHandle / LONGEST_HANDLE_STEP) * FILLER_BYTES;
    let previous = 0;
    for (const viewEntry of this.entries) {
      const { body, handle } = viewEntry;
      const anchor = viewEntry.at(keyframe);
      // A client that has not been told of a jump would glide there.
      if (body.movedAt <= anchor.time || body.jumps !== viewEntry.jumps || body.isGone) continue;
      if (centres !== undefined && !this.isInRange(body, centres)) continue;
      if (previous === 0) {
        writer.double(0, epoch + time);
        writer.varint(0, keyframe);
      }
      anchor.writeEntry(writer, handle - this.writeFillers(previous, handle) - 1, time, body.pose);
      previous = handle;
      if (writer.size() < partBytes) continue;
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
