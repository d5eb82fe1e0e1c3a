import type { Playback } from "../../../core/replica/playback.js";
import type { EntityEvents } from "../../../core/replica/replica.js";
import { SeenEntity } from "../../../core/replica/seen-entity.js";
import { type Launch, Projectile } from "./projectile.js";

/** The server's entity follows its Launched at once, unless the changes to this client's view are held back. */
const ADD_TIMEOUT_MS = 100;

/** The projectiles that this client has launched, and whose place no entity of the server's has taken yet. */
export class Projectiles<Bytes> {
  private waiting: Projectile<Bytes>[] = [];
  private lastId = 0;

  constructor(private readonly now: (this: void) => number) {}

  add(
    kind: string,
    stateType: string | undefined,
    state: Bytes | undefined,
    launch: Launch,
    playback: Playback,
  ): SeenEntity<Bytes> {
    this.lastId--;
    const entity = new SeenEntity<Bytes>(
      { id: this.lastId, kind, owner: undefined, stateType },
      playback,
      0,
      launch.pose,
    );
    const projectile = new Projectile(entity, launch, this.now);
    entity.state = state;
    entity.predicted = projectile;
    this.waiting.push(projectile);
    return entity;
  }

  /** The server has launched an entity in the step of this input. A correction may have moved the launch to another input. */
  confirm(control: number, input: number, kind: string, serverId: number): void {
    let best: Projectile<Bytes> | undefined = undefined;
    for (const each of this.waiting) {
      if (each.confirmedAt !== undefined || each.launch.control !== control || each.entity.kind !== kind)
        continue;
      if (best === undefined || Math.abs(each.launch.input - input) < Math.abs(best.launch.input - input))
        best = each;
    }
    if (best === undefined) return;
    best.confirmedAt = this.now();
    best.entity.serverId = serverId;
  }

  /** Returns the entity that stands for this new one of the server's, if there is one. */
  takeOver(server: SeenEntity<Bytes>): SeenEntity<Bytes> | undefined {
    const index = this.waiting.findIndex(({ entity }) => entity.serverId === server.id);
    if (index < 0) return undefined;
    const projectile = this.waiting[index];
    this.waiting.splice(index, 1);
    projectile.follow(server);
    return projectile.entity;
  }

  /** Removes those of a control that the server has not launched in its steps up to this input. */
  reject(control: number, stepped: number, events: EntityEvents<Bytes>): void {
    this.removeIf(
      ({ confirmedAt, launch }) =>
        confirmedAt === undefined && launch.control === control && launch.input <= stepped,
      events,
    );
  }

  expire(events: EntityEvents<Bytes>): void {
    const now = this.now();
    this.removeIf(
      ({ confirmedAt }) => confirmedAt !== undefined && now - confirmedAt > ADD_TIMEOUT_MS,
      events,
    );
  }

  isEmpty(): boolean {
    return this.waiting.length === 0;
  }

  removeIf(test: (this: void, projectile: Projectile<Bytes>) => boolean, events: EntityEvents<Bytes>): void {
    if (this.isEmpty()) return;
    const kept: Projectile<Bytes>[] = [];
    for (const projectile of this.waiting) {
      if (test(projectile)) events.removed.push(projectile.entity);
      else kept.push(projectile);
    }
    this.waiting = kept;
  }
}
