import type { ByteTools, Reader, Writer } from "../../../core/codec/adapter.js";
import type { MessageType, Protocol } from "../../../core/codec/protocol.js";
import { ASK_FOR_CONTROL_ID, KEYFRAME_ACK_ID, SNAPSHOT_ID } from "../../../core/replica/format.js";
import type { EntityEvents } from "../../../core/replica/replica.js";
import type { SeenEntity } from "../../../core/replica/seen-entity.js";
import type { ClientManager, PredictionHooks } from "../../../core/rpc/client-manager.js";
import type { Scheduler, Timer } from "../../../core/time/scheduler.js";
import { Comparer } from "./difference.js";
import { ControlMessage, Prefix } from "./format.js";
import type { InputSender } from "./input-sender.js";
import { KnownGround } from "./known-ground.js";
import { type PredictedContext, PredictedEntity, readControl } from "./predicted-entity.js";
import { Projectiles } from "./projectiles.js";

/** The game's side of prediction, in Lua or in TypeScript. None of its methods throws. */
export interface Simulation<Bytes> {
  protocol(): Protocol;
  defines(kind: string): boolean;
  /** Returns the input, encoded; or nothing if the game has failed to give one. */
  sample(predicted: PredictedEntity<Bytes>): Bytes | undefined;
  step(predicted: PredictedEntity<Bytes>, input: Bytes, isResimulating: boolean): void;
}

/** What prediction uses of a client's manager. */
export type Session<Value, Bytes> = Pick<
  ClientManager<Value, Bytes, never>,
  "environment" | "peer" | "replica" | "prediction" | "onEntities"
>;

const REPORT_INTERVAL_MS = 1000;
/** How often projectiles are looked at while no input is sampled. */
const EXPIRY_INTERVAL_MS = 50;
/** A frame that is older than this is no longer what the player is reacting to. */
const OLDEST_FRAME_MS = 250;

function noEvents<Bytes>(): EntityEvents<Bytes> {
  return { removed: [], added: [], changed: [] };
}

/** A client's half of prediction. It samples by a timer, until its host calls `beginFrame`. */
export class Predictor<Value, Bytes> implements PredictionHooks<Bytes>, PredictedContext<Bytes> {
  readonly tools: ByteTools<Bytes>;
  readonly writer: Writer<Bytes>;
  readonly comparer: Comparer<Bytes>;
  readonly projectiles: Projectiles<Bytes>;
  /** Undefined in a room without a level. */
  ground: KnownGround | undefined = undefined;
  /** What the game has yet to be told. It hears of nothing from inside its own `Step`. */
  events = noEvents<Bytes>();
  private all: PredictedEntity<Bytes>[] = [];
  private readonly reader: Reader<Bytes>;
  private readonly scheduler: Scheduler;
  private readonly timer: Timer;
  private messages = 0;
  private isAway = false;
  /** When the last frame began, by the scheduler's clock, and the server's time that it showed. */
  private frameAt: number | undefined = undefined;
  private frameView: number | undefined = undefined;
  /** The sender of the stream's last packet, and when that went. */
  private streaming: InputSender<Bytes> | undefined = undefined;
  private streamedAt = -Infinity;
  private heldAcknowledgement: Bytes | undefined = undefined;
  /** The last one that went with inputs. Unlike a request, it is lost if the connection is. */
  private streamedAcknowledgement: Bytes | undefined = undefined;
  private readonly acknowledgementTimer: Timer;
  private reportedAt = -Infinity;

  constructor(
    private readonly manager: Session<Value, Bytes>,
    private readonly simulation: Simulation<Bytes>,
  ) {
    const { scheduler, codec } = manager.environment;
    this.scheduler = scheduler;
    this.tools = codec.tools;
    this.reader = codec.tools.newReader();
    this.writer = codec.tools.newWriter();
    this.comparer = new Comparer(codec.tools);
    this.projectiles = new Projectiles(scheduler.now);
    this.timer = {
      deadline: 0,
      order: 0,
      position: -1,
      task: () => this.advance(scheduler.now(), undefined),
    };
    this.acknowledgementTimer = {
      deadline: 0,
      order: 0,
      position: -1,
      task: () => this.releaseAcknowledgement(),
    };
    manager.prediction = this;
    this.onConnected();
  }

  /** Call this before each frame reads any position. The frame's inputs are then sampled here, and so show in it. */
  beginFrame(): void {
    const now = this.scheduler.now();
    const isRecent = this.frameAt !== undefined && now - this.frameAt <= OLDEST_FRAME_MS;
    const seen = isRecent ? this.frameView : undefined;
    this.frameAt = now;
    this.advance(now, seen);
    const playback = this.manager.replica?.playback;
    this.frameView = playback?.seenTime();
    if (playback !== undefined) playback.keptTime = this.frameView;
  }

  /** The game has defined a kind, or has taken one back. */
  onDefinitionsChanged(): void {
    this.scheduler.soon(() => this.finishTurn());
  }

  shownTime(): number {
    return this.frameAt ?? this.scheduler.now();
  }

  stateTypeOf({ stateType }: SeenEntity<Bytes>): MessageType | undefined {
    return stateType === undefined ? undefined : this.simulation.protocol().messageNamed(stateType);
  }

  sample(predicted: PredictedEntity<Bytes>, viewTime: number): Bytes {
    const { playback } = predicted.entity!;
    playback.pinnedTime = viewTime;
    const input = this.simulation.sample(predicted);
    playback.pinnedTime = undefined;
    return input ?? this.writer.finish();
  }

  step(predicted: PredictedEntity<Bytes>, input: Bytes, isResimulating: boolean): void {
    const { entity } = predicted;
    if (entity !== undefined && this.simulation.defines(entity.kind))
      this.simulation.step(predicted, input, isResimulating);
  }

  onConnected(): void {
    this.manager.peer?.request(ASK_FOR_CONTROL_ID, 0, this.writer.finish());
  }

  setAway(isAway: boolean): void {
    this.isAway = isAway;
    if (isAway) this.heldAcknowledgement ??= this.streamedAcknowledgement;
    this.releaseAcknowledgement();
    for (const { control } of this.all) control.sender.repeat(true);
    this.planNext();
  }

  onDisconnected(): void {
    for (const predicted of this.all) predicted.entity = undefined;
    this.all = [];
    this.ground = undefined;
    this.messages = 0;
    this.isAway = false;
    this.frameView = undefined;
    this.heldAcknowledgement = undefined;
    this.streamedAcknowledgement = undefined;
    this.scheduler.cancel(this.timer);
    this.scheduler.cancel(this.acknowledgementTimer);
    this.scheduler.soon(() => {
      this.finishTurn();
      this.projectiles.removeIf(() => true, this.events);
      this.finishTurn();
    });
  }

  receive(id: number, bytes: Bytes): void {
    const { reader } = this;
    const end = reader.open(bytes);
    if (id === SNAPSHOT_ID) this.readSnapshot(this.withControl(reader.varint(true)), false);
    else {
      this.messages++;
      this.readControlMessage(reader.varint(true), end);
    }
    this.finishTurn();
  }

  filter(events: EntityEvents<Bytes>): EntityEvents<Bytes> {
    const shown = noEvents<Bytes>();
    for (const entity of events.removed) {
      this.stop(
        this.all.find(({ entityId }) => entityId === entity.id),
        shown,
      );
      shown.removed.push(entity.shownAs ?? entity);
    }
    for (const entity of events.added) {
      const own = this.projectiles.takeOver(entity);
      if (own === undefined) shown.added.push(entity);
      else shown.changed.push(own);
    }
    // A predicted entity's state comes with its snapshots.
    for (const entity of events.changed)
      if (entity.predicted === undefined) shown.changed.push(entity.shownAs ?? entity);
    if (this.all.some(({ entity }) => entity === undefined)) this.onDefinitionsChanged();
    return shown;
  }

  /** A keyframe's acknowledgement goes with the next packet of inputs, and so costs no packet of its own. */
  holdAcknowledgement(bytes: Bytes): boolean {
    if (this.all.length === 0) return false;
    const deadline = this.streamedAt + 1.5 * this.all[0].control.tickPeriod;
    if (deadline <= this.scheduler.now()) return false;
    this.heldAcknowledgement = bytes;
    this.scheduler.move(this.acknowledgementTimer, deadline);
    return true;
  }

  private releaseAcknowledgement(): void {
    const bytes = this.heldAcknowledgement;
    this.heldAcknowledgement = undefined;
    this.scheduler.cancel(this.acknowledgementTimer);
    if (bytes !== undefined) this.manager.peer?.request(KEYFRAME_ACK_ID, 0, bytes);
  }

  private withControl(number: number): PredictedEntity<Bytes> | undefined {
    return this.all.find(({ control }) => control.number === number);
  }

  private readControlMessage(type: ControlMessage, end: number): void {
    const { reader } = this;
    if (type === ControlMessage.Ground) {
      this.ground ??= new KnownGround();
      this.ground.read(reader, end);
      for (const predicted of this.all) predicted.stepAgainFrom();
      return;
    }
    const number = reader.varint(true);
    if (type === ControlMessage.Start) this.start(number);
    else if (type === ControlMessage.Baseline) this.readSnapshot(this.withControl(number), true);
    else if (type === ControlMessage.Stop) this.release(this.withControl(number));
    else if (type === ControlMessage.Launched) {
      const input = reader.varint(true);
      const serverId = reader.varint(true);
      this.projectiles.confirm(number, input, this.tools.toText(reader.slice(reader.length())), serverId);
    }
  }

  private start(number: number): void {
    const id = this.reader.varint(true);
    const control = readControl(this.reader, number, this.tools);
    let predicted = this.all.find(({ entityId }) => entityId === id);
    if (predicted === undefined) {
      predicted = new PredictedEntity(this, id, control);
      this.all = [...this.all, predicted];
    } else {
      this.projectiles.reject(predicted.control.number, Infinity, this.events);
      predicted.restart(control);
    }
    this.readSnapshot(predicted, true);
  }

  private readSnapshot(predicted: PredictedEntity<Bytes> | undefined, isBaseline: boolean): void {
    if (predicted === undefined) return;
    predicted.read(this.reader, isBaseline, this.messages);
    const { snapshot, control } = predicted;
    this.manager.replica?.playback.onSnapshot(control.epoch + snapshot!.time);
    if (snapshot!.messages <= this.messages)
      this.projectiles.reject(control.number, snapshot!.stepped, this.events);
  }

  /** The entity is interpolated from now on, as any other is. */
  private release(predicted: PredictedEntity<Bytes> | undefined): void {
    if (predicted !== undefined) this.detach(predicted);
    this.stop(predicted, this.events);
  }

  private stop(predicted: PredictedEntity<Bytes> | undefined, events: EntityEvents<Bytes>): void {
    if (predicted === undefined) return;
    predicted.entity = undefined;
    this.projectiles.reject(predicted.control.number, Infinity, events);
    this.all = this.all.filter((other) => other !== predicted);
  }

  private detach(predicted: PredictedEntity<Bytes>): void {
    const { entity } = predicted;
    if (entity === undefined) return;
    entity.predicted = undefined;
    predicted.entity = undefined;
    this.events.changed.push(entity);
  }

  /** An entity is predicted while it is in view and the game defines its kind. */
  private attach(predicted: PredictedEntity<Bytes>): void {
    const entity = predicted.entity ?? this.manager.replica?.withId(predicted.entityId);
    if (entity === undefined || !this.simulation.defines(entity.kind)) return this.detach(predicted);
    if (predicted.entity !== undefined) return;
    predicted.entity = entity;
    predicted.announced = entity.state;
    entity.predicted = predicted;
  }

  private advance(now: number, seenTime: number | undefined): void {
    for (const predicted of this.isAway ? [] : this.all) {
      const { entity } = predicted;
      if (entity === undefined || !this.simulation.defines(entity.kind)) continue;
      predicted.advance(now, seenTime ?? entity.playback.seenTime(), this.frameAt !== undefined);
      if (predicted.entity !== undefined) this.send(predicted, now);
    }
    this.finishTurn();
  }

  private send(predicted: PredictedEntity<Bytes>, now: number): void {
    const peer = this.manager.peer!;
    const { sender, isDev } = predicted.control;
    const isDatagram = peer.hasDatagrams!();
    const packet = sender.nextPacket(
      isDatagram,
      this.streaming === sender,
      !isDatagram && this.heldAcknowledgement !== undefined,
    );
    if (packet === undefined) return;
    peer.sendInput!(packet);
    if (!isDatagram) {
      this.streaming = sender;
      this.streamedAt = now;
      this.streamedAcknowledgement = this.heldAcknowledgement ?? this.streamedAcknowledgement;
      this.heldAcknowledgement = undefined;
    }
    this.releaseAcknowledgement();
    if (!isDev || predicted.corrections === 0 || now - this.reportedAt < REPORT_INTERVAL_MS) return;
    this.reportedAt = now;
    peer.sendInput!(this.takeReport(predicted));
  }

  private takeReport(predicted: PredictedEntity<Bytes>): Bytes {
    const { writer } = this;
    const { drift } = predicted;
    writer.varint(0, Prefix.Report);
    writer.varint(0, predicted.control.number);
    writer.varint(0, predicted.corrections);
    writer.double(0, predicted.largestCorrection);
    const mark = writer.begin(0);
    writer.raw(this.tools.fromText(drift?.field ?? ""));
    writer.end(mark);
    for (const value of drift?.values ?? []) writer.double(0, value);
    predicted.corrections = 0;
    predicted.largestCorrection = 0;
    predicted.drift = undefined;
    return writer.finish();
  }

  /** Tells the game what has changed, and plans the next input. */
  private finishTurn(): void {
    const { events } = this;
    this.projectiles.expire(events);
    for (const predicted of this.all) {
      this.attach(predicted);
      const { entity, announced } = predicted;
      const state = predicted.state();
      if (entity === undefined || announced === undefined || this.tools.areEqual(announced, state!)) continue;
      predicted.announced = state;
      events.changed.push(entity);
    }
    this.planNext();
    if (events.removed.length + events.added.length + events.changed.length === 0) return;
    this.events = noEvents();
    this.manager.onEntities?.(events);
  }

  private planNext(): void {
    const now = this.scheduler.now();
    let next = this.projectiles.isEmpty() ? Infinity : now + EXPIRY_INTERVAL_MS;
    for (const { entity, nextAt } of this.all)
      if (entity !== undefined) next = Math.min(next, Math.max(nextAt, now));
    if (next === Infinity || this.isAway || this.frameAt !== undefined) this.scheduler.cancel(this.timer);
    else if (this.timer.position < 0 || next < this.timer.deadline) this.scheduler.move(this.timer, next);
  }
}
