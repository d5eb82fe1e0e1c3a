// What the generators share for reading a declaration.

import type { Scalar, Type } from "./declare.js";

/** A type with `optional` taken off, in whichever way it was written. */
export function unwrap(type: Type): { type: Exclude<Type, `${Scalar}?`>; isOptional: boolean } {
  if (typeof type === "string")
    return { type: type.replace("?", "") as Scalar, isOptional: type.endsWith("?") };
  return "optional" in type ? { ...unwrap(type.optional), isOptional: true } : { type, isOptional: false };
}

export function luaFieldName(key: string): string {
  return key.replace(/^is(?=[A-Z])/, "").replace(/^./, (first) => first.toUpperCase());
}

/** Splits `DS.World:Spawn` into its owner, `:` and its name. A global function has no owner. */
export function splitName(lua: string): { owner: string; separator: string; member: string } {
  const [, owner = "", separator = "", member] = /^(?:(.*)([.:]))?(\w+)$/.exec(lua)!;
  return { owner, separator, member };
}
