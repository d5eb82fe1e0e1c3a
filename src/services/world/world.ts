import type { Clock } from "../../core/clock/clock.js";
import { InputError } from "../../core/js/input-error.js";
import { Slider } from "../../core/navigation/slide.js";
import { INT32_MAX } from "../../core/settings.js";
import { Random } from "../../core/sim/random.js";
import { checkNotNegative, checkNumber, checkPoint, isCoordinate } from "./checks.js";
import { Entity } from "./entity.js";
import type { Agent, Level, MoveOptions, Navigation, Point } from "./navigation/types.js";
import { Replicator } from "./replication/replicator.js";
import { Scene } from "./replication/scene.js";
import type { StateFields } from "./replication/state-fields.js";
import type { Viewer } from "./replication/view.js";
import { Tracer } from "./trace/tracer.js";

export interface WorldOptions {
  readonly clock: Pick<Clock, "now">;
  readonly viewRange: number;
  /** In seconds. Without it, no past is kept. */
  readonly maxRewind?: number;
  /** In milliseconds, as the player's client reports it. */
  readonly roundTripOf?: (uid: number) => number;
  /** The present one: a reload may bring another. */
  readonly level: () => Level | undefined;
  /** For random points. It is asked once, if at all. */
  readonly seed: () => number;
  /** Something has changed, so `tick` is needed again. */
  readonly wake?: () => void;
  /** Hears of the room's first player who sees nothing because it has neither an entity nor a view. */
  readonly onMissingView?: (uid: number) => void;
}

export interface Spawn {
  kind: string;
  position?: Point;
  heading?: number;
  speed?: number;
  owner?: number;
  state?: StateFields;
  radius?: number;
  height?: number;
  velocity?: Point;
}

const LONGEST_KIND = 128;
/** By then every player has looked again at what is in range. */
const CALM_SECONDS = 0.5;
const ORIGIN: Point = { x: 0, y: 0, z: 0 };

/** One room's entities, whichever language its logic is in. A mistake in a call throws, and changes nothing. */
export class World {
  readonly scene: Scene<Entity>;
  readonly replicator: Replicator;
  /** Prediction sets this, to hear of each new entity, and of the entity that has launched it. */
  onSpawned: ((entity: Entity, launcher: Entity | undefined) => void) | undefined;
  /** Prediction sets this, to send what must arrive ahead of a tick's changes. */
  onSending: (() => void) | undefined;
  private tracerIfUsed: Tracer | undefined;
  private readonly velocities = new Map<Entity, Point>();
  private readonly walkers = new Map<Agent, Entity>();
  private opened: { level: Level; readonly navigation: Navigation } | undefined;
  private random: Random | undefined;
  private readonly beforeSend: (() => void)[] = [];
  private lastId = 0;
  private isDisposed = false;
  private calmSeconds = CALM_SECONDS;

  constructor(private readonly options: WorldOptions) {
    this.scene = new Scene(options.viewRange, this.markChanged);
    this.replicator = new Replicator(this.scene, options.onMissingView);
  }

  /** Opened on first use. */
  get navigation(): Navigation {
    if (this.isDisposed) throw new InputError("the room has closed");
    this.markChanged();
    if (this.opened !== undefined) return this.onPresentLevel(this.opened);
    const level = this.options.level();
    if (level === undefined) {
      throw new InputError(
        'this needs a level: set world.level in tidewire.json, as in "world": { "level": "assets/level.glb" }',
      );
    }
    this.opened = { level, navigation: level.open() };
    return this.opened.navigation;
  }

  get hasLevel(): boolean {
    return this.options.level() !== undefined;
  }

  /** Made on first use. */
  get tracer(): Tracer {
    const { clock, roundTripOf = () => 0, maxRewind = 0 } = this.options;
    return (this.tracerIfUsed ??= new Tracer(
      {
        now: clock.now,
        replicator: this.replicator,
        navigation: () => (this.hasLevel ? this.navigation : undefined),
        roundTripOf,
      },
      maxRewind * 1000,
    ));
  }

  /** What an entity launches starts where that entity is, and faces the same way, unless the options say otherwise. */
  spawn(options: Spawn, launcher?: Entity): Entity {
    const {
      kind,
      position = launcher ?? ORIGIN,
      heading = launcher?.heading ?? 0,
      speed,
      owner,
      state,
      radius,
      height,
    } = options;
    if (typeof kind !== "string" || kind.length > LONGEST_KIND || !kind.isWellFormed()) {
      throw new InputError(`the kind must be a string of at most ${LONGEST_KIND} characters`);
    }
    if (owner !== undefined && (owner | 0) !== owner) {
      throw new InputError(`the owner must be a player's UID, not ${owner}`);
    }
    checkPoint(position, "the position");
    checkNumber(heading, "the heading");
    if (speed !== undefined) checkNotNegative(speed, "the speed");
    if (radius !== undefined) checkNotNegative(radius, "the radius");
    if (height !== undefined) checkNotNegative(height, "the height");
    if (height !== undefined && radius === undefined) throw new InputError("a height needs a radius");
    const velocity = options.velocity && checkPoint(options.velocity, "the velocity");
    if (velocity !== undefined && speed !== undefined)
      throw new InputError("an entity either walks at a speed or flies with a velocity");
    if (this.lastId === INT32_MAX) throw new InputError("this room has used up its entity ids");
    const entity = new Entity(++this.lastId, kind, owner, state);
    this.scene.add(entity);
    this.scene.place(entity, position, heading);
    if (speed !== undefined) this.setSpeed(entity, speed);
    if (velocity !== undefined) this.velocities.set(entity, velocity);
    entity.height = height;
    if (radius !== undefined) this.setRadius(entity, radius);
    this.onSpawned?.(entity, launcher);
    return entity;
  }

  destroy(entity: Entity): void {
    if (entity.isGone) return;
    this.scene.remove(entity);
    this.velocities.delete(entity);
    this.tracerIfUsed?.targets.delete(entity);
    this.tracerIfUsed?.rewind.forget(entity);
    if (entity.agent === undefined) return;
    this.navigation.removeAgent(entity.agent);
    this.walkers.delete(entity.agent);
    entity.agent = undefined;
  }

  /** Clients glide there. */
  setPosition(entity: Entity, position: Point): void {
    const { agent } = checkAlive(entity);
    checkPoint(position, "the position");
    if (this.velocities.size > 0) this.velocities.delete(entity);
    if (agent !== undefined) this.navigation.teleport(agent, position);
    this.scene.place(entity, agent ?? position, entity.heading);
  }

  /** With a level, it follows the ground and the walls, and the offset's height does not count. */
  slide(entity: Entity, offset: Point): void {
    const { x, y, z } = checkPoint(offset, "the offset");
    if (!this.hasLevel)
      return this.setPosition(entity, { x: entity.x + x, y: entity.y + y, z: entity.z + z });
    const { mesh } = this.navigation;
    const end = (checkAlive(entity).slider ??= new Slider()).slide(mesh, entity, x, z);
    if (end === undefined)
      throw new InputError(
        `${describe(entity)} is more than ${mesh.snapDistance} m from walkable ground, so it cannot slide`,
      );
    this.setPosition(entity, end);
  }

  setRadius(entity: Entity, radius: number): void {
    checkAlive(entity).radius = checkNotNegative(radius, "the radius");
    this.tracer.targets.add(entity);
    this.tracer.rewind.track(entity);
  }

  teleport(entity: Entity, position: Point): void {
    this.setPosition(entity, position);
    this.scene.markJump(entity);
  }

  setHeading(entity: Entity, heading: number): void {
    this.scene.place(checkAlive(entity), entity, checkNumber(heading, "the heading"));
    if (entity.agent !== undefined) this.navigation.setHeading(entity.agent, heading);
  }

  setSpeed(entity: Entity, speed: number): void {
    checkAlive(entity).speed = checkNotNegative(speed, "the speed");
    this.velocities.delete(entity);
    if (entity.agent !== undefined) return this.navigation.setSpeed(entity.agent, speed);
    if (this.options.level() === undefined) return;
    entity.agent = this.navigation.addAgent(entity, speed, entity.heading);
    this.walkers.set(entity.agent, entity);
    this.scene.place(entity, entity.agent, entity.heading);
  }

  moveTo(entity: Entity, target: Point | Entity, options: MoveOptions): void {
    const { agent } = checkAlive(entity);
    checkPoint(target, "the target");
    if (options.radius !== undefined) checkNotNegative(options.radius, "the acceptance radius");
    const navigation = this.navigation;
    if (agent === undefined) throw new InputError(`${describe(entity)} has no speed, so it cannot walk`);
    if (target instanceof Entity) navigation.chase(agent, target.agent ?? target, options);
    else navigation.moveTo(agent, target, options);
  }

  stop(entity: Entity): void {
    this.velocities.delete(entity);
    if (entity.agent !== undefined) this.navigation.stop(entity.agent);
  }

  isMoving(entity: Entity): boolean {
    return entity.agent?.isMoving === true || this.velocities.has(entity);
  }

  pathOf({ agent }: Entity): Point[] {
    return agent === undefined ? [] : this.navigation.pathOf(agent);
  }

  /** Nearest first. */
  within(point: Point, radius: number, kind: string | undefined): Entity[] {
    const near = this.scene.within(checkPoint(point, "the point"), checkNotNegative(radius, "the radius"));
    return kind === undefined ? near : near.filter((entity) => entity.kind === kind);
  }

  /** Nothing if one can walk there in a straight line, and otherwise the point where that line ends. */
  raycast(from: Point, to: Point): Point | undefined {
    const ray = this.navigation.raycast(from, to);
    if (ray.status === "OffMesh") return from;
    return ray.status === "Hit" ? ray.point : undefined;
  }

  randomPoint(from: Point, radius: number | undefined): Point | undefined {
    const random = (this.random ??= new Random(this.options.seed()));
    return this.navigation.randomPoint(() => random.fraction(), from, radius);
  }

  /** Moves the characters, and tells the players. */
  tick(seconds: number): void {
    checkNotNegative(seconds, "the time step");
    this.calmSeconds += seconds;
    if (this.opened !== undefined) this.onPresentLevel(this.opened).step(seconds, this.follow);
    for (const [entity, velocity] of this.velocities) this.fly(entity, velocity, seconds);
    this.encodeStates();
    this.onSending?.();
    const isTold = this.lastId === 0 || this.replicator.send(this.options.clock.now(), seconds * 1000);
    this.tracerIfUsed?.rewind.endTick(this.replicator.tickTime, seconds * 1000);
    if (!isTold || this.opened?.navigation.isBusy() === true) this.calmSeconds = 0;
  }

  /** Brings the encoded states up to date with what scripts have assigned. */
  encodeStates(): void {
    for (const task of this.beforeSend.splice(0)) task();
  }

  /** Runs a task once, in the next tick, just before the players are told what has changed. */
  beforeNextSend(task: () => void): void {
    this.beforeSend.push(task);
    this.markChanged();
  }

  /** Returns true if ticks would change nothing and tell nothing. They may then stop until `wake`. */
  rest(): boolean {
    if (this.calmSeconds <= CALM_SECONDS) return false;
    this.replicator.rest();
    return true;
  }

  join(uid: number, viewer: Viewer): void {
    this.replicator.join(uid, viewer);
    if (this.lastId > 0) this.markChanged();
  }

  /** `bytes` has the number of a keyframe. Without it, the player has the one that was on its way. */
  acknowledge(uid: number, bytes?: Uint8Array): void {
    this.replicator.acknowledge(uid, bytes);
    this.markChanged();
  }

  readonly markChanged = (): void => {
    this.calmSeconds = 0;
    this.options.wake?.();
  };

  dispose(): void {
    for (const entity of this.scene.bodies.values()) {
      entity.agent = undefined;
      this.destroy(entity);
    }
    this.opened?.navigation.dispose();
    this.opened = undefined;
    this.isDisposed = true;
  }

  private fly(entity: Entity, velocity: Point, seconds: number): void {
    const next = {
      x: entity.x + velocity.x * seconds,
      y: entity.y + velocity.y * seconds,
      z: entity.z + velocity.z * seconds,
    };
    if (isCoordinate(next.x) && isCoordinate(next.y) && isCoordinate(next.z))
      this.scene.place(entity, next, entity.heading);
    else this.stop(entity);
  }

  private onPresentLevel(opened: NonNullable<World["opened"]>): Navigation {
    const level = this.options.level() ?? opened.level;
    if (level !== opened.level) opened.navigation.switchLevel((opened.level = level));
    return opened.navigation;
  }

  private readonly follow = (agent: Agent): void => {
    this.scene.place(this.walkers.get(agent)!, agent, agent.heading);
  };
}

export function checkAlive(entity: Entity): Entity {
  if (entity.isGone) throw new InputError(`${describe(entity)} has been destroyed`);
  return entity;
}

export function describe({ id, kind }: Entity): string {
  return `entity ${id} (${kind})`;
}
