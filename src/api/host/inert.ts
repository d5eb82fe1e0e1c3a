import type { Host } from "./declarations.js";
import { Outline } from "./outline.js";
import type { Field, Shape } from "./shapes.js";

/** The emptiest value of a type. */
export function inertValue(shape: Shape | undefined): unknown {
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
      return Object.fromEntries(shape.of.map((field) => [field.name, inertValue(field.shape)]));
    case "oneOf":
      return shape.of[0];
    case "object":
      return Object.create(shape.of.root);
    default:
      return undefined;
  }
}

/** A field keeps what it was given, so that a loop which counts it up comes to an end. */
function makeInert({ get, set }: Field): void {
  const values = new WeakMap<object, unknown>();
  get.body = (self) => {
    if (!values.has(self as object)) values.set(self as object, inertValue(get.result));
    return values.get(self as object);
  };
  if (set !== undefined) set.body = (self, value) => void values.set(self as object, value);
}

/**
 * What a host exposes, with none of its code. An `async` function waits for `pause`, since a script may
 * loop on it.
 */
export function inertOutline(host: Host, pause: () => Promise<void>): Outline {
  const outline = new Outline(host);
  for (const call of outline.calls) {
    const answer = (): unknown => inertValue(call.result);
    call.body = call.isAsync ? () => pause().then(answer) : answer;
  }
  for (const kind of outline.classes.values()) {
    kind.root = {};
    for (const member of kind.members.values()) if ("get" in member) makeInert(member);
  }
  return outline;
}
