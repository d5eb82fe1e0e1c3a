// Writes the Lua through which scripts reach a service. It runs in the build. The functions that it names as
// `types.*` are in lua/runtime/types.lua, and the slots that it gives to `bind` are read by src/script/bind.ts.

import type { Call, Declaration, DeclaredService, Event, Field, InternalCall, Type } from "./declare.js";
import { luaFieldName, splitName, unwrap } from "./read-declaration.js";

const quote = JSON.stringify;

/** The Lua type that a scalar must have, if that is all there is to check. */
const CHECKED_AS: Record<string, string> = { uid: "number", bytes: "string" };

function fromSerializer(name: string): string {
  return `late.call(function() return require("tidewire.runtime.serializer").${name} end)`;
}

/** A Lua expression for the function that checks a value of this type, and makes it what the host takes. */
function checker(declared: Type, call: string, isNested = false): string | undefined {
  const { type, isOptional } = unwrap(declared);
  const required = requiredChecker(type, call, isNested);
  return required && isOptional ? `types.optional(${required})` : required;
}

function requiredChecker(type: Type, call: string, isNested: boolean): string | undefined {
  if (type === "any" || type === "message") return undefined;
  if (type === "point") return isNested ? "types.point" : "types.coordinates";
  if (type === "data") return fromSerializer("serializeArgument");
  if (typeof type === "string") return `types[${quote(CHECKED_AS[type] ?? type)}]`;
  if ("list" in type) return `types.list(${checker(type.list, call, true)})`;
  if ("oneOf" in type) return `types.oneOf({ ${type.oneOf.map((choice) => quote(choice)).join(", ")} })`;
  if ("callback" in type) return 'types["function"]';
  if ("named" in type) return type.check && `own.${type.check}`;
  if (!("record" in type)) return undefined;
  const fields = type.fields.map(
    ([key, field]) => `${luaFieldName(key)} = { ${quote(key)}, ${checker(field, call, true)} }`,
  );
  return `types.record(${quote(call)}, { ${fields.join(", ")} })`;
}

/** The same for the function that makes a result what the script gets. Nothing if it needs no change. */
function converter(declared: Type, isNested: boolean): string | undefined {
  const { type } = unwrap(declared);
  if (type === "point") return isNested ? "types.toVector" : "types.vector";
  if (type === "data") return fromSerializer("deserializeData");
  if (type === "remover") return "types.removable";
  if (typeof type === "string") return undefined;
  if ("named" in type) return type.convert && `own.${type.convert}`;
  if ("list" in type) {
    if (type.list === "point" && !isNested) return "types.vectors";
    const item = converter(type.list, true);
    return item && `types.toList(${item})`;
  }
  if (!("record" in type)) return undefined;
  const fields = type.fields.map(
    ([key, field]) => `${key} = { ${quote(luaFieldName(key))}, ${converter(field, true) ?? "nil"} }`,
  );
  return `types.toRecord({ ${fields.join(", ")} })`;
}

/** How a value crosses between Lua's stack and the host. */
function slotOf(declared: Type): string {
  const { type } = unwrap(declared);
  if (typeof type !== "string")
    return "callback" in type ? "callback" : "list" in type && type.list === "point" ? "points" : "value";
  if (type === "data") return "bytes";
  return ["number", "bytes", "point", "message", "remover"].includes(type) ? type : "value";
}

function labelOf(name: string): string {
  const words = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return quote(`the ${words.replace(/\buid/, "UID")}`);
}

/** What a call that reads returns in a dry run. */
function emptyResults(results: readonly Field[]): string {
  const isList = (type: Type): boolean => typeof type === "object" && "list" in type;
  return results.map(([, type]) => (isList(type) ? "{}" : type === "boolean" ? "false" : "nil")).join(", ");
}

/** The lines that define the local `stub`. */
function writeStub(
  { name: service, side }: DeclaredService,
  key: string,
  call: InternalCall & Partial<Call>,
): string[] {
  const { parameters = [], results = [], lua, effect, isLua } = call;
  const { separator, member } = splitName(lua ?? key);
  const names = parameters.map(([name]) => name);
  const takesOwner = separator === ":" && names[0] !== "self";
  const waits = effect === "waits";
  const setup: string[] = [];
  const body: string[] = [];
  const after: string[] = [];

  const own = [...(takesOwner ? ["self"] : []), ...names].join(", ");
  const title = quote(call.role === "set" ? `Assigning ${lua}` : (lua ?? key));
  if (effect !== undefined && effect !== "reads" && !waits)
    body.push(`if effects.transaction then effects.refuseInTransaction(${title}) end`);
  if (effect === "acts") {
    body.push(
      `if effects.loading and effects.mustAsk() then return effects.ask(${title}, stub${own && `, ${own}`}) end`,
    );
  }
  // With a dot in place of the colon, such a call would lose its first argument without any error.
  if (takesOwner && names.length > 0 && parameters.every(([, type]) => unwrap(type).isOptional))
    body.push(`types.expectColon(self, ${quote(member)}, ${quote(lua)})`);
  // The public call that leads to an internal one has found out whether its caller may wait.
  if (waits && lua === undefined) body.push("local thread = tasks.running()");
  else if (waits)
    body.push(`local thread = tasks.current(${title}${call.isPartOfTransaction ? ", true" : ""})`);

  // A room's host is always JavaScript, which reads a point from Lua's memory quicker than Lua can check it.
  const hostChecksPoints = side === "room" && effect === "acts" && !isLua;
  const slots = parameters.map(([, type]) =>
    hostChecksPoints && type === "point" ? "uncheckedPoint" : slotOf(type),
  );
  const args = parameters.map(([name, type], index) => {
    const slot = slots[index];
    if (slot === "uncheckedPoint") return `${name}, ${labelOf(name)}`;
    // The service's own Lua has checked what it passes to an internal call.
    const check = lua !== undefined || slot === "point" ? checker(type, member) : undefined;
    const values = slot === "point" ? `${name}X, ${name}Y, ${name}Z` : name;
    if (check !== undefined) {
      setup.push(`local check${index} = ${check}`);
      body.push(`${slot === "point" ? "local " : ""}${values} = check${index}(${name}, ${labelOf(name)})`);
    }
    if (slot !== "callback" || isLua) return values;
    // The callback is kept only once the call has succeeded, so that a refused call leaks nothing.
    after.push(`if ${name} then handles.held[${name}Handle] = ${name} end`);
    body.push(`local ${name}Handle = ${name} and handles.next()`);
    return `${name}Handle`;
  });

  if (effect === "reads" && !call.isLiveInDryRun)
    body.push(`if effects.dryRun then return ${emptyResults(results)} end`);
  if (effect === "unregisters") {
    const fields = `{ ${names.map((name) => quote(name)).join(", ")} }`;
    body.push(
      `if effects.dryRun then return effects.withdraw(own.REGISTRATION, ${fields}, ${args.join(", ")}) end`,
    );
  }

  if (isLua) {
    const result = `call(${[...(waits ? ["thread"] : []), ...args].join(", ")})`;
    if (body.length === 0 && effect === "reads" && !takesOwner) return [`local stub = own.${key}`];
    setup.push(`local call = own.${key}`);
    body.push(`return ${effect === "registers" ? `effects.register(${result})` : result}`);
  } else {
    const returned = results.map(([name, type]) => slotOf(type) + (results.length > 1 ? `:${name}` : ""));
    const bound = `bind(${[service, key, slots.join(" "), waits ? "later" : returned.join(" ")].map((text) => quote(text)).join(", ")})`;
    const convert = results.length > 0 ? converter(results[0][1], waits) : undefined;
    if (body.length === 0 && convert === undefined && !takesOwner) return [`local stub = ${bound}`];
    setup.push(`local call = ${bound}`, ...(convert ? [`local convert = ${convert}`] : []));
    let result = `call(${args.join(", ")})`;
    if (waits) {
      body.push("local handle = handles.next()", `call(${[...args, "handle"].join(", ")})`);
      result = "handles.wait(handle, thread)";
      if (call.raises) result = `types.orRaise(${result})`;
    }
    if (after.length > 0) body.push(result, ...after);
    else body.push(`return ${convert ? `convert(${result})` : result}`);
  }

  return [...setup, `local function stub(${own})`, ...body.map((line) => `  ${line}`), "end"];
}

/** The lines that make a public call reachable under its name. */
function writeCall(service: DeclaredService, key: string, call: Call): string[] {
  const { declaration } = service;
  const { owner, member } = splitName(call.lua);
  const { role } = call;
  if (role === "field" && call.isLua) return [];
  const table =
    declaration.classes?.[owner] === undefined && declaration.extends?.includes(owner) !== true
      ? `types.tableAt(globals, ${quote(owner)})`
      : `own.classes[${quote(owner)}].${role === undefined ? "methods" : `${role}ters`}`;
  const stub = writeStub(service, key, role === "field" ? { results: call.results } : call);
  if (role === "field") return [...stub, `fields[#fields + 1] = function() ${table}.${member} = stub() end`];
  const value = call.isReplaceable ? "types.replaceable(stub)" : "stub";
  return [...stub, `${table}.${member} = ${value}`];
}

function writeEvent(key: string, { lua, isLua, isAwaited, isFromLua }: Event): string[] {
  if (isFromLua) return [];
  if (lua === undefined) return [`events.${key} = own.${key}`];
  const make = isAwaited ? "awaited" : "starting";
  return [`events.${key} = callbacks.${make}(${quote(lua)}${isLua ? `, own.${key}` : ""})`];
}

/** A module whose function takes a host's `bind`, and adds the service to `globals` and to `events`. The functions
 * that it adds to `fields` set the values that differ from script to script. */
export function writeLuaStubs(service: DeclaredService): string {
  const { name, side, declaration } = service;
  const { calls = {}, internal = {}, handWritten = [], events = {} } = declaration;
  const block = (lines: string[]): string[] => (lines.length === 0 ? [] : ["do", ...lines, "end"]);
  const lines = [
    ...Object.entries(calls).flatMap(([key, call]) => block(writeCall(service, key, call))),
    ...Object.entries(events).flatMap(([key, event]) => writeEvent(key, event)),
  ];
  const body = [
    "local host = {}",
    ...handWritten.map((key) => `host.${key} = bind(${quote(name)}, ${quote(key)}, "", "hand-written")`),
    ...Object.entries(internal).flatMap(([key, call]) =>
      block([...writeStub(service, key, call), `host.${key} = stub`]),
    ),
    lines.some((line) => line.includes("own."))
      ? `local own = require("tidewire.services.${name}.lua.${side}")(host, globals)`
      : "",
    ...lines,
  ].join("\n");
  const modules = ["callbacks", "effects", "handles", "late", "tasks", "types"].filter(
    (module) => body.includes(`${module}.`) || body.includes(`${module}[`),
  );
  const requires = modules.map((module) => `local ${module} = require("tidewire.runtime.${module}")\n`);
  return `${requires.join("")}return function(bind, globals, events, fields)\n${body}\nend\n`;
}

/** Whether a room loads a service only at the first of its calls, or at the first event that its Lua handles. */
export function isLoadedLate({ calls = {}, classes = {}, isEager, extends: extended }: Declaration): boolean {
  const hasField = Object.values(calls).some(({ lua, role }) => role && !(splitName(lua).owner in classes));
  return !isEager && !hasField && extended === undefined;
}

/** Stands in for such a service. `module` is what `writeLuaStubs` has written. */
export function writeLateStubs({ declaration }: DeclaredService, module: string): string {
  const { calls = {}, classes = {}, events = {} } = declaration;
  const callLines = Object.values(calls).flatMap(({ lua, isReplaceable }) => {
    const { owner, member } = splitName(lua);
    const forwarder = `forward(${quote(lua.replace(":", "."))})`;
    const value = isReplaceable ? `types.replaceable(${forwarder})` : forwarder;
    return owner in classes ? [] : `types.tableAt(globals, ${quote(owner)}).${member} = ${value}`;
  });
  const eventLines = Object.entries(events).flatMap(([key, event]) =>
    writeEvent(key, event).map((line) =>
      line.includes("own.") ? `events.${key} = forward("events.${key}")` : line,
    ),
  );
  return `local callbacks = require("tidewire.runtime.callbacks")
local types = require("tidewire.runtime.types")
return function(bind, globals, events)
local forward = require("tidewire.runtime.late").service(function() return require("${module}") end, bind)
${[...callLines, ...eventLines].join("\n")}
end
`;
}
