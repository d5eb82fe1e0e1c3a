import type { AnyState } from "../../core/js/typed.js";
import type { RoomContext } from "../../server/room/context.js";
import type { Point } from "./navigation/types.js";
import { States } from "./states.js";
import { RoomEntity } from "./typed-entity.js";
import { type StateContext, WatchedState } from "./watched-state.js";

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

/** The part of `room.world` that gives entities, which TypeScript has as objects and not as ids. */
export interface TypedEntities {
  spawn: <State = AnyState>(options: SpawnOptions<State>) => RoomEntity<State>;
  find: <State = AnyState>(id: number) => RoomEntity<State> | undefined;
  /** In order of spawning. */
  entities: <State = AnyState>(kind?: string) => RoomEntity<State>[];
  /** Nearest first. */
  findWithin: <State = AnyState>(point: Point, radius: number, kind?: string) => RoomEntity<State>[];
}

export function typedEntities(room: RoomContext): TypedEntities {
  const { world } = room;
  const context: StateContext = { states: new States(room), world, duplicate: undefined };
  const byId = new Map<number, RoomEntity>();
  const watchedStates = new Map<number, WatchedState>();

  function spawn(options: SpawnOptions<unknown>): RoomEntity {
    const { kind, position, heading, speed, owner, stateType, state } = options;
    const fields = context.states.create(stateType, state);
    const entity = world.spawn({ kind, position, heading, speed, owner, state: fields });
    const { id } = entity;
    const watched = fields && new WatchedState(context, fields, state);
    byId.set(id, new RoomEntity(world, entity, watched, () => (byId.delete(id), watchedStates.delete(id))));
    if (watched !== undefined) watchedStates.set(id, watched);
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
    spawn,
    entities,
    find: (id) => byId.get(id),
    findWithin: (point, radius, kind) => world.within(point, radius, kind).map(({ id }) => byId.get(id)!),
  };
}
