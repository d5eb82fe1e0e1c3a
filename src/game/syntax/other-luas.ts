// What Lua 5.4 parses, and another Lua does not. The build holds the library to this, and the setting `clientLua` a game.

import luaparse, { type Chunk, type Node } from "luaparse";
import { walkScopes } from "./scopes.js";

export type OtherLua = "5.1" | "LuaJIT" | "5.3" | "5.5";

/** Lua 5.1 and LuaJIT allow a function this many. */
const MOST_UPVALUES = 60;

const ATTRIBUTE = /<\s*(?:const|close)\s*>/g;

/** What to write in place of what an older Lua lacks, by a pattern for the line that has it. */
const ADVICE: [RegExp, string][] = [
  [ATTRIBUTE, "it has no <const> or <close>"],
  [/\/\//, "write math.floor(a / b) in place of a // b"],
  [/\bgoto\b|::/, "it has no goto"],
  [/[&|]|<<|>>|~[^=]/, "it has no bitwise operators"],
];

class Refusal extends Error {
  constructor(
    readonly line: number,
    reason: string,
  ) {
    super(reason);
  }
}

/** luaparse knows nothing later than Lua 5.3. Lua 5.4 has added attributes, and escapes beyond Unicode. */
function asLua53(code: string): string {
  return code.replace(ATTRIBUTE, (found) => found.replace(/[^\n]/g, " ")).replace(/\\u\{\w+\}/g, "\\u{0}");
}

function parse(code: string, lua: OtherLua): Chunk {
  const text = lua === "5.5" ? asLua53(code) : code;
  try {
    return luaparse.parse(text, { luaVersion: lua === "5.5" ? "5.3" : lua, locations: true, ranges: true });
  } catch (error) {
    const { line, message } = error as { line: number; message: string };
    const advice = ADVICE.find(([pattern]) => text.split(/\r\n?|\n/)[line - 1]?.search(pattern) >= 0)?.[1];
    throw new Refusal(line, advice ?? message.replace(/^\[\d+:\d+\] /, ""));
  }
}

const lineOf = (node: Node): number => node.loc!.start.line;

/** Lua 5.1 reads these without an error, or refuses them, where luaparse does neither. */
function checkLiteral(node: Node): void {
  if (!("raw" in node)) return;
  const isQuoted = /^["']/.test(node.raw);
  const escape = isQuoted ? node.raw.match(/\\./gs)?.find((found) => "xzu".includes(found[1])) : undefined;
  if (escape !== undefined)
    throw new Refusal(lineOf(node), `it has no escape ${escape}; write bytes as in \\255`);
  if (/^(--)?\[\[.*\[\[/s.test(node.raw))
    throw new Refusal(lineOf(node), "it takes no [[ inside [[ ]]; write [=[ ]=] around the text");
  if (/^0x.*(\.|p[+-])/i.test(node.raw)) throw new Refusal(lineOf(node), "it has no hexadecimal fractions");
}

function checkCall(node: Node, code: string): void {
  if (node.type !== "CallExpression") return;
  const after = code.slice((node.base as unknown as { range: [number, number] }).range[1]);
  const gap = /^[\s)]*\n[ \t]*\(/.exec(after.slice(0, 400).replace(/--.*/g, ""))?.[0];
  if (gap !== undefined && !/\)\s*\($/.test(gap.slice(gap.lastIndexOf("\n")))) {
    const line = node.base.loc!.end.line + gap.split("\n").length - 1;
    throw new Refusal(
      line,
      'a call\'s "(" cannot start a line; join the lines, or end the statement with ";"',
    );
  }
}

function check(code: string, lua: OtherLua): void {
  const chunk = parse(code, lua);
  const isOld = lua === "5.1" || lua === "LuaJIT";
  if (lua === "5.1") for (const comment of chunk.comments ?? []) checkLiteral(comment);
  walkScopes(chunk, {
    onNode(node) {
      if (lua === "5.1") checkLiteral(node);
      if (isOld) checkCall(node, code);
    },
    onAssignment(name, { controlsLoop }) {
      if (lua === "5.5" && controlsLoop)
        throw new Refusal(
          lineOf(name),
          `a loop's variable cannot be assigned; write local ${name.name} = ...`,
        );
    },
    onFunction(node, upvalues) {
      if (isOld && upvalues > MOST_UPVALUES) {
        const reason = `this function uses ${upvalues} outer locals, and the limit is ${MOST_UPVALUES}`;
        throw new Refusal(lineOf(node), reason);
      }
    },
  });
}

/** Returns the line and the reason, such as `3: LuaJIT cannot ...`, for the first of these Luas that cannot parse the code. */
export function findSyntaxProblem(code: string, luas: readonly OtherLua[]): string | undefined {
  for (const lua of luas) {
    try {
      check(code, lua);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return `${error.line}: ${lua === "LuaJIT" ? lua : `Lua ${lua}`} cannot parse this: ${error.message}`;
    }
  }
  return undefined;
}
