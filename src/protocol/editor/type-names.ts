import type { Schema } from "../../core/codec/schema.js";

export type Side = "read" | "write";

/** Identifiers by index into `Schema.messages` and `Schema.enums`. */
export interface TypeNames extends Record<Side, string[]> {
  enums: string[];
}

/**
 * `game.Outer.Inner` is `Outer_Inner` when read and `Outer_InnerInit` when written. Types that would
 * share a name keep their package, and a name that is still taken gains underscores.
 */
export function typeNames(schema: Schema, reserved: readonly string[]): TypeNames {
  const messages = new Set(schema.messages.map(({ name }) => name));
  const shortNames = [...schema.messages, ...schema.enums].map(({ name }) => {
    const parts = name.split(".");
    // An enum outside any message finds none, and -1 then picks its last part.
    const outermost = parts.findIndex((_, index) => messages.has(parts.slice(0, index + 1).join(".")));
    return { short: parts.slice(outermost).join("_"), long: parts.join("_") };
  });
  const uses = new Map<string, number>();
  for (const { short } of shortNames) uses.set(short, (uses.get(short) ?? 0) + 1);

  const taken = new Set(reserved);
  function claim(wanted: string): string {
    let name = wanted;
    while (taken.has(name)) name += "_";
    taken.add(name);
    return name;
  }

  const names = shortNames.map(({ short, long }) => claim(uses.get(short) === 1 ? short : long));
  const read = names.slice(0, schema.messages.length);
  return { read, write: read.map((name) => claim(`${name}Init`)), enums: names.slice(read.length) };
}
