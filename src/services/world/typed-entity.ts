import { InputError } from "../../core/js/input-error.js";
import type { AnyState } from "../../core/js/typed.js";
import type { Entity } from "./entity.js";
import type { LaunchOptions } from "./launch-options.js";
import type { MoveResult, Point } from "./navigation/types.js";
import { setVisibleTo } from "./visibility.js";
import { checkAlive, describe, type World } from "./world.js";
import type { WatchedState } from "./watched-state.js";

export interface MoveToOptions {
  /** The move has arrived within this many metres. */
  acceptanceRadius?: number;
}

type Launch = (options: LaunchOptions, launcher: Entity) => RoomEntity;

/** An entity, as its room's TypeScript sees it. Once destroyed it keeps its last values, and refuses changes. */
export class RoomEntity<State = AnyState> {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | undefined;
  readonly #world: World;
  readonly #entity: Entity;
  readonly #state: WatchedState | undefined;
  readonly #onDestroyed: () => void;
  readonly #launch: Launch;

  /** Use `room.world.spawn`. */
  constructor(
    world: World,
    entity: Entity,
    state: WatchedState | undefined,
    onDestroyed: () => void,
    launch: Launch,
  ) {
    this.id = entity.id;
    this.kind = entity.kind;
    this.owner = entity.owner;
    this.#world = world;
    this.#entity = entity;
    this.#state = state;
    this.#onDestroyed = onDestroyed;
    this.#launch = launch;
  }

  /** Clients glide to one that is assigned. */
  get position(): Point {
    const { x, y, z } = this.#entity;
    return { x, y, z };
  }

  set position(position: Point) {
    this.#world.setPosition(this.#entity, position);
  }

  get heading(): number {
    return this.#entity.heading;
  }

  set heading(heading: number) {
    this.#world.setHeading(this.#entity, heading);
  }

  get speed(): number | undefined {
    return this.#entity.speed;
  }

  set speed(speed: number) {
    this.#world.setSpeed(this.#entity, speed);
  }

  /** On an entity that was spawned without one, this is a property of the game's own, which `trace` ignores. */
  get radius(): number | undefined {
    return this.#entity.radius;
  }

  set radius(radius: number) {
    if (this.#entity.radius !== undefined) this.#world.setRadius(this.#entity, radius);
    else
      Object.defineProperty(this, "radius", {
        value: radius,
        writable: true,
        enumerable: true,
        configurable: true,
      });
  }

  /** An assignment at any depth is checked at once, and sent at the end of the tick. */
  get state(): State {
    return this.#state?.root.proxy as State;
  }

  set state(state: Partial<State>) {
    checkAlive(this.#entity);
    if (this.#state === undefined) throw new InputError("this entity was spawned without a stateType");
    this.#state.replace(state);
  }

  get isValid(): boolean {
    return !this.#entity.isGone;
  }

  get isMoving(): boolean {
    return this.#world.isMoving(this.#entity);
  }

  /** The points that it has yet to walk through. */
  path(): Point[] {
    return this.#world.pathOf(this.#entity);
  }

  /** Walks to a point, or chases an entity. A mistake throws at once, and the promise never rejects. */
  moveTo(target: Point | RoomEntity<unknown>, { acceptanceRadius }: MoveToOptions = {}): Promise<MoveResult> {
    let onEnd!: (result: MoveResult) => void;
    const ended = new Promise<MoveResult>((resolve) => (onEnd = resolve));
    const goal = target instanceof RoomEntity ? target.#entity : target;
    this.#world.moveTo(this.#entity, goal, { radius: acceptanceRadius, onEnd });
    return ended;
  }

  stop(): void {
    this.#world.stop(this.#entity);
  }

  /** Ends its move. Clients show a jump. */
  teleport(position: Point): void {
    this.#world.teleport(this.#entity, position);
  }

  /** Moves by an offset: along the ground and the walls of a level, and freely without one. */
  slide(offset: Point): void {
    this.#world.slide(this.#entity, offset);
  }

  /** Spawns a projectile, by default where this entity is. In a `step`, the owner's client shows it at once. */
  launch<Projectile = AnyState>(options: LaunchOptions<Projectile>): RoomEntity<Projectile> {
    return this.#launch(options, checkAlive(this.#entity)) as RoomEntity<Projectile>;
  }

  /** Where clients showed it at this render time. It must have a radius, or be predicted. */
  positionAt(time: number): Point {
    return this.#world.tracer.positionAt(this.#entity, time);
  }

  /** Only these players and the owner can see the entity. With undefined, everyone in range can. */
  setVisibleTo(uids: Iterable<number> | undefined): void {
    setVisibleTo(this.#world, this.#entity, uids);
  }

  destroy(): void {
    this.#world.destroy(this.#entity);
    if (this.#state !== undefined) this.#state.problem = `${describe(this.#entity)} has been destroyed`;
    this.#onDestroyed();
  }
}
