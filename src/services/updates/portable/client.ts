import type { Implementation } from "../../../api/implementation.js";
import type { client as declaration } from "../declaration.js";
import type { ScriptUpdates } from "./script-updates.js";

export function updates<Value, Bytes>(client: {
  readonly updates: ScriptUpdates<Value, Bytes>;
}): Implementation<typeof declaration> {
  return {
    release: () => client.updates.release,
    checkForUpdate: (callback) => client.updates.check(callback),
    applyUpdate: (callback) => client.updates.apply(callback),
  };
}
