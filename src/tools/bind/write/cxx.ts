/** The pieces of C++ that the wrappers and the compile check share. */

import { spell } from "../model.js";
import {
  type Argument,
  type BoundClass,
  isWide,
  type Mapping,
  type Override,
  type Scope,
  type Signature,
} from "../plan/plan.js";

export const GENERATED = "Written by `tidewire bind`. Change the config or the headers, and run it again.";

/**
 * Writes a C++ string literal. Escapes are octal, since a hexadecimal one would take in the digits after it.
 * `?` is escaped, as it could start a trigraph.
 */
export function quote(text: string): string {
  const escape = (character: string): string =>
    character === "\n"
      ? "\\n"
      : /["\\?]/.test(character)
        ? `\\${character}`
        : `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${text.replace(/["\\?]|[^ -~\u0080-\uffff]/g, escape)}"`;
}

export function integerLiteral(value: bigint): string {
  return value === -(2n ** 63n) ? "LUA_MININTEGER" : String(value);
}

export function indent(lines: string[]): string[] {
  return lines.map((line) => (line === "" ? line : `  ${line}`));
}

export function includes(headers: string[]): string {
  return headers.map((header) => `#include "${header}"\n`).join("");
}

/** The name of a class's or an enum's description. */
export function tag(scope: Scope): string {
  return `${scope.identifier}_bound`;
}

/** Qualifies the class from the global namespace, so that no generated name can hide it. */
export function globalName({ cpp, record, trampoline }: BoundClass): string {
  return record && !trampoline ? `::${cpp}` : cpp;
}

export function layoutOf(bound: BoundClass): "Opaque" | "Heap" | "Plain" | "Inline" {
  if (bound.isOpaque) return "Opaque";
  if ([bound, ...bound.ancestors.map((ancestor) => ancestor.class)].some((each) => each.isTransferable))
    return "Heap";
  return bound.isPlain ? "Plain" : "Inline";
}

const OBJECT_CODECS = {
  reference: "Reference",
  pointer: "Pointer",
  owned: "Owned",
  unique: "Unique",
  shared: "Shared",
};
const CONTAINER_CODECS = {
  sequence: "Sequence",
  array: "Array",

  optional: "Optional",
  map: "Map",
  pair: "Pair",
};

export function signatureCodecs({ result, parameters }: Signature): string {
  const wrappers = { temporary: "tw::Temporary", updated: "tw::Updated" };
  const codecs = parameters.map(({ mapping, passing }) =>
    passing === "direct" ? codec(mapping) : `${wrappers[passing]}<${codec(mapping)}>`,
  );
  return [result ? codec(result) : "void", ...codecs].join(", ");
}

export function codec(mapping: Mapping): string {
  switch (mapping.kind) {
    case "boolean":
      return "tw::Boolean";
    case "integer":
      return `tw::Integer<${mapping.cpp}${mapping.isNarrowed ? `, ${mapping.bits}` : ""}>`;
    case "number":
      return `tw::Number<${mapping.cpp}>`;
    case "enum":
      return `tw::Enum<${tag(mapping.scope)}>`;
    case "string":
      return `tw::${mapping.character === "path" ? "Path" : "String"}<${mapping.cpp}>`;
    case "cstring":
      return `tw::CString<${mapping.character}${mapping.isNullable ? ", true" : ""}>`;
    case "chars":
      return `tw::Chars<${mapping.character}, ${mapping.length}>`;
    case "text":
      return `tw::TextBuffer<${mapping.character}>`;
    case "nil":
      return "tw::Nil";
    case "address":
      return `tw::Address<${mapping.isConst ? "const " : ""}void>`;
    case "object":
      if (mapping.sources)
        return `tw::Converted<${[tag(mapping.class.scope), ...mapping.sources.map(codec)].join(", ")}>`;
      if (mapping.by === "value" && mapping.cpp.startsWith("std::function<"))
        return `tw::Callable<${tag(mapping.class.scope)}>`;
      if (mapping.by === "value")
        return `tw::Value<${tag(mapping.class.scope)}${mapping.hasPointers ? ", true" : ""}>`;
      return `tw::${OBJECT_CODECS[mapping.by]}<${mapping.isConst ? "const " : ""}${tag(mapping.class.scope)}>`;
    case "buffer":
      return `tw::Buffer<${mapping.cpp}, ${codec(mapping.items[0])}${mapping.isNullable ? ", true" : ""}>`;
    case "callback":
      return `tw::Callback<${mapping.cpp}, ${signatureCodecs(mapping.signature)}>`;
    default:
      return `tw::${CONTAINER_CODECS[mapping.kind]}<${[mapping.cpp, ...mapping.items.map(codec)].join(", ")}>`;
  }
}

/** Whether its variable has nothing to move, and no destructor. */
export function isScalar({ kind }: Mapping): boolean {
  return ["boolean", "integer", "number", "enum", "cstring", "address", "chars", "nil"].includes(kind);
}

/** How the variable `name` is written in the call. */
export function passed({ passing, type, mapping }: Argument, name: string): string {
  if (passing === "format") return `${isWide(mapping) ? 'L"%ls"' : '"%s"'}, ${name}`;
  if (passing === "data" || passing === "scratch" || passing === "scratchCopy") {
    // A pointer to const must choose the overload that takes one.
    const isConst = "to" in type && type.to.isConst && type.to.kind !== "pointer";
    return isConst ? `static_cast<const ${type.to.cpp}*>(${name}.data())` : `${name}.data()`;
  }
  if (passing === "array") return `reinterpret_cast<${type.cpp}>(*${name}.data())`;
  if (passing === "move" && (!isScalar(mapping) || type.kind === "rvalue")) return `std::move(${name})`;
  // An overload that writes through its reference must not take the place of one that reads.
  return type.kind === "reference" && type.to.isConst && mapping.kind !== "object"
    ? `std::as_const(${name})`
    : name;
}

/** Spells any type so that a variable's name can follow it, as it cannot follow `int[3]`. */
export function declarable(cpp: string): string {
  return /[([]/.test(cpp) ? `std::enable_if_t<true, ${cpp}>` : cpp;
}

export function overrideHead({ callable }: Override): string {
  const parameters = callable.parameters.map(
    ({ type }, index) => `${declarable(spell(type))} argument${index + 1}`,
  );
  const qualifiers = `${callable.isConst ? " const" : ""}${callable.isNoexcept ? " noexcept" : ""}`;
  const result = callable.isConversion ? "" : `${declarable(spell(callable.result))} `;
  return `${result}${callable.name}(${parameters.join(", ")})${qualifiers} override`;
}

export function overrideArguments({ callable }: Override): string[] {
  return callable.parameters.map(
    (_, index) => `std::forward<decltype(argument${index + 1})>(argument${index + 1})`,
  );
}

/** The call to the base class's version of a method that is not pure. */
export function baseCall(override: Override): string {
  return `this->::${override.declarer.cpp}::${override.callable.name}(${overrideArguments(override).join(", ")})`;
}

export function forwardingConstructor({ cpp, trampoline }: BoundClass): string {
  return `template <class... Ts> explicit ${cpp}(Ts&&... values) : ::${trampoline!.base.cpp}(std::forward<Ts>(values)...) {}`;
}
