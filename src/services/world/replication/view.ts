import { ByteWriter } from "../../../core/js/byte-writer.js";
import { FLAGS_END } from "../../../core/replica/baseline.js";
import { Change, CHANGES_ID, POSES_ID, writePose } from "../../../core/replica/format.js";
import { SLEW } from "../../../core/replica/playback.js";
import { anchorOf, type SharedAnchor } from "./anchors.js";
import type { Body } from "./body.js";
import { entryWriter } from "./entry-writer.js";
import type { Interest } from "./interest.js";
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
  readonly previousTime: number;
  readonly period: number;
  /** When keyframes last fell due. All views have theirs at that time if they can, since they then share their anchors. */
  readonly keyframesDueAt: number;
}

/** The time between two searches for bodies that have moved into range. */
const SEARCH_INTERVAL_MS = 200;
/**
 * A keyframe that stays unacknowledged shows that data is queued in the kernel or the network. After the first timeout, changes
 * are held back, since they would only queue up too. Poses go on until the second, which is longer than any retransmission.
 */
const CHANGES_TIMEOUT_MS = 500;
const POSES_TIMEOUT_MS = 2500;
/** With one more entry and the frame around it, a part stays within 1,000 bytes. */
const PART_BYTES = 970;
/** Bodies that do not fit into this many bytes are added at the next search. */
const MOST_CHANGES_BYTES = 256 * 1024;

/** An entry's first number is a uint32, so it can step over only so many handles. */
const LONGEST_HANDLE_STEP = 2 ** 32 / FLAGS_END;
const FILLER_BYTES = 5;
/** A handle is a uint32 too. This leaves more handles than one tick can use. */
const LAST_USABLE_HANDLE = 2 ** 32 - 2 ** 24;

const writer = new ByteWriter();
/** The tick whose changes are in `writer`. */
let writtenTick: Tick;
let lastMark = 0;

/** What a client has been told of one body. */
class ViewEntry {
  /** The client's anchor once it has read all that was sent, and the one before, which it has until it reads `keyframe`. */
  latest: SharedAnchor;
  earlier: SharedAnchor;
  keyframe = 0;
  readonly jumps: number;
  stateVersion: number;
  /** For `Interest.keeps`. */
  centre = 0;

  constructor(
    readonly body: Body,
    readonly handle: number,
    readonly createdAt: number,
    /** When the body came into view. A jump makes a new entry, which keeps this time. */
    readonly enteredAt: number,
  ) {
    this.latest = this.earlier = anchorOf(body, createdAt);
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
  private searchedAt = -Infinity;
  private changesWrittenAt = -1;
  private sentKeyframe = 0;
  private acknowledgedKeyframe = 0;
  private keyframeSentAt = -Infinity;
  private hasChangesSinceKeyframe = false;

  constructor(
    private readonly scene: Scene,
    readonly interest: Interest,
    private readonly viewer: Viewer,
  ) {}

  /** A client can only ever confirm the keyframe that is on its way. */
  acknowledge(keyframe = this.sentKeyframe): void {
    if (keyframe === this.sentKeyframe) this.acknowledgedKeyframe = keyframe;
  }

  /** When a body came into view, if it is in view and that was after `time`. */
  enteredAfter(body: Body, time: number): number | undefined {
    const { entries } = this;
    for (let index = entries.length - 1; index >= 0 && entries[index].createdAt > time; index--) {
      const { body: other, enteredAt } = entries[index];
      if (other === body) return enteredAt > time ? enteredAt : undefined;
    }
    return undefined;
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
    if (this.keyframeSentAt !== time) this.sendPoses(tick, !sendsChanges);
    return !this.hasChangesSinceKeyframe && this.acknowledgedKeyframe === this.sentKeyframe;
  }

  private sendChanges(tick: Tick): void {
    const { time } = tick;
    const mark = ++lastMark;
    writtenTick = tick;
    this.writeKnown(mark, time);
    this.writeEntering(this.isSearchDue(tick) ? this.search(mark, time) : this.announced(mark), time);
    this.changesWrittenAt = time;
    if (writer.size() > 0) this.hasChangesSinceKeyframe = true;
    if (this.isKeyframeDue(tick)) this.writeKeyframe(time);
    if (writer.size() > 0) this.viewer.push(CHANGES_ID, writer.finish(), false);
  }

  /** Stamps the bodies that stay in view with `mark`. */
  private writeKnown(mark: number, time: number): void {
    const { entries, interest } = this;
    let jumped: ViewEntry[] | undefined;
    let hasMoved = false;
    let kept = 0;
    for (let index = 0; index < entries.length; index++) {
      const viewEntry = entries[index];
      const body = viewEntry.body;
      if (!interest.keeps(body, viewEntry)) {
        writeHead(Change.Remove, viewEntry);
        continue;
      }
      body.markedBy = mark;
      if (body.state !== undefined && body.state.version !== viewEntry.stateVersion)
        this.writeState(viewEntry);
      if (body.movedAt > viewEntry.latest.time) hasMoved = true;
      if (body.jumps !== viewEntry.jumps) (jumped ??= []).push(viewEntry);
      else if (kept++ < index) entries[kept - 1] = viewEntry;
    }
    if (hasMoved) this.hasChangesSinceKeyframe = true;
    if (kept < entries.length) entries.length = kept;
    if (jumped === undefined) return;
    for (const viewEntry of jumped) {
      writeHead(Change.Jump, viewEntry);
      writePose(writer, viewEntry.body.pose);
      this.addEntry(viewEntry.body, time, viewEntry.enteredAt);
    }
  }

  private writeState(viewEntry: ViewEntry): void {
    const { state, owner } = viewEntry.body;
    const seenVersion = viewEntry.stateVersion;
    const isOwner = owner === this.interest.uid;
    viewEntry.stateVersion = state!.version;
    // Even an empty change would tell others when a hidden field was assigned.
    if (!isOwner && state!.publicVersion <= seenVersion) return;
    writeHead(Change.State, viewEntry);
    if (isOwner) state!.writeSince(writer, seenVersion);
    else state!.writePublicSince(writer, seenVersion);
  }

  /** A view that has skipped a tick has missed that tick's announcements. */
  private isSearchDue({ time, previousTime }: Tick): boolean {
    return (
      time - this.searchedAt >= SEARCH_INTERVAL_MS ||
      this.interest.jumpedAt === time ||
      this.changesWrittenAt !== previousTime
    );
  }

  /** The bodies that come into view, of those that this tick announces. */
  private announced(mark: number): Body[] {
    const entering: Body[] = [];
    for (const body of this.scene.announced)
      if (body.markedBy !== mark && this.interest.admits(body)) entering.push(body);
    return entering;
  }

  /** All bodies that come into view. */
  private search(mark: number, time: number): Body[] {
    const { scene, interest } = this;
    const { bodies, grid, viewRange } = scene;
    const entering: Body[] = [];
    const consider = (body: Body): void => {
      if (body.markedBy !== mark && interest.admits(body)) entering.push(body);
      body.markedBy = mark;
    };
    this.searchedAt = time;
    if (this.entries.length === bodies.size) return entering;
    for (const body of interest.isUnlimited ? bodies.values() : scene.ownedBy(interest.uid)) consider(body);
    for (const centre of interest.centres) {
      for (const cell of grid.cellsAround(centre, viewRange)) {
        for (const body of cell) {
          if (body.markedBy === mark || body.squaredDistanceTo(centre) > viewRange * viewRange) continue;
          body.markedBy = mark;
          if (interest.isInAudienceOf(body)) entering.push(body);
        }
      }
    }
    return entering;
  }

  private writeEntering(entering: Body[], time: number): void {
    if (entering.length > 1) entering.sort((a, b) => a.id - b.id);
    for (const body of entering) {
      writeAdd(body, body.owner === this.interest.uid);
      this.addEntry(body, time);
      if (writer.size() > MOST_CHANGES_BYTES) return;
    }
  }

  private addEntry(body: Body, time: number, enteredAt = time): void {
    this.entries.push(new ViewEntry(body, ++this.lastHandle, time, enteredAt));
  }

  private isKeyframeDue({ keyframesDueAt }: Tick): boolean {
    const isAnswered = this.acknowledgedKeyframe === this.sentKeyframe;
    return isAnswered && this.hasChangesSinceKeyframe && this.keyframeSentAt < keyframesDueAt;
  }

  private writeKeyframe(time: number): void {
    const keyframe = ++this.sentKeyframe;
    this.keyframeSentAt = time;
    this.hasChangesSinceKeyframe = false;
    startChange(Change.Keyframe);
    let previous = 0;
    for (const viewEntry of this.entries) {
      const { body, handle, latest } = viewEntry;
      if (body.movedAt <= latest.time) continue;
      entryWriter.entry(this.skipTo(handle, previous), latest, body.pose);
      viewEntry.earlier = latest;
      viewEntry.latest = anchorOf(body, time, latest);
      viewEntry.keyframe = keyframe;
      previous = handle;
    }
    writer.raw(entryWriter.finish());
  }

  /** The number of handles that the next entry skips. */
  private skipTo(handle: number, previous: number): number {
    return (
      handle - (handle - previous > LONGEST_HANDLE_STEP ? this.writeFillers(previous, handle) : previous) - 1
    );
  }

  /**
   * Bridges a step between handles that is too long for one entry. It writes empty entries for handles that no entity has,
   * which every client skips. Returns the last handle written.
   */
  private writeFillers(previous: number, handle: number): number {
    let reached = previous;
    while (handle - reached > LONGEST_HANDLE_STEP) {
      let filler = reached + LONGEST_HANDLE_STEP;
      // The entries are in order of handle, so one pass backwards gets past a run of used handles.
      for (let index = this.entries.length - 1; index >= 0; index--)
        if (this.entries[index].handle === filler) filler--;
      entryWriter.varint((filler - reached - 1) * FLAGS_END);
      reached = filler;
    }
    return reached;
  }

  private sendPoses({ epoch, time }: Tick, areChangesHeldBack: boolean): void {
    const keyframe = this.acknowledgedKeyframe;
    const partBytes = PART_BYTES - Math.floor(this.lastHandle / LONGEST_HANDLE_STEP) * FILLER_BYTES;
    let previous = 0;
    for (const viewEntry of this.entries) {
      const { body, handle } = viewEntry;
      const anchor = keyframe >= viewEntry.keyframe ? viewEntry.latest : viewEntry.earlier;
      if (body.movedAt <= anchor.time) continue;
      // The client has not been told of a jump, and would glide there; or has not been told that the body is out of view.
      if (areChangesHeldBack && (body.jumps !== viewEntry.jumps || !this.interest.keeps(body, viewEntry)))
        continue;
      if (previous === 0) entryWriter.startPoses(epoch + time, keyframe);
      entryWriter.entry(this.skipTo(handle, previous), anchor, body.pose);
      previous = handle;
      if (entryWriter.size < partBytes) continue;
      this.viewer.push(POSES_ID, entryWriter.finish(), true);
      previous = 0;
    }
    if (previous !== 0) this.viewer.push(POSES_ID, entryWriter.finish(), true);
  }
}

/** Most ticks have no change for a view, so the message's header waits for the first. */
function startChange(change: Change): void {
  if (writer.size() === 0) {
    writer.double(0, writtenTick.epoch + writtenTick.time);
    writer.varint(0, writtenTick.period);
  }
  writer.varint(0, change);
}

function writeHead(change: Change, viewEntry: ViewEntry): void {
  startChange(change);
  writer.varint(0, viewEntry.handle);
}

function writeAdd({ id, kind, owner, state, pose }: Body, isOwner: boolean): void {
  startChange(Change.Add);
  writer.varint(0, id);
  writer.text(0, kind);
  writer.varint(0, owner === undefined ? 0 : 1);
  if (owner !== undefined) writer.zigzag(0, owner);
  writer.text(0, state?.typeName ?? "");
  writePose(writer, pose);
  if (isOwner) state?.writeSince(writer, 0);
  else state?.writePublicSince(writer, 0);
}
