import { PROFILES } from "../../core/sim/profiles.js";
import { noOther } from "../../api/lua-definitions.js";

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

const declareAll = (names: string[], about: string, parameters: Signatures): string =>
  names
    .map((name) =>
      [
        `---${about}`,
        ...Object.entries(parameters).map(([parameter, type]) => `---@param ${parameter} ${type}`),
        `function ${name}(${Object.keys(parameters).join(", ").replaceAll("?", "")}) end`,
      ].join("\n"),
    )
    .join("\n\n");

const SUITE = [
  declareAll(["describe", "context", "insulate", "expose"], "Groups tests.", {
    name: "string",
    body: "fun()",
  }),
  declareAll(["it", "test", "spec"], "Declares a test, which may wait.", {
    name: "string",
    "body?": "fun()",
  }),
  declareAll(["pending"], "Declares a test that does not run, or ends the running one.", {
    "name?": "string",
    "body?": "fun()",
  }),
  declareAll(["setup", "lazy_setup", "strict_setup", "before_each"], "Runs before each test of its block.", {
    hook: "fun()",
  }),
  declareAll(
    ["teardown", "lazy_teardown", "strict_teardown", "after_each"],
    "Runs after each test of its block.",
    { hook: "fun()" },
  ),
  declareAll(["finally"], "Runs when this test has ended, in whichever way.", { fn: "fun()" }),
].join("\n\n");

const TOOLS = `---@class Test.Assert
---@field spy fun(spy: any, ${MESSAGE}): Test.AssertSpy
---@field stub fun(stub: any, ${MESSAGE}): Test.AssertSpy
---@field array fun(list: table): Test.Assert For \`holes\`.
---@field snapshot fun(self): { revert: fun(self) } Reverts the spies that are made from now on.
---@field message fun(message: string): Test.Assert
---@field register fun(self, kind: "assertion" | "matcher", name: string, fn: function, positive?: string, negative?: string)

---@type Test.Assert
assert = assert

---@class Test.Match
---@field _ table Matches anything.
match = {}

---@class Test.Spy
---@field calls { vals: any[], refs: any[] }[]
---@field returnvals { vals: any[], refs: any[] }[]
---@field clear fun(self): Test.Spy
---@field revert fun(self): any
---@overload fun(...: any): any

---@class Test.Answer
---@field returns fun(...: any): Test.Stub
---@field invokes fun(fn: function): Test.Stub

---@class Test.Stub: Test.Spy, Test.Answer
---@field by_default Test.Answer
---@field on_call_with fun(...: any): Test.Answer
---@overload fun(...: any): any

---@class Test.Spies
---@field new fun(fn?: function): Test.Spy
---@field on fun(owner: table, name: string): Test.Spy
---@field is_spy fun(value: any): boolean
---@overload fun(fn?: function): Test.Spy
spy = {}

---@class Test.Stubs
---@field new fun(owner?: table, name?: string, ...: any): Test.Stub
---@overload fun(owner?: table, name?: string, ...: any): Test.Stub
stub = {}

---@class Test.Mocks
---@field new fun(owner: table, withStubs?: boolean): any
---@field revert fun(mocked: table): any
---@field clear fun(mocked: table): any
---@overload fun(owner: table, withStubs?: boolean): any
mock = {}`;

const STAGE = `---@class (exact) Test.Profile
---@field Delay? number Seconds each way.
---@field Jitter? number
---@field Loss? number
---@field Reordering? number
---@field BytesPerSecond? number
${noOther("option")}

---@alias Test.Network ${Object.keys(PROFILES)
  .map((name) => `"${name}"`)
  .join(" | ")} | Test.Profile

---@class (exact) Test.JoinOptions
---@field Room? string
---@field Kind? string
---@field Token? string
---@field Network? Test.Network
${noOther("option")}

---@class (exact) Test.PlayOptions: Test.JoinOptions
---@field Host? table Functions in place of those of client/host.ts.
---@field Headless? boolean
${noOther("option")}

---@class Test.Script
---@field Get fun(self, name: string): any A copy of a global, or of a local that a function uses.
---@field Run fun(self, fn: function, ...: any): any, ... Runs fn in that script, with copies of these arguments.

---@class Test.Room: Test.Script
---@field Name string

---@class Test.Client: Test.Script
---@field UID integer Of its last session.
---@field Room? string
---@field Away boolean
---@field Reason? string Why its last session or join has ended.
---@field Send fun(self, id: integer, message?: table | string): boolean, integer?
---@field Request fun(self, id: integer, message?: table | string): integer, any
---@field Await fun(self, id: integer, accepts?: (fun(message: any): any) | number, seconds?: number): any The next push with this id.
---@field Received fun(self, id: integer): any[] Every push with this id so far.
---@field GetEntities fun(self, kind?: string): any[]
---@field Join fun(self, options?: Client.JoinOptions): integer, string?
---@field Leave fun(self)
---@field Cut fun(self, seconds?: number) Breaks its connection, for this long or until Restore.
---@field Restore fun(self)
---@field Stall fun(self, seconds: number) Lets nothing pass, and tells neither end.
---@field SetNetwork fun(self, network: Test.Network)

---@class Test
---@field Join fun(options?: Test.JoinOptions): Test.Client A bare client that has joined.
---@field Client fun(options?: { Network?: Test.Network }): Test.Client A bare client that has yet to join.
---@field Play fun(options?: Test.PlayOptions): Test.Client A client that runs client/main.lua.
---@field Room fun(name?: string): Test.Room
---@field Rooms fun(): string[]
---@field WaitUntil fun(condition: (fun(): any), seconds?: number): any
---@field SetNetwork fun(network: Test.Network)
---@field SetAuthenticate fun(fn: fun(attempt: { Token: string, Room: string, Kind?: string, Address: string }): { UID?: integer, Account?: any, Refused?: string }?)
---@field ExpectError fun(text: string) From now on a script must log an error with this text.
Test = {}`;

/** The text of `generated/testing.lua`, for lua-language-server. */
export const LUA_TESTING = `${[
  "---@meta\n-- Written by `tidewire gen`. Only tests have these globals.",
  SUITE,
  chain("Test.Assert", ["is", "are", "has", "does"], ASSERTIONS),
  chain("Test.AssertSpy", ["was"], SPY_ASSERTIONS),
  chain("Test.Match", ["is", "has"], MATCHERS),
  TOOLS,
  STAGE,
].join("\n\n")}\n`;
