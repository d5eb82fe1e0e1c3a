import { type Place, refuse } from "../place.js";
import type { LuaValue, Table } from "./read-tables.js";

export interface Constant {
  name: string;
  number: number;
  place: Place;
}

export function show({ type, text }: LuaValue): string {
  if (type === "string") return `"${text}"`;
  return ["integer", "number", "boolean"].includes(type) ? text : `a ${type}`;
}

/** The entries of a table of names and numbers. Reverse look-ups and helper functions in it are passed over. */
export function constantsOf(table: Table): Constant[] {
  return table.entries
    .filter(({ key, value }) => key.type === "string" && value.type !== "function")
    .map(({ key, value, place }) => {
      if (value.type !== "integer") refuse(place, `${key.text} is ${show(value)}; make it an integer`);
      return { name: key.text, number: Number(value.text), place };
    });
}
