import type { NamedNumber } from "../../core/codec/schema.js";
import { RESERVED_CODES, SUCCESS } from "../../core/rpc/net-error.js";
import { refuse } from "../place.js";
import { INT32, within } from "../proto/syntax.js";
import { constantsOf } from "./constants.js";
import type { Table } from "./read-tables.js";

/** `E_SUCCESS`, then the game's own codes in ascending order. */
export function errorCodes(table: Table | undefined): NamedNumber[] {
  const { lowest, highest } = RESERVED_CODES;
  const codes: NamedNumber[] = [];
  for (const { name, number, place } of table ? constantsOf(table) : []) {
    if (name === "E_SUCCESS" && number !== SUCCESS)
      refuse(place, `E_SUCCESS is ${number}; make it ${SUCCESS}`);
    if (!within(INT32, number)) {
      refuse(place, `${name} is out of range; use a code from ${INT32.from} to ${INT32.to}`);
    }
    if (within({ from: lowest, to: highest }, number)) {
      refuse(
        place,
        `${name} is ${number}, but NetError has ${highest} to ${lowest}; use a code outside them`,
      );
    }
    if (name !== "E_SUCCESS") codes.push({ name, number });
  }
  return [{ name: "E_SUCCESS", number: SUCCESS }, ...codes.sort((a, b) => a.number - b.number)];
}
