// Writes declared types in the notation of lua-language-server, for editors and for the manual.

import type { Field, Type } from "./declare.js";
import { unwrap } from "./read-declaration.js";

const SCALARS: Record<string, string> = {
  bytes: "string",
  uid: "integer",
  key: "integer|string",
  text: "string",
  message: "table|string",
  data: "any",
  remover: "Removable",
};

export class LuaTypes {
  /** The records that the described types have named. A loop over this map also reaches those that the loop adds. */
  readonly records = new Map<string, { fields: readonly Field[]; isInput: boolean }>();

  /** A script may give more than it gets: any table with `X`, `Y` and `Z` will do for a point. */
  describe(type: Type, isInput: boolean): string {
    if (type === "point") return isInput ? "Vector.Like" : "Vector";
    if (typeof type === "string") return SCALARS[type] ?? type;
    if ("list" in type) return `${this.describe(type.list, isInput)}[]`;
    if ("oneOf" in type) return type.oneOf.map((choice) => `"${choice}"`).join("|");
    if ("callback" in type) return this.signatureOf(type.callback);
    if ("named" in type) return type.named;
    if (!("record" in type)) return this.describe(type.optional, isInput);
    this.records.set(type.record, { fields: type.fields, isInput });
    return type.record;
  }

  named([name, declared, doc = ""]: Field, isInput: boolean, separator = " "): string {
    const { type, isOptional } = unwrap(declared);
    return `${name}${isOptional ? "?" : ""}${separator}${this.describe(type, isInput)} ${doc}`.trimEnd();
  }

  parametersOf(parameters: readonly Field[], isInput: boolean): string {
    return parameters.map(([name, type]) => this.named([name, type], isInput, ": ")).join(", ");
  }

  signatureOf(parameters: readonly Field[]): string {
    return `fun(${this.parametersOf(parameters, false)})`;
  }
}
