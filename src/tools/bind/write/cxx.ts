/** The pieces of C++ that the wrappers and the compile check compilation share. */

import { spell } from "../model.js";
import type { Argument, BoundClass, Override, Scope, Shape, Signature } from "../plan/plan.js";

export const GENERATED = "Written by `tidewire bind`. Change the config or the headers, and run it again.";

/** Octal escapes, since a hexadecimal one would swallow the digits after it. `?` could start a trigraph. */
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

/** From the global namespace, so that no name of ours is found in its place. */
export function globalName({ cpp, record, script }: BoundClass): string {
  return record && !script ? `::${cpp}` : cpp;
}

export function layoutOf(bound: BoundClass): "Opaque" | "Heap" | "Plain" | "Inline" {
  if (bound.isOpaque) return "Opaque";
  if ([bound, ...bound.ancestors.map((ancestor) => ancestor.class)].some((each) => each.changesHands))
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
  buffer: "Buffer",
  optional: "Optional",
  map: "Map",
  pair: "Pair",
};

export function signatureCodecs({ result, parameters }: Signature): string {
  const wrappers = { lent: "tw::Lent", updated: "tw::Updated" };
  const codecs = parameters.map(({ shape, passing }) =>
    passing === "plain" ? codec(shape) : `${wrappers[passing]}<${codec(shape)}>`,
  );
  return [result ? codec(result) : "void", ...codecs].join(", ");
}

export function codec(shape: Shape): string {
  switch (shape.kind) {
    case "boolean":
      return "tw::Boolean";
    case "integer":
      return `tw::Integer<${shape.cpp}${shape.isNarrowed ? `, ${shape.bits}` : ""}>`;
    case "number":
      return `tw::Number<${shape.cpp}>`;
    case "enum":
      return `tw::Enum<${tag(shape.scope)}>`;
    case "string":
      return `tw::String<${shape.cpp}>`;
    case "cstring":
      return `tw::CString<${shape.character}${shape.isNullable ? ", true" : ""}>`;
    case "chars":
      return `tw::Chars<${shape.length}>`;
    case "text":
      return "tw::TextBuffer";
    case "address":
      return `tw::Address<${shape.isConst ? "const " : ""}void>`;
    case "object":
      if (shape.by === "value" && shape.cpp.startsWith("std::function<"))
        return `tw::Callable<${tag(shape.class.scope)}>`;
      if (shape.by === "value")
        return `tw::Value<${tag(shape.class.scope)}${shape.pointsOut ? ", true" : ""}>`;
      return `tw::${OBJECT_CODECS[shape.by]}<${shape.isConst ? "const " : ""}${tag(shape.class.scope)}>`;
    case "converted":
      return `tw::Converted<${tag(shape.class.scope)}, ${codec(shape.from)}>`;
    case "callback":
      return `tw::Callback<${shape.cpp}, ${signatureCodecs(shape.signature)}>`;
    default:
      return `tw::${CONTAINER_CODECS[shape.kind]}<${[shape.cpp, ...shape.items.map(codec)].join(", ")}>`;
  }
}

/** Whether its variable has nothing to move, and no destructor. */
export function isScalar({ kind }: Shape): boolean {
  return ["boolean", "integer", "number", "enum", "cstring", "address", "chars"].includes(kind);
}

/** How the variable `name` is written in the call. */
export function passed({ passing, type, shape }: Argument, name: string): string {
  if (shape.kind === "converted") return `static_cast<const ${shape.cpp}&>(${name})`;
  if (passing === "address") return `&${name}`;
  if (passing === "data") return `${name}.data()`;
  if (passing === "array") return `reinterpret_cast<${type.cpp}>(*${name}.data())`;
  if (passing === "move" && (!isScalar(shape) || type.kind === "rvalue")) return `std::move(${name})`;
  // An overload that writes through its reference must not take the place of one that reads.
  return type.kind === "reference" && type.to.isConst && shape.kind !== "object"
    ? `std::as_const(${name})`
    : name;
}

/** Any type, in a form that a name can follow. */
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

/** C++'s own version of a method that is not pure. */
export function baseCall(override: Override): string {
  return `this->::${override.declarer.cpp}::${override.callable.name}(${overrideArguments(override).join(", ")})`;
}

export function forwardingConstructor({ cpp, script }: BoundClass): string {
  return `template <class... Ts> explicit ${cpp}(Ts&&... values) : ::${script!.base.cpp}(std::forward<Ts>(values)...) {}`;
}
