/** Parameters that C++ reads as a printf format, or as more than one string. A script's text must not overrun them. */

import type { Callable } from "../model.js";
import type { Argument } from "./plan.js";

const FORMAT_NAME = /fmt|format|msg|message/i;
const PRINTS = /print|log|text|format|trace|debug|info|warn|error|fatal/i;
/** These take a format too, and it is not printf's. */
const READS = /scan|pack|parse|build_?value/i;
const NUMBER_FORMAT = /^"[^%]*%[-+ #\d.hl]*([a-zA-Z])[^%]*"$/;
const FLOAT_FORMAT_NAME = /^(float|double)_?(fmt|format)$/i;
/** A function with such a name shows a number, as `DragFloat3` does. `DragScalar` is told the type at run time. */
const SHOWS_NUMBER = /(Float|Double|Int|Scalar)(Range)?[N\d]?$/;
const CONVERSIONS = ["diouxX", "aAeEfFgG"];

/** Whether a variadic function's last named parameter is a printf format, which can be given as `"%s", text`. */
export function isPrintfLike({ name, parameters, formatAttribute }: Callable): boolean {
  const format = parameters.at(-1);
  if (
    format?.type.kind !== "pointer" ||
    !format.type.to.isConst ||
    !/^(char|wchar_t)$/.test(format.type.to.cpp)
  )
    return false;
  if (formatAttribute !== undefined) return formatAttribute.includes("printf");
  return !READS.test(name) && (FORMAT_NAME.test(format.name) || PRINTS.test(name));
}

/** A further check of a string argument, where its parameter shows that C++ cannot take just any text. */
export function stringCondition(callable: Callable, index: number): Argument["condition"] {
  const { parameters } = callable;
  const { name, type } = parameters[index];
  if (type.cpp !== "const char *") return undefined;
  // Such a list ends at two zero bytes, of which Lua supplies one.
  if (/separated_?by_?(zero|null)|(zero|null)_?separated/i.test(name))
    return {
      wanted: "a list that ends in a zero byte",
      test: (reader) => `(${reader}.size == 0 || ${reader}.bytes.back() == 0)`,
    };
  if (!/fmt|format/i.test(name)) return undefined;
  // With `format = "%.3f"`, C++ passes one number to whatever format it is given.
  const ofDefault = parameters
    .map(({ defaultText }) => NUMBER_FORMAT.exec(defaultText ?? "")?.[1])
    .find(Boolean);
  const conversion = ofDefault ?? (FLOAT_FORMAT_NAME.test(name) ? "f" : undefined);
  if (conversion === undefined && (!SHOWS_NUMBER.test(callable.name) || READS.test(callable.name)))
    return undefined;
  const allowed = CONVERSIONS.filter((each) => each.includes(conversion ?? "")).join("");
  if (allowed === "") return undefined;
  return {
    wanted: `a format of one number${conversion === undefined ? "" : `, such as %${conversion},`}`,
    test: (reader) => `tw::isNumberFormat(${reader}.bytes, "${allowed}")`,
  };
}
