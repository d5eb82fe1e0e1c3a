// The part of the tests' editor types that is computed. The rest is in lua/testing/definitions.lua.

import { readFileSync } from "node:fs";
import { PROFILES } from "../../core/sim/profiles.js";
import { builtFile } from "../../vm/node.js";

const MESSAGE = "message?: string";
const KINDS = "true false nil truthy falsy boolean number string table function userdata thread".split(" ");
const LUA_KEYWORDS = ["true", "false", "nil", "function"];
const PATTERN = "from?: integer, isPlain?: boolean";

type Signatures = Record<string, string>;

const each = (names: string[], signature: string): Signatures =>
  Object.fromEntries(names.map((name) => [name, signature]));

const ASSERTIONS: Signatures = {
  ...each(KINDS, `fun(value: any, ${MESSAGE}): any`),
  ...each(["same", "exactly", "equal", "equals"], `fun(expected: any, actual: any, ${MESSAGE})`),
  ...each(["matches", "match"], `fun(pattern: string, actual: any, ${PATTERN}, ${MESSAGE}): string, ...`),
  ...each(["error", "errors"], `fun(fn: function, expected?: any, ${MESSAGE}): any`),
  ...each(
    ["error_matches", "matches_error"],
    `fun(fn: function, pattern: string, ${PATTERN}, ${MESSAGE}): string, ...`,
  ),
  near: `fun(expected: number, actual: number, tolerance: number, ${MESSAGE})`,
  returned_arguments: "fun(count: integer, ...: any)",
  holes: "fun(length?: integer): integer?",
  unique: `fun(list: table, isDeep?: boolean, ${MESSAGE})`,
};

const SPY_ASSERTIONS: Signatures = {
  called: "fun(times?: integer)",
  ...each(
    ["at_least", "at_most", "more_than", "less_than"].map((bound) => `called_${bound}`),
    "fun(times: integer)",
  ),
  ...each(["called_with", "returned_with"], "fun(...: any)"),
};

const MATCHERS = each(
  [...KINDS, "same", "equal", "equals", "near", "matches", "unique", "ref", "all_of", "any_of", "none_of"],
  "fun(...: any): table",
);

/** A class with each name, alone and behind each modifier: `assert.is_not.same` and `assert.is_not_same`. */
function chain(name: string, verbs: string[], signatures: Signatures): string {
  const modifiers = ["not", "no", "has_no", ...verbs.flatMap((verb) => [verb, `${verb}_not`])];
  const fields = Object.entries(signatures).flatMap(([key, signature]) => {
    const alone = LUA_KEYWORDS.includes(key) ? key[0].toUpperCase() + key.slice(1) : key;
    return [alone, ...modifiers.map((word) => `${word}_${key}`)].map((field) => `${field} ${signature}`);
  });
  const links = modifiers.map((word) => `${word === "not" ? "Not" : word} ${name}`);
  return [`---@class ${name}`, ...[...links, ...fields].map((field) => `---@field ${field}`)].join("\n");
}

/** The text of `generated/testing.lua`, for lua-language-server. */
export function luaTestingAnnotations(): string {
  const profiles = Object.keys(PROFILES).map((name) => `"${name}"`);
  return [
    "---@meta\n-- Written by `tidewire gen`. Only tests have these globals.",
    chain("Test.Assert", ["is", "are", "has", "does"], ASSERTIONS),
    chain("Test.AssertSpy", ["was"], SPY_ASSERTIONS),
    chain("Test.Match", ["is", "has"], MATCHERS),
    `---@alias Test.Network ${profiles.join(" | ")} | Test.Profile`,
    readFileSync(builtFile("definitions/testing.lua"), "utf8"),
  ].join("\n\n");
}
