/** The C++ for each argument of a wrapper: how it is checked, declared, guarded and returned. */

import { withoutIndirection } from "../model.js";
import {
  type Argument,
  isBorrowedString,
  isWide,
  type Mapping,
  mappingsIn,
  type Overload,
} from "../plan/plan.js";
import { codec, quote, tag } from "./cxx.js";

/** An argument with its C++ variables and its index on Lua's stack. */
export interface Local extends Argument {
  /** The codec that reads it. */
  reader: string;
  variable: string;
  slot: number;
}

export function localsOf(overload: Overload): Local[] {
  // A constructor's first argument is its class.
  const firstSlot = overload.constructs ? 2 : 1;
  const inputs = overload.arguments.filter(({ isInput }) => isInput);
  return overload.arguments.map((argument, index) => {
    const variable =
      overload.hasSelf && index === 0 ? "self" : `argument${index + Number(!overload.hasSelf)}`;
    const position = inputs.indexOf(argument);
    const slot = overload.slots?.[position] ?? firstSlot + position;
    return { ...argument, variable, reader: `${variable}In`, slot };
  });
}

function lengthOf({ length }: Local, locals: Local[]): string {
  return typeof length === "object" ? `${locals[length.argument].reader}.value` : String(length);
}

function lengthCondition(local: Local, locals: Local[]): string {
  const { reader, isInput, mapping } = local;
  const length = lengthOf(local, locals);
  const isAllocatable = `tw::fits(${length}, std::u32string().max_size())`;
  if (!isInput) return isAllocatable;
  // An edit buffer holds the string and its zero, while any other argument holds as many items as its count.
  if (mapping.kind === "buffer") return `tw::hasItems(call, ${local.slot}, ${length}, ${reader}.size)`;
  return mapping.kind === "text"
    ? `${isAllocatable} && !tw::fits(${length}, ${reader}.size)`
    : `tw::fits(${length}, ${reader}.size)`;
}

export function conditions(overload: Overload, locals: Local[]): string[] {
  return [
    ...locals.filter(({ isInput }) => isInput).map(({ reader, slot }) => `${reader}.match(call, ${slot})`),
    ...locals.filter(({ length }) => length !== undefined).map((local) => lengthCondition(local, locals)),
    ...locals.flatMap(({ condition, reader }) => condition?.test(reader) ?? []),
    ...(overload.condition ? [overload.condition(locals.map(({ reader }) => `${reader}.get(call)`))] : []),
  ];
}

export const usesScratch = ({ passing }: Local): boolean =>
  passing === "scratch" || passing === "scratchCopy";

/** The steps that may raise a Lua error, and so come before any C++ object is made. */
export function preparations(
  { mapping, reader, slot, isInput, escapes, followsInMemory }: Local,
  previous?: Local,
): string[] {
  const needsMemory = (each: Mapping): boolean =>
    (isWide(each) && isBorrowedString(each)) || (each.kind === "object" && each.sources !== undefined);
  return [
    ...(isInput && mappingsIn(mapping).some(needsMemory) ? [`tw::prepare(call, ${reader});`] : []),
    ...(followsInMemory ? [`tw::placeTogether(call, ${previous!.reader}, ${reader});`] : []),
    ...(escapes ? [`tw::indexArgument(call, ${reader}.box, ${slot});`] : []),
  ];
}

function scratchDeclaration({
  mapping,
  variable,
  reader,
  type,
  passing,
  isInput,
  isNullable,
}: Local): string {
  if (passing === "scratchCopy" && mapping.kind === "object")
    return `const tw::ScratchObject<${mapping.isConst ? "const " : ""}${tag(mapping.class.scope)}> ${variable}(scratch, ${reader});`;
  const { cpp } = withoutIndirection(type);
  const given = isNullable
    ? `, ${reader}.get(call).value_or(std::enable_if_t<true, ${cpp}>()), ${reader}.isGiven`
    : `, ${reader}.get(call)`;
  return `tw::ScratchValue<${cpp}> ${variable}(scratch${isInput ? given : ""});`;
}

export function declaration(local: Local, locals: Local[]): string {
  const { mapping, variable, reader } = local;
  if (usesScratch(local)) return scratchDeclaration(local);
  if (local.endsRange) {
    const start = locals[locals.indexOf(local) - 1];
    if (start.mapping.kind === "buffer") return `${local.type.cpp} ${variable} = ${start.variable}.end();`;
    return `${local.type.cpp} ${variable} = ${start.mapping.cpp === "const void *" ? `static_cast<const char*>(${start.variable})` : start.variable} + ${start.reader}.size;`;
  }
  if (mapping.kind === "text") {
    const source = local.isInput ? reader : `${codec(mapping)}{}`;
    return `auto ${variable} = ${source}.make(${local.length === undefined ? "" : lengthOf(local, locals)});`;
  }
  if (local.isInput) return `auto&& ${variable} = ${reader}.get(call);`;
  if (mapping.kind === "buffer") return `tw::Items<${mapping.cpp}> ${variable}(${lengthOf(local, locals)});`;
  return `std::remove_const_t<${mapping.cpp}> ${variable}{};`;
}

/** What follows the call for an argument that has a canary after it. */
export function overrunStatements(local: Local, position: number): string[] {
  const { mapping, passing, variable, name } = local;
  if (!usesScratch(local) && !(mapping.kind === "buffer" && local.isOutput)) return [];
  const subject = name === "" ? `parameter ${position}` : `"${name}"`;
  const message = `C++ wrote more ${usesScratch(local) ? "than one item" : "items than the table has"} to ${subject}; give its length under "arrays" in the config`;
  return [
    ...(passing === "scratchCopy" ? [`${variable}.copyBack();`] : []),
    `if (!${variable}.isIntact()) call.fail(${quote(message)});`,
  ];
}

export function outputStatement(local: Local, next: Local | undefined, origin: string): string {
  const { mapping, variable, passing } = local;
  if (passing === "scratch" && next?.endsRange)
    return `tw::pushRange(call, *${variable}.data(), *${next.variable}.data());`;
  const item = local.isNullable && "items" in mapping ? mapping.items[0] : mapping;
  const value = passing === "scratch" ? `*${variable}.data()` : variable;
  const isMoved = mappingsIn(mapping).some((each) => each.kind === "object" && each.by === "unique");
  const push = `${codec(item)}::push(call, ${isMoved ? `std::move(${value})` : value}, ${origin});`;
  return local.isNullable ? `if (${variable}.data()) ${push} else lua_pushnil(call.L);` : push;
}
