import type { Callable } from "../model.js";
import { Unsupported } from "./plan.js";
import { toIdentifier } from "./scopes.js";

/**
 * The Lua name of each operator, by its symbol and its number of operands. An operator that Lua lacks becomes
 * a method.
 */
// prettier-ignore
const NAMES: Record<string, string | undefined> = {
  "+2": "__add", "-2": "__sub", "*2": "__mul", "/2": "__div", "%2": "__mod", "-1": "__unm", "~1": "__bnot",
  "&2": "__band", "|2": "__bor", "^2": "__bxor", "<<2": "__shl", ">>2": "__shr",
  "==2": "__eq", "<2": "__lt", "<=2": "__le", "[]2": "[]",
  "!=2": "NotEqual", ">2": "Greater", ">=2": "GreaterEqual", "&&2": "And", "||2": "Or", "!1": "Not", "+1": "Plus",
  "=2": "Assign", "+=2": "AddAssign", "-=2": "SubAssign", "*=2": "MulAssign", "/=2": "DivAssign", "%=2": "ModAssign",
  "&=2": "AndAssign", "|=2": "OrAssign", "^=2": "XorAssign", "<<=2": "ShlAssign", ">>=2": "ShrAssign",
  "++1": "Increment", "--1": "Decrement", "++2": "PostIncrement", "--2": "PostDecrement",
  "*1": "Dereference", "->1": "Arrow",
};

export function operatorSymbol({ name, isConversion }: Callable): string | undefined {
  return isConversion ? undefined : /^operator\s*(\W.*)$/.exec(name)?.[1];
}

/** Whether it is `operator new` or `operator delete`, which a script never calls itself. */
export function isAllocator({ name }: { name: string }): boolean {
  return /^operator (new|delete)\b/.test(name);
}

export function luaName(callable: Callable): string {
  if (callable.form === "constructor") return "()";
  if (callable.luaName !== undefined) return callable.luaName;
  if (callable.isConversion) {
    const target = toIdentifier(callable.writtenResult.replace(/\bconst\b|\w+::/g, " "));
    return `To${target[0].toUpperCase()}${target.slice(1)}`;
  }
  const symbol = operatorSymbol(callable);
  if (symbol === undefined) return callable.name;
  const operands = callable.parameters.length + Number(callable.form === "method");
  const name = symbol === "()" ? "__call" : NAMES[symbol + operands];
  if (name === undefined) throw new Unsupported(`Lua has no place for ${callable.name}`);
  return name;
}
