import type { AnyState } from "../../core/js/typed.js";
import type { RoomContext } from "../../server/room/context.js";
import type { Entity } from "./entity.js";
import type { Point } from "./navigation/types.js";
import { States } from "./states.js";
import { RoomEntity } from "./typed-entity.js";
import { WatchedState } from "./watched-state.js";
import { checkAlive } from "./world.js";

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
  const states = new States(room);
  const byId = new Map<number, RoomEntity>();
  const rereaders = new Map<number, () => void>();

  function spawn({ stateType, state, ...options }: SpawnOptions<unknown>): RoomEntity {
    const fields = states.create(stateType, state);
    let entity: Entity | undefined = undefined;
    const watched =
      fields &&
      new WatchedState((message) => {
        if (entity !== undefined) checkAlive(entity);
        return states.decode(fields, states.assign(fields, message));
      });
    watched?.replace(state);
    entity = world.spawn({ ...options, state: fields });
    const { id } = entity;
    byId.set(id, new RoomEntity(world, entity, watched, () => (byId.delete(id), rereaders.delete(id))));
    if (watched !== undefined) rereaders.set(id, () => watched.reread(() => states.decode(fields!)));
    return byId.get(id)!;
  }

  const entities = (kind?: string): RoomEntity[] =>
    [...byId.values()].filter((entity) => kind === undefined || entity.kind === kind);

  room.hooks.onReload.push(() => rereaders.forEach((reread) => reread()));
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
