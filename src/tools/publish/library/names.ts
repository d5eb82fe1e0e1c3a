// Lists what a client's library offers to scripts, from the library itself, so that a new call needs no entry anywhere.
// A name is a global (`Wait`), a member (`Client.World.Find`), an option (`Client.Join(Room)`) or a callback (`OnJoin()`).

import { Bots } from "../../../client/bots.js";
import { Protocol } from "../../../core/codec/protocol.js";
import type { Schema } from "../../../core/codec/schema.js";
import { DEFAULT_SETTINGS } from "../../../core/settings.js";
import { VirtualTime } from "../../../core/time/virtual-time.js";
import { luaAnnotations } from "../../../protocol/index.js";
import { nodeRuntime } from "../../../script/node-runtime.js";
import { Snapshot } from "../../../script/snapshot.js";

/** It has one id, since the calls that take a message are annotated once for each id. */
export const SAMPLE_SCHEMA: Schema = {
  messages: [],
  enums: [],
  ids: [{ id: 1, constant: "E_SAMPLE", name: "bytes" }],
  errors: [],
};

/** What only a room has, and what comes from the game and not from the library. */
const NOT_THE_CLIENT_LIBRARY = /^(DS\b|Message(Enum|Name|Error)\.|_G\.|package\.loaded\.)/;

/** Finds what the editor's annotations lack, such as additions to Lua's own `math` or `debug`. */
export const PRINT_GLOBALS = `local function visit(owner, prefix, depth)
  for key, value in next, owner do
    if type(key) == "string" and key:find("^%a[%w_]*$") then
      print(prefix .. key)
      if type(value) == "table" and depth < 3 then visit(value, prefix .. key .. ".", depth + 1) end
    end
  end
end
visit(_G, "", 1)`;

/** The names in the annotations for lua-language-server. Only they have the options, the callbacks and entities' members. */
function annotatedNames(annotations: string): string[] {
  const names: string[] = [];
  const blocks = annotations.split("\n\n");
  const fieldsOf = (block: string): string[] => block.match(/(?<=^---@field )\w+/gm) ?? [];
  const classOf = (block: string): string | undefined =>
    /^---@class (?:\(exact\) )?([\w.]+)/m.exec(block)?.[1];
  const isOptions = (block: string): boolean => block.includes("---@class (exact)");
  const options = new Map(blocks.filter(isOptions).map((block) => [classOf(block), fieldsOf(block)]));
  const classByVariable = new Map<string, string>();
  for (const block of blocks.filter((each) => !isOptions(each))) {
    const owner = classOf(block);
    if (owner !== undefined) names.push(...fieldsOf(block).map((field) => `${owner}.${field}`));
    const [, local, variable, value] = /^(local )?(\w+) = (\{\}|nil)$/m.exec(block) ?? [];
    if (local !== undefined) classByVariable.set(variable, owner!);
    else if (value === "{}") names.push(variable);
    else if (value === "nil" && !block.startsWith("---On the server")) names.push(`${variable}()`);

    const path = /^function ([\w.:]+)\(/m.exec(block)?.[1].split(/[.:]/);
    if (path === undefined) continue;
    const call = [classByVariable.get(path[0]) ?? path[0], ...path.slice(1)].join(".");
    const keys = [...block.matchAll(/^---@param \S+ (\{.*\}|[\w.]+)/gm)].flatMap(
      ([, type]) => options.get(type) ?? type.match(/\w+(?=\??:)/g) ?? [],
    );
    names.push(call, ...keys.map((key) => `${call}(${key})`));
  }
  return names;
}

/** `printed` is what `PRINT_GLOBALS` prints in a client of the same library. */
export function namesFrom(annotations: string, printed: string): string[] {
  const names = new Set([...annotatedNames(annotations), ...printed.trim().split("\n")]);
  return [...names].filter((name) => !NOT_THE_CLIENT_LIBRARY.test(name)).toSorted();
}

function printGlobals(): string {
  let printed = "";
  const print = (bytes: Uint8Array): void => void (printed += new TextDecoder().decode(bytes));
  const files = new Map([["client/main.lua", Buffer.from(PRINT_GLOBALS)]]);
  new Bots({
    runtime: nodeRuntime("client"),
    snapshot: new Snapshot(files, new Protocol(SAMPLE_SCHEMA), "client"),
    settings: { ...DEFAULT_SETTINGS, autoJoin: false },
    entry: "main",
    count: 1,
    scheduler: new VirtualTime().scheduler,
    dial() {
      throw new Error("This client joins no server");
    },
    hello: { room: "", token: "" },
    output: { print, printError: print, log: () => undefined },
    random: () => 1,
    onDone: () => undefined,
  }).stop("done", 0);
  return printed;
}

export function libraryNames(): string[] {
  return namesFrom(luaAnnotations(SAMPLE_SCHEMA), printGlobals());
}
