import { type AnyState, guarded } from "../../core/js/typed.js";
import type { Log } from "../../core/log.js";
import type { EntityEvents } from "../../core/replica/replica.js";
import type { SeenEntity } from "../../core/replica/seen-entity.js";

/** An entity in a client's view. Its position and heading are interpolated for the moment at which they are read. */
export interface ClientEntity<State = AnyState> {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | undefined;
  /** A new object after each change. */
  readonly state: State;
  readonly position: { x: number; y: number; z: number };
  readonly heading: number;
  /** Of a projectile that this client has launched: the id of the server's entity, once that has taken its place. */
  readonly serverId?: number;
}

export interface EntityCallbacks {
  /** It has come into view. */
  onEntityAdded?: (entity: ClientEntity) => unknown;
  /** Its state has changed. Movement calls nothing. */
  onEntityChanged?: (entity: ClientEntity) => unknown;
  /** It has left the view or was destroyed, or the session has ended. */
  onEntityRemoved?: (entity: ClientEntity) => unknown;
}

export interface ClientWorld {
  find<State = AnyState>(id: number): ClientEntity<State> | undefined;
  /** In order of arrival. */
  entities<State = AnyState>(kind?: string): ClientEntity<State>[];
  /** The server's time, as `clock.now()` counts it, at which entities are shown now. */
  renderTime(): number;
}

class ShownEntity implements ClientEntity {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | undefined;
  state: unknown;
  declare serverId?: number;
  readonly #seen: SeenEntity<Uint8Array>;

  constructor(seen: SeenEntity<Uint8Array>) {
    this.id = seen.id;
    this.kind = seen.kind;
    this.owner = seen.owner;
    this.#seen = seen;
  }

  get position(): ClientEntity["position"] {
    const { x, y, z } = this.#seen.pose();
    return { x, y, z };
  }

  get heading(): number {
    return this.#seen.pose().heading;
  }
}

/** Keeps a TypeScript client's entities. */
export class TypedWorld implements ClientWorld {
  private readonly shown = new Map<number, ShownEntity>();
  private readonly byServerId = new Map<number | undefined, ShownEntity>();

  constructor(
    private readonly stateOf: (entity: SeenEntity<Uint8Array>) => unknown,
    private readonly callbacks: EntityCallbacks,
    private readonly log: Log,
    readonly renderTime: () => number,
  ) {}

  find(id: number): ClientEntity | undefined {
    return this.shown.get(id) ?? this.byServerId.get(id);
  }

  entities(kind?: string): ClientEntity[] {
    return [...this.shown.values()].filter((entity) => kind === undefined || entity.kind === kind);
  }

  /** The whole tick is in place before the first callback, so that a state can name another entity. */
  apply(events: EntityEvents<Uint8Array>): void {
    const { shown, callbacks } = this;
    const removed = events.removed.map(({ id }) => shown.get(id)!);
    for (const { id, serverId } of events.removed) {
      shown.delete(id);
      this.byServerId.delete(serverId);
    }
    for (const seen of events.added) shown.set(seen.id, new ShownEntity(seen));
    const added = events.added.map((seen) => this.refresh(seen));
    const changed = events.changed.map((seen) => this.refresh(seen));
    this.announce(callbacks.onEntityRemoved, removed);
    this.announce(callbacks.onEntityAdded, added);
    this.announce(callbacks.onEntityChanged, changed);
  }

  private refresh(seen: SeenEntity<Uint8Array>): ShownEntity {
    const entity = this.shown.get(seen.id)!;
    entity.state = this.stateOf(seen) ?? entity.state;
    if (seen.serverId !== undefined) this.byServerId.set((entity.serverId = seen.serverId), entity);
    return entity;
  }

  private announce(callback: EntityCallbacks["onEntityAdded"], entities: ShownEntity[]): void {
    if (callback !== undefined) for (const entity of entities) void guarded(this.log, callback, entity);
  }
}
