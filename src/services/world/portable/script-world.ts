import type { Emitter } from "../../../api/implementation.js";
import type { client as declaration } from "../declaration.js";
import { dictionary } from "../../../core/collections.js";
import { type Pose, zeroPose } from "../../../core/replica/format.js";
import type { EntityEvents } from "../../../core/replica/replica.js";
import type { SeenEntity } from "../../../core/replica/seen-entity.js";
import { decodeState } from "../../../core/replica/state-type.js";
import type { ClientLua } from "../../../core/client/lua.js";

/** The other side of src/services/world/lua/client.lua. */
export class ScriptWorld<Value, Bytes> {
  private readonly entities = dictionary<number, SeenEntity<Bytes>>();
  private readonly pose = zeroPose();
  private isStill = false;
  /** While it is still: the moment on show, and whose pose `pose` is. */
  private shownTime: number | undefined = undefined;
  private posed: number | undefined = undefined;

  constructor(
    private readonly script: ClientLua<Value, Bytes> & Emitter<typeof declaration>,
    /** Calls the library's `setEntityState`. */
    private readonly setState: (this: void, id: number, state: Value) => void,
  ) {}

  /** For a frame in which nothing arrives: the clock is then asked once, and not for each entity. */
  keepStill(isStill: boolean): void {
    this.isStill = isStill;
    this.shownTime = undefined;
    this.posed = undefined;
  }

  /** The result is good until the next call. */
  poseOf(id: number): Pose {
    if (id === this.posed) return this.pose;
    const entity = this.entities[id]!;
    if (entity.predicted !== undefined) {
      this.posed = undefined;
      return entity.predicted.poseInto(this.pose);
    }
    const time = this.shownTime ?? entity.playback.time();
    if (this.isStill) {
      this.shownTime = time;
      this.posed = id;
    }
    return entity.interpolationBuffer.poseAt(time, this.pose);
  }

  apply({ removed, added, changed }: EntityEvents<Bytes>): void {
    const { script, entities } = this;
    for (const { id } of removed) {
      script.emit("removeEntity", id);
      delete entities[id];
    }
    for (const entity of added) {
      entities[entity.id] = entity;
      script.emit("addEntity", entity.id, entity.kind, entity.owner);
      this.passState(entity);
    }
    for (const entity of changed) {
      if (entity.serverId !== undefined) script.emit("setServerId", entity.id, entity.serverId);
      this.passState(entity);
    }
    script.emit("announceEntities");
  }

  private passState(entity: SeenEntity<Bytes>): void {
    const script = this.script;
    if (!script.isRunning) return;
    const { codec, log } = script.environment;
    const state = decodeState(entity, script.snapshot.protocol, codec, log);
    if (state !== undefined) this.setState(entity.id, state);
  }
}
