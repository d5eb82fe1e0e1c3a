import { InputError } from "../../core/js/input-error.js";
import type { AnyState } from "../../core/js/typed.js";
import type { Entity } from "./entity.js";
import type { OffMeshLink, Obstacle, Path, Point } from "./navigation/types.js";
import { checkAlive, type World } from "./world.js";
import type { States } from "./states.js";
import { RoomEntity } from "./typed-entity.js";
import { WatchedState } from "./watched-state.js";

export interface SpawnOptions<State = AnyState> {
  kind: string;
  position?: Point;
  heading?: number;
  /** Metres a second. Only an entity with a speed walks. */
  speed?: number;
  /** A UID. That player's view is centred on this entity. */
  owner?: number;
  /** The name of any message in the protocol. */
  stateType?: string;
  state?: NoInfer<Partial<State>>;
}

/** A room's entities and its level, as its TypeScript sees them. Lengths are in metres, and Y is up. */
export class RoomWorld {
  readonly #world: World;
  readonly #states: States<unknown>;
  readonly #entities = new Map<number, RoomEntity<unknown>>();

  /** Use `room.world`. */
  constructor(world: World, states: States<unknown>) {
    this.#world = world;
    this.#states = states;
  }

  spawn<State = AnyState>({ stateType, state, ...options }: SpawnOptions<State>): RoomEntity<State> {
    if (stateType === undefined && state !== undefined) {
      throw new InputError("a state needs a stateType: the name of its message");
    }
    const states = this.#states;
    const fields = stateType === undefined ? undefined : states.create(stateType);
    let entity: Entity | undefined = undefined;
    const watched =
      fields &&
      new WatchedState((message) => {
        if (entity !== undefined) checkAlive(entity);
        return states.decode(fields, states.assign(fields, message));
      });
    watched?.replace(state);
    entity = this.#world.spawn({ ...options, state: fields });
    const { id } = entity;
    const spawned = new RoomEntity<State>(this.#world, entity, watched, () => this.#entities.delete(id));
    this.#entities.set(id, spawned);
    return spawned;
  }

  find<State = AnyState>(id: number): RoomEntity<State> | undefined {
    return this.#entities.get(id) as RoomEntity<State> | undefined;
  }

  /** In order of spawning. */
  entities<State = AnyState>(kind?: string): RoomEntity<State>[] {
    const all = [...this.#entities.values()] as RoomEntity<State>[];
    return all.filter((entity) => kind === undefined || entity.kind === kind);
  }

  /** Nearest first. */
  findWithin<State = AnyState>(point: Point, radius: number, kind?: string): RoomEntity<State>[] {
    return this.#world.within(point, radius, kind).map(({ id }) => this.find<State>(id)!);
  }

  findPath(from: Point, to: Point): Path {
    return this.#world.navigation.findPath(from, to);
  }

  /** Nothing if one can walk there in a straight line, and otherwise the point where that line ends. */
  raycast(from: Point, to: Point): Point | undefined {
    return this.#world.raycast(from, to);
  }

  nearestPoint(point: Point, within?: number): Point | undefined {
    return this.#world.navigation.nearestPoint(point, within);
  }

  /** A point that can be reached from there. */
  randomPoint(from: Point, radius?: number): Point | undefined {
    return this.#world.randomPoint(from, radius);
  }

  /** Returns the function that removes it. */
  addObstacle(obstacle: Obstacle): () => void {
    return this.#world.navigation.addObstacle(obstacle);
  }

  /** Returns the function that removes it. */
  addLink(link: OffMeshLink): () => void {
    return this.#world.navigation.addLink(link);
  }

  /** The navmesh, as nine numbers for each triangle. */
  triangles(): Float32Array {
    return this.#world.navigation.triangles();
  }
}
