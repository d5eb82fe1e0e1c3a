/** The ways in which a function is named: in the report, in the config, and among its overloads. */

import type { Callable } from "../model.js";
import type { Rules } from "./rules.js";

function fullName({ qualified, templateArguments = "" }: Callable): string {
  return qualified + templateArguments.trim();
}

export function signatureText(callable: Callable): string {
  const parameters = callable.parameters.map(({ name, written, hasDefault }) => {
    const text = `${written} ${name}`.trim().replace(/([*&]) /, "$1");
    return hasDefault ? `[${text}]` : text;
  });
  const result = callable.form === "constructor" || callable.isConversion ? "" : `${callable.writtenResult} `;
  return `${result}${fullName(callable)}(${parameters.join(", ")})${callable.isConst ? " const" : ""}`;
}

/** Tells overloads apart, and is what `exclude` may name one by. */
export function typedName(callable: Callable): string {
  const types = callable.parameters.map(({ type }) => type.cpp).join(", ");
  return `${fullName(callable)}(${types})${callable.isConst ? " const" : ""}`;
}

export function isExcluded({ exclude }: Rules, callable: Callable): boolean {
  const written = `${callable.qualified}(${callable.parameters.map((each) => each.written).join(", ")})`;
  return exclude.has(callable.qualified, typedName(callable), written);
}
