import { ByteReader } from "../../core/js/byte-reader.js";
import { byteTools } from "../../core/js/bytes.js";
import { quoteText } from "../../core/js/quote.js";
import { warnOnce } from "../../core/log.js";
import { upLimits } from "../../core/rpc/calls.js";
import { isPlayerFile } from "../../game/game.js";
import type { RoomContext } from "../../server/room/context.js";
import type { Member } from "../../server/room/members.js";
import type { Entity } from "../world/entity.js";
import { levelPathOf } from "../world/game-levels.js";
import type { ViewClaim } from "../world/trace/tracer.js";
import { Control, type SetUp } from "./control.js";
import { floatFieldsOf } from "./float-fields.js";
import { FILLER, type Input } from "./input-buffer.js";
import { InputFormat } from "./input-format.js";
import { Owner } from "./owner.js";
import { DEFAULT_RATE, findInputType } from "./portable/definition.js";
import { ControlMessage, Prefix } from "./portable/format.js";

/** For this long after a reload, a client may still have inputs that it stepped with the other code. */
const RELOAD_GRACE_MS = 2000;
const MOST_DRIFT_REPORTS = 100;

const reader = new ByteReader();
const byRoom = new WeakMap<RoomContext, RoomPrediction>();

/** Undefined unless the room predicts anything. */
export function predictionOf(room: RoomContext): RoomPrediction | undefined {
  return byRoom.get(room);
}

/** The server's half of prediction, for one room. It is made by the room's first `Predict`. */
export class RoomPrediction {
  /** The control whose input is being stepped, and that input, decoded. */
  current: Control | undefined;
  input: unknown;
  private readonly definitions = new Map<string, { input: string; rate: number }>();
  private readonly controls = new Map<Entity, Control>();
  private readonly owners = new WeakMap<Readonly<Member>, Owner<Control>>();
  private upcoming: Iterator<Control, undefined> = [].values();
  private readonly launches: { owner: Owner<Control>; control: number; input: number; entity: Entity }[] = [];
  private hasNewDefinitions = false;
  private reloadedAt = -Infinity;
  private now = 0;
  private readonly reportedDrifts = new Set<string>();
  private readonly warnOnce: (text: string) => void;
  private readonly limits: ReturnType<typeof upLimits>;

  /** `stepAll` runs the game's `Step` for as long as `next` returns true. */
  constructor(
    private readonly room: RoomContext,
    private readonly stepAll: () => void,
  ) {
    const { hooks, world } = room;
    byRoom.set(room, this);
    this.warnOnce = warnOnce(room.log);
    this.limits = upLimits(room.settings.limits);
    hooks.onInput.push((uid, bytes) => this.receive(uid, bytes));
    hooks.beforeTick.push((seconds) => this.step(seconds));
    hooks.afterTick.push(() => this.send());
    hooks.onReload.push(() => {
      this.hasNewDefinitions = true;
      this.reloadedAt = room.scheduler.now();
      this.reportedDrifts.clear();
    });
    world.onSpawned = (entity, launcher) => this.onSpawned(entity, launcher);
    world.onSending = () => this.sendLaunches();
    world.tracer.claimOf = (uid) => this.claimOf(uid);
  }

  /** Without an input, the kind is predicted no more. Entities follow at the next tick, so a reload can stop and start it. */
  define(kind: string, input: string | undefined, rate = DEFAULT_RATE): void {
    if (input === undefined) this.definitions.delete(kind);
    else this.definitions.set(kind, { input, rate });
    this.hasNewDefinitions = true;
    this.room.wake();
  }

  ownerOf(uid: number): Owner<Control> | undefined {
    const member = this.room.members.find(uid);
    return member && this.owners.get(member);
  }

  /** Moves `current` and `input` on to the next step. Returns false when the tick has no more. */
  next(): boolean {
    for (let control = this.current ?? this.upcoming.next().value; control !== undefined;) {
      const { buffer, entity, setUp } = control;
      const input = entity.isGone || !this.definitions.has(entity.kind) ? undefined : buffer.take();
      if (input === undefined) {
        control = this.upcoming.next().value;
        continue;
      }
      this.input = this.decode(setUp, input);
      if (input === FILLER || this.input === undefined) control.disturbances++;
      if (this.input === undefined) {
        this.complain(control.owner, "it cannot be decoded, or has a number that is not finite");
        // Skipping the step would let a client stop its entity's time, in the air for example.
        this.input = this.decode(setUp, FILLER);
      }
      const nominalTime = control.epoch + (buffer.stepped * 1000) / setUp.rate;
      control.viewAge =
        input.viewOffset === undefined
          ? undefined
          : this.room.scheduler.origin + this.now - nominalTime - input.viewOffset;
      control.lateness = buffer.lateness(this.now);
      this.current = control;
      return true;
    }
    this.current = undefined;
    return false;
  }

  private decode({ format }: SetUp, { bytes }: Input): unknown {
    return bytes && this.room.runtime.codec.decode(format.type, bytes, this.limits);
  }

  private setUpOf({ kind, owner, state }: Entity): SetUp | undefined {
    const definition = this.definitions.get(kind);
    if (definition === undefined || owner === undefined) return undefined;
    const { protocol } = this.room.game;
    const type = findInputType(protocol, definition.input);
    if (typeof type === "string") return void this.warnOnce(`The kind ${kind} is not predicted: ${type}`);
    const stateType = state && protocol.messageNamed(state.typeName);
    return {
      kind,
      format: InputFormat.of(type),
      rate: definition.rate,
      floats: stateType && floatFieldsOf(stateType),
    };
  }

  /** Gives an entity the control that the present definitions call for. */
  private adopt(entity: Entity): void {
    const setUp = this.setUpOf(entity);
    const control = this.controls.get(entity);
    if (setUp !== undefined && control?.setUp.format === setUp.format && control.setUp.rate === setUp.rate)
      return;
    entity.isPredicted = setUp !== undefined;
    entity.isHeldUp = false;
    if (setUp === undefined) {
      control?.stop();
      this.controls.delete(entity);
    } else {
      control?.forgetOwner();
      this.controls.set(entity, new Control(entity, setUp, this.room.settings.tickRate));
      this.room.world.tracer.rewind.track(entity);
    }
  }

  private onSpawned(entity: Entity, launcher: Entity | undefined): void {
    const { current } = this;
    this.adopt(entity);
    if (current === undefined || launcher !== current.entity || current.viewAge === undefined) return;
    const { owner, number, buffer } = current;
    if (owner !== undefined) this.launches.push({ owner, control: number, input: buffer.stepped, entity });
  }

  /** This waits for the end of the tick, since until then the game may hide a projectile from the player who launched it. */
  private sendLaunches(): void {
    for (const { owner, control, input, entity } of this.launches.splice(0)) {
      if (this.room.world.scene.interests.get(owner.member.uid)?.admits(entity) !== true) continue;
      owner.send(ControlMessage.Launched, (writer) => {
        const kind = byteTools.fromText(entity.kind);
        for (const number of [control, input, entity.id, kind.length]) writer.varint(0, number);
        writer.raw(kind);
      });
    }
  }

  /** Outside a player's own step, its latest input stands for what it sees. */
  private claimOf(uid: number): ViewClaim | undefined {
    const control =
      this.current?.entity.owner === uid ? this.current : this.ownerOf(uid)?.controls.values().next().value;
    if (control?.viewAge === undefined) return undefined;
    // The steps of a tick take time, and a claim is counted from the tick's start.
    const sinceStart = control === this.current ? this.room.scheduler.now() - this.now : 0;
    return { age: control.viewAge + sinceStart, lateness: control.lateness };
  }

  private step(seconds: number): void {
    const { controls, room } = this;
    if (this.hasNewDefinitions) for (const entity of room.world.scene.bodies.values()) this.adopt(entity);
    this.hasNewDefinitions = false;
    if (controls.size === 0) return;
    room.world.markChanged();
    this.now = room.scheduler.now();
    for (const { buffer, entity } of controls.values()) {
      buffer.beginTick(this.now, seconds);
      entity.isHeldUp = buffer.isStarved;
      if (entity.isHeldUp && !entity.isGone) room.world.scene.place(entity, entity, entity.heading);
    }
    if (!room.server.isDev) return this.run(controls.values());
    // The drift report has to tell what an entity's own steps do from what all else does to it.
    for (const control of controls.values()) {
      room.world.encodeStates();
      control.takeFingerprint(false);
      this.run([control].values());
      room.world.encodeStates();
      control.takeFingerprint(true);
    }
  }

  private run(controls: Iterator<Control, undefined>): void {
    this.upcoming = controls;
    this.stepAll();
    this.current = this.input = undefined;
  }

  private send(): void {
    const { controls, room } = this;
    const { isDev } = room.server;
    const time = room.world.replicator.tickTime;
    for (const control of controls.values()) {
      const owner = control.entity.isGone ? undefined : this.presentOwner(control.entity.owner!);
      if (control.entity.isGone) controls.delete(control.entity);
      if (owner === undefined) control.forgetOwner();
      if (owner === undefined || !owner.member.link.isKeepingUp()) continue;
      if (isDev) control.takeFingerprint(false);
      if (isDev && this.now - this.reloadedAt < RELOAD_GRACE_MS) control.disturbances++;
      if (room.world.hasLevel) this.sendGround(owner);
      if (control.needsStart(owner, time)) control.start(owner, time, isDev);
      else control.sendSnapshot(owner, time);
    }
  }

  /** Undefined unless the player is in the room, and its client has asked to predict. */
  private presentOwner(uid: number): Owner<Control> | undefined {
    const member = this.room.members.find(uid);
    if (member?.phase !== "playing" || !member.predicts) return undefined;
    if (!this.owners.has(member)) this.owners.set(member, new Owner<Control>(member));
    return this.owners.get(member);
  }

  private sendGround(owner: Owner<Control>): void {
    const { game, lease, world } = this.room;
    const path = levelPathOf(game, lease.kind)!;
    if (!game.settings.shareLevels && !isPlayerFile(path)) return this.warnOfHiddenLevel(owner, path);
    const { mesh } = world.navigation;
    const centres = world.scene.ownedBy(owner.member.uid).filter(({ isPredicted }) => isPredicted);
    if (!owner.ground.isUpToDate(mesh, centres))
      owner.send(ControlMessage.Ground, (writer) => owner.ground.write(writer, mesh, centres));
  }

  private warnOfHiddenLevel({ controls }: Owner<Control>, path: string): void {
    for (const { entity } of controls.values()) {
      if (entity.slider !== undefined)
        this.warnOnce(
          `Clients do not get ${path}, so they predict Slide as if there were no walls. Set "shareLevels": true in tidewire.json.`,
        );
    }
  }

  private receive(uid: number, bytes: Uint8Array): void {
    const owner = this.ownerOf(uid);
    if (owner === undefined) return;
    const end = reader.open(bytes);
    const takes = (prefix: Prefix): boolean => reader.takeTag(prefix, end);
    if (takes(Prefix.Report)) return this.readReport(owner, end);
    if (takes(Prefix.Keyframe)) this.room.world.acknowledge(uid);
    const isDatagram = takes(Prefix.Datagram);
    const packet = isDatagram ? { control: 0, last: 0, count: 0 } : owner.streamed;
    if (isDatagram || takes(Prefix.Stream)) {
      packet.control = reader.varint(true);
      packet.last = reader.varint(true);
    } else {
      if (takes(Prefix.Count)) packet.count = reader.varint(true);
      packet.last += packet.count;
    }
    const buffer = owner.controls.get(packet.control)?.buffer;
    if (
      reader.position() > end ||
      buffer?.receive(reader, end, packet.last, this.room.scheduler.now()) === false
    )
      this.complain(owner, "its packet is malformed");
  }

  private complain(owner: Owner<Control> | undefined, why: string): void {
    if (owner === undefined || owner.hasSentBadInput) return;
    owner.hasSentBadInput = true;
    this.room.log(
      "warn",
      `An input of player ${owner.member.uid} was not stepped: ${why} (no more of this player's are logged)`,
    );
  }

  private readReport(owner: Owner<Control>, end: number): void {
    const control = owner.controls.get(reader.varint(true));
    const [corrections, largest] = [reader.varint(true), reader.double()];
    const field = byteTools.toText(reader.slice(reader.length()));
    const values =
      reader.position() < end ? `: the client has ${reader.double()}, and the server ${reader.double()}` : "";
    if (!this.room.server.isDev || control === undefined || reader.position() > end) return;
    owner.corrections += corrections;
    owner.latestCorrection = largest;
    const { kind } = control.entity;
    const { reportedDrifts } = this;
    const key = `${kind} ${field}`;
    if (field === "" || reportedDrifts.has(key) || reportedDrifts.size >= MOST_DRIFT_REPORTS) return;
    reportedDrifts.add(key);
    this.room.log(
      "warn",
      `The Step of ${kind} differs between player ${owner.member.uid} and the server, first in ${quoteText(field)}${values}. ` +
        "Only the position, the heading, the state and the input are the same on both ends.",
    );
  }
}
