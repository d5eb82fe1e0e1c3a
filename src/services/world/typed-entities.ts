import { InputError } from "../../core/js/input-error.js";
import type { AnyState } from "../../core/js/typed.js";
import type { RoomContext } from "../../server/room/context.js";
import type { Entity } from "./entity.js";
import type { LaunchOptions } from "./launch-options.js";
import type { Point } from "./navigation/types.js";
import { States } from "./states.js";
import { RoomEntity } from "./typed-entity.js";
import { setView } from "./visibility.js";
import { type StateContext, WatchedState } from "./watched-state.js";

export interface SpawnOptions<State = AnyState> extends LaunchOptions<State> {
  /** Metres a second. Only an entity with a speed walks. */
  speed?: number;
  /** A UID. That player's view is centred on this entity. */
  owner?: number;
  /** Top-level fields of the state that only the owner is sent. */
  ownerOnly?: readonly string[];
}

export interface TraceOptions {
  /** A UID. Entities are where that player's screen had them. */
  asSeenBy?: number;
  ignore?: { id: number } | readonly { id: number }[];
}

export interface TraceHit<State = AnyState> {
  /** Undefined for the level or an obstacle. */
  entity: RoomEntity<State> | undefined;
  point: Point;
  distance: number;
}

/** The part of `room.world` that gives entities, which TypeScript has as objects and not as ids. */
export interface TypedEntities {
  spawn: <State = AnyState>(options: SpawnOptions<State>) => RoomEntity<State>;
  find: <State = AnyState>(id: number) => RoomEntity<State> | undefined;
  /**
   * Centres a player's view on an entity or a point, or with undefined on its own entities again. "All" lifts the range, and
   * "None" shows only its own. Returns whether the player is in the room.
   */
  setView: (uid: number, target: RoomEntity<unknown> | Point | "All" | "None" | undefined) => boolean;
  /** In order of spawning. */
  entities: <State = AnyState>(kind?: string) => RoomEntity<State>[];
  /** Nearest first. */
  findWithin: <State = AnyState>(point: Point, radius: number, kind?: string) => RoomEntity<State>[];
  /** The first entity with a radius, triangle of the level or obstacle that a ray meets within a distance. */
  trace: <State = AnyState>(
    origin: Point,
    direction: Point,
    distance: number,
    options?: TraceOptions,
  ) => TraceHit<State> | undefined;
}

/** For other services, which know an entity as the world does. */
export const typedEntityOf = new WeakMap<Entity, RoomEntity>();

export function typedEntities(room: RoomContext): TypedEntities {
  const { world } = room;
  const context: StateContext = { states: new States(room), world, duplicate: undefined };
  const byId = new Map<number, RoomEntity>();
  const watchedStates = new Map<number, WatchedState>();

  function spawn(options: SpawnOptions<unknown>, launcher?: Entity): RoomEntity {
    const { stateType, state } = options;
    const fields = context.states.create(stateType, state, options.ownerOnly);
    const entity = world.spawn({ ...options, state: fields }, launcher);
    const { id } = entity;
    const watched = fields && new WatchedState(context, fields, state);
    byId.set(
      id,
      new RoomEntity(world, entity, watched, () => (byId.delete(id), watchedStates.delete(id)), spawn),
    );
    if (watched !== undefined) watchedStates.set(id, watched);
    typedEntityOf.set(entity, byId.get(id)!);
    return byId.get(id)!;
  }

  const entities = (kind?: string): RoomEntity[] =>
    [...byId.values()].filter((entity) => kind === undefined || entity.kind === kind);

  room.hooks.onReload.push(() => watchedStates.forEach((state) => state.reread()));
  room.hooks.onClosed.push(() => watchedStates.forEach((state) => (state.problem = "the room has closed")));
  room.hooks.onPlayerDropped.push((uid) => {
    for (const entity of entities()) if (entity.owner === uid) entity.destroy();
  });
  return {
    spawn: (options) => spawn(options),
    trace(origin, direction, distance, { asSeenBy, ignore = [] } = {}) {
      const ignored = [ignore].flat().map(({ id }) => id);
      const hit = world.tracer.trace(origin, direction, distance, asSeenBy, ignored);
      return hit && { ...hit, entity: hit.entity && byId.get(hit.entity.id) };
    },
    entities,
    setView(uid, target) {
      if (!(target instanceof RoomEntity)) return setView(world, uid, target);
      if (target.isValid && byId.get(target.id) !== target)
        throw new InputError("that entity is of another room");
      return setView(world, uid, target.position, target.isValid ? target.id : 0);
    },
    find: (id) => byId.get(id),
    findWithin: (point, radius, kind) => world.within(point, radius, kind).map(({ id }) => byId.get(id)!),
  };
}
