import type { Implementation } from "../../../api/implementation.js";
import type { client as declaration } from "../declaration.js";
import type { ScriptWorld } from "./script-world.js";

export function world<Value, Bytes>(client: {
  readonly world: ScriptWorld<Value, Bytes>;
  readonly manager: { renderTime(): number };
}): Implementation<typeof declaration> {
  return { poseOf: (id) => client.world.poseOf(id), renderTime: () => client.manager.renderTime() };
}
