/** Decides how each C++ type crosses into Lua and back. */

import type { Type } from "../model.js";
import {
  type BoundClass,
  isBorrowedString,
  isWide,
  type ObjectMapping,
  type Mapping,
  mappingsIn,
  type Signature,
  Unsupported,
} from "./plan.js";
import type { Planning } from "./planning.js";
import { isCharacter, pointees, standardTemplate, templateArguments } from "./records.js";

export type Direction = "toCxx" | "toLua";

const CONTAINERS: Record<
  string,
  ["sequence" | "array" | "optional" | "map" | "pair", items: number] | undefined
> = {
  vector: ["sequence", 1],
  deque: ["sequence", 1],
  list: ["sequence", 1],
  set: ["sequence", 1],
  unordered_set: ["sequence", 1],
  array: ["array", 1],
  optional: ["optional", 1],
  map: ["map", 2],
  unordered_map: ["map", 2],
  pair: ["pair", 2],
};

export function objectMapping(
  bound: BoundClass,
  by: ObjectMapping["by"],
  isConst: boolean,
  cpp = bound.cpp,
): Mapping & ObjectMapping {
  if (by === "owned" || by === "unique" || by === "shared") bound.isTransferable = true;
  return { kind: "object", class: bound, by, isConst, cpp };
}

function isPath({ cpp }: Type): boolean {
  return /^std::(\w+::)?filesystem::(\w+::)?path$/.test(cpp);
}

export function isString(type: Type): boolean {
  return (
    isPath(type) ||
    (/^basic_string(_view)?$/.test(standardTemplate(type) ?? "") && isCharacter(templateArguments(type)[0]))
  );
}

/** Whether Lua sees the type as a userdata, and not as a string, a table or a function. */
export function isObject(type: Type): type is Type & { kind: "record" } {
  const template = standardTemplate(type) ?? "";
  const isConverted =
    isString(type) || template in CONTAINERS || /^(unique_ptr|shared_ptr|function)$/.test(template);
  return type.kind === "record" && !isConverted;
}

function smartPointerMapping(planning: Planning, type: Type, by: "unique" | "shared"): Mapping {
  const [target, deleter] = templateArguments(type);
  if (!isObject(target)) throw new Unsupported(`${type.cpp} does not point to a class`);
  if (by === "unique" && standardTemplate(deleter) !== "default_delete") {
    return objectMapping(planning.scopes.synthetic(type, true), "value", false);
  }
  return objectMapping(
    planning.scopes.complete(planning.scopes.record(target.declaration)),
    by,
    target.isConst,
    type.cpp,
  );
}

/** The mapping of an item in a table. */
export function itemMapping(planning: Planning, type: Type, direction: Direction): Mapping {
  const mapping = mappingOf(planning, type, direction);
  if (direction === "toCxx" && mappingsIn(mapping).some((each) => isWide(each) && isBorrowedString(each)))
    throw new Unsupported(`a table's strings have no wide characters for ${type.cpp} to point to`);
  return mapping;
}

function recordMapping(planning: Planning, type: Type & { kind: "record" }, direction: Direction): Mapping {
  const { scopes } = planning;
  const { cpp } = type;
  const template = standardTemplate(type) ?? "";
  const container = CONTAINERS[template];
  if (isString(type))
    return { kind: "string", cpp, character: isPath(type) ? "path" : templateArguments(type)[0].cpp };
  if (container) {
    const items = templateArguments(type).slice(0, container[1]);
    return {
      kind: container[0],
      cpp,
      items: items.map((item) =>
        container[0] === "optional"
          ? mappingOf(planning, item, direction)
          : itemMapping(planning, item, direction),
      ),
    };
  }
  if (template === "unique_ptr") return smartPointerMapping(planning, type, "unique");
  if (template === "shared_ptr") return smartPointerMapping(planning, type, "shared");
  if (template === "function") {
    const [called] = templateArguments(type);
    if (direction === "toLua" || called.kind !== "function")
      return objectMapping(scopes.synthetic(type, true), "value", false);
    return { kind: "callback", cpp, signature: signatureOf(planning, called.result, called.parameters) };
  }
  if (template === "initializer_list")
    throw new Unsupported("an initializer_list cannot be made at run time");
  const bound = scopes.complete(scopes.record(type.declaration));
  return { ...objectMapping(bound, "value", false), hasPointers: pointees(type).length > 0 };
}

function pointerMapping(
  { scopes }: Planning,
  { to, cpp }: Type & { to: Type },
  direction: Direction,
): Mapping {
  if (to.kind === "void") return { kind: "address", cpp, isConst: to.isConst };
  if (isCharacter(to) && (to.isConst || direction === "toLua")) {
    return { kind: "cstring", cpp, character: to.cpp, isNullable: false };
  }
  return objectMapping(
    isObject(to) ? scopes.record(to.declaration) : scopes.synthetic(to, false),
    "pointer",
    to.isConst,
    cpp,
  );
}

export function mappingOf(planning: Planning, type: Type, direction: Direction): Mapping {
  const { cpp } = type;
  switch (type.kind) {
    case "bool":
      return { kind: "boolean", cpp };
    case "float":
      return { kind: "number", cpp };
    case "integer":
      return { kind: "integer", cpp, bits: type.bits, isSigned: type.isSigned };
    case "enum":
      if (type.declaration.path.length > 0)
        return { kind: "enum", cpp, scope: planning.scopes.enum(type.declaration) };
      if (direction === "toLua") return { kind: "integer", cpp: "lua_Integer", bits: 64, isSigned: true };
      throw new Unsupported("its type has no name");
    case "record":
      return recordMapping(planning, type, direction);
    case "pointer":
      return pointerMapping(planning, type, direction);
    case "reference":
      if (isObject(type.to))
        return objectMapping(planning.scopes.record(type.to.declaration), "reference", type.to.isConst);
      return mappingOf(planning, type.to, direction);
    case "rvalue":
      return mappingOf(planning, type.to, direction);
    case "array": {
      if (type.length === undefined) throw new Unsupported(`${cpp} has no length`);
      if (isCharacter(type.to)) return { kind: "chars", cpp, character: type.to.cpp, length: type.length };
      if (direction === "toLua")
        return objectMapping(planning.scopes.synthetic(type, true), "reference", type.isConst);
      const item = itemMapping(planning, type.to, direction);
      if (item.kind === "chars") throw new Unsupported(`${cpp} is an array of texts`);
      return { kind: "array", cpp: `std::array<${item.cpp}, ${type.length}>`, items: [item] };
    }
    default:
      throw new Unsupported(`Lua has nothing like ${cpp}`);
  }
}

function callbackParameter(planning: Planning, type: Type): Signature["parameters"][number] {
  if (type.kind === "array") throw new Unsupported(`a callback cannot be given ${type.cpp}`);
  const isReference = type.kind === "reference";
  const mapping = mappingOf(planning, type, "toLua");
  if (mapping.kind !== "object")
    return { mapping, passing: isReference && !type.to.isConst ? "updated" : "direct" };
  if (mapping.by !== "reference" && mapping.by !== "pointer") return { mapping, passing: "direct" };
  const { record, isPlain } = mapping.class;
  if (isReference && isPlain && mapping.isConst && record)
    return { mapping: { ...mapping, by: "value", isConst: false }, passing: "direct" };
  // References and plain data are most often on the caller's stack, so they are valid only during the
  // callback.
  const isTemporary = isReference || isPlain || !record || planning.rules.temporary.has(record.qualified);
  return { mapping, passing: isTemporary ? "temporary" : "direct" };
}

export function signatureOf(planning: Planning, result: Type, parameters: Type[]): Signature {
  if (result.kind === "reference" && !isObject(result.to)) {
    throw new Unsupported(`a Lua function has nothing to return as ${result.cpp}`);
  }
  return {
    result: result.kind === "void" ? undefined : mappingOf(planning, result, "toCxx"),
    parameters: parameters.map((type) => callbackParameter(planning, type)),
  };
}
