import type { EntityEvents } from "../core/replica/replica.js";
import type { SeenEntity } from "../core/replica/seen-entity.js";
import { decodeState } from "../core/replica/state-type.js";
import type { Script } from "./script.js";

/** The other side of lua/world/client.lua. */
export class ScriptWorld {
  private readonly entities = new Map<number, SeenEntity<Uint8Array>>();

  constructor(private readonly script: Script) {}

  /** A host function: takes an id, and returns X, Y, Z and the heading. */
  readonly poseOf = (): number => {
    const { x, y, z, heading } = this.entities.get(this.script.vm.numberAt(1)!)!.pose();
    return this.script.returnFloats(x, y, z, heading);
  };

  apply({ removed, added, changed }: EntityEvents<Uint8Array>): void {
    const { script, entities } = this;
    for (const { id } of removed) {
      script.call("removeEntity", id);
      entities.delete(id);
    }
    for (const entity of added) {
      entities.set(entity.id, entity);
      script.call("addEntity", entity.id, entity.kind, entity.owner);
      this.passState(entity);
    }
    for (const entity of changed) this.passState(entity);
    script.call("announceEntities");
  }

  private passState(entity: SeenEntity<Uint8Array>): void {
    const script = this.script;
    if (!script.isRunning) return;
    const { codec, log } = script.environment;
    const state = decodeState(entity, script.snapshot.protocol, codec, log);
    if (state === undefined) return;
    script.push("setEntityState");
    script.vm.pushInteger(entity.id);
    script.enterWithMessage(1, state);
  }
}
