// Lists what a client's library offers to scripts, from the library itself, so that a new call needs no entry anywhere.
// A name is a global (`Wait`), a member (`Client.World.Find`), an option (`Client.Join(Room)`) or a callback
// (`OnJoin()`). The build runs this, and `libraryNames` reads the result.

import type { DeclaredService, Field, Type } from "../../../api/declare.js";
import { luaFieldName, unwrap } from "../../../api/read-declaration.js";
import { Bots } from "../../../client/bots.js";
import { Protocol } from "../../../core/codec/protocol.js";
import type { Schema } from "../../../core/codec/schema.js";
import { DEFAULT_SETTINGS } from "../../../core/settings.js";
import { VirtualTime } from "../../../core/time/virtual-time.js";
import { nodeRuntime } from "../../../script/node-runtime.js";
import { Snapshot } from "../../../script/snapshot.js";

/** The least that a client needs to start. */
export const SAMPLE_SCHEMA: Schema = {
  messages: [],
  enums: [],
  ids: [{ id: 1, constant: "E_SAMPLE", name: "bytes" }],
  errors: [],
};

/** What only a room has, and what comes from the game and not from the library. */
const NOT_THE_CLIENT_LIBRARY = /^(DS\b|Message(Enum|Name|Error)\.|_G\.|package\.loaded\.)/;

/** Finds what the declarations lack, such as additions to Lua's own `math` or `debug`. */
export const PRINT_GLOBALS = `local function visit(owner, prefix, depth)
  for key, value in next, owner do
    if type(key) == "string" and key:find("^%a[%w_]*$") then
      print(prefix .. key)
      if type(value) == "table" and depth < 3 then visit(value, prefix .. key .. ".", depth + 1) end
    end
  end
end
visit(_G, "", 1)`;

/** The names in lua/std/definitions.lua that no global shows. A test compares the two. */
const STD_MEMBERS = [
  ...["Init", "IsA", "New", "Super"].map((member) => `Class.Object.${member}`),
  ...["X", "Y", "Z"].map((axis) => `Vector.${axis}`),
  "Json.Encode(Indent)",
];

/** Only the declarations have the options, the callbacks and the members of classes such as an entity. */
function declaredNames({ declaration: { calls = {}, events = {} } }: DeclaredService): string[] {
  const callbacks = Object.values(events).flatMap(({ lua }) => (lua === undefined ? [] : `${lua}()`));
  const members = Object.values(calls).flatMap(({ lua, parameters = [], results = [] }) => {
    const name = lua.replace(":", ".");
    const options = parameters.flatMap(([, type]) => recordIn(type)?.fields ?? []);
    return [name, ...options.map(([key]) => `${name}(${luaFieldName(key)})`), ...results.flatMap(givenNames)];
  });
  const passed = Object.values(events).flatMap(({ parameters = [] }) => parameters.flatMap(givenNames));
  return [...callbacks, ...members, ...passed];
}

function recordIn(declared: Type): Extract<Type, { record: string }> | undefined {
  const { type } = unwrap(declared);
  if (typeof type === "string") return undefined;
  return "list" in type ? recordIn(type.list) : "record" in type ? type : undefined;
}

/** The members of a value that the library gives to a script. */
function givenNames([, type]: Field): string[] {
  if (unwrap(type).type === "remover") return ["Removable.Remove"];
  const { record, fields = [] } = recordIn(type) ?? {};
  return fields.flatMap((field) => [`${record}.${luaFieldName(field[0])}`, ...givenNames(field)]);
}

/** Sorts the names, and drops those that are not of a client's library. `printed` is the output of `PRINT_GLOBALS`. */
export function clientNames(declared: string[], printed: string): string[] {
  const names = new Set([...declared, ...printed.trim().split("\n")]);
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

export function listNames(services: DeclaredService[]): string[] {
  const declared = services.filter(({ side }) => side !== "room").flatMap(declaredNames);
  return clientNames([...declared, ...STD_MEMBERS], printGlobals());
}
