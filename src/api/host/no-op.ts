import type { Host } from "./declarations.js";
import { ResolvedHost } from "./resolved-host.js";
import type { Field, Shape } from "./shapes.js";

/** The zero value of a type: 0, "", false, an empty table and so on. */
export function zeroValue(shape: Shape | undefined): unknown {
  switch (shape?.kind) {
    case "integer":
    case "number":
      return 0;
    case "bigint":
      return 0n;
    case "boolean":
      return false;
    case "string":
      return "";
    case "bytes":
      return new Uint8Array();
    case "list":
      return [];
    case "table":
    case "dictionary":
      return {};
    case "record":
      return Object.fromEntries(shape.of.map((field) => [field.name, zeroValue(field.shape)]));
    case "oneOf":
      return shape.of[0];
    case "object":
      return Object.create(shape.of.root);
    default:
      return undefined;
  }
}

/** A field still stores what is assigned to it, so that a script's loop that counts the field up can end. */
function makeNoOp({ get, set }: Field): void {
  const values = new WeakMap<object, unknown>();
  get.body = (self) => {
    if (!values.has(self as object)) values.set(self as object, zeroValue(get.result));
    return values.get(self as object);
  };
  if (set !== undefined) set.body = (self, value) => void values.set(self as object, value);
}

/**
 * The same calls as the host's, but each only returns a zero value. An `async` function first waits for `pause`,
 * since a script that calls it in a loop would otherwise never yield.
 */
export function noOpHost(host: Host, pause: () => Promise<void>): ResolvedHost {
  const resolved = new ResolvedHost(host);
  for (const call of resolved.calls) {
    const answer = (): unknown => zeroValue(call.result);
    call.body = call.isAsync ? () => pause().then(answer) : answer;
  }
  for (const kind of resolved.classes.values()) {
    kind.root = {};
    for (const member of kind.members.values()) if ("get" in member) makeNoOp(member);
  }
  return resolved;
}
