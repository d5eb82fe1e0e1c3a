import { evaluateLua } from "../../vm/evaluate.js";
import { Halt } from "../../vm/halt.js";
import { luaSource } from "../../vm/source.js";
import { type Place, refuse, where } from "../place.js";
import { traceWrites } from "./trace-writes.js";

const TABLE_NAMES = ["MessageEnum", "MessageName", "MessageError"] as const;
type TableName = (typeof TABLE_NAMES)[number];

export interface LuaValue {
  /** Lua's name for the type, but `integer` for any whole number. */
  type: string;
  text: string;
}

export interface Entry {
  key: LuaValue;
  value: LuaValue;
  place: Place;
}

export interface Table {
  path: string;
  /** In order of line. */
  entries: Entry[];
}

export type Tables = Partial<Record<TableName, Table>>;

/**
 * Takes the tables' names, then each module's name, path and source. Gives a row for each write to
 * a table: its name, the place, the key's type and text, the value's type and text. After an error, gives
 * "!" and its text.
 */
const READER = String.raw`
local inputs, modules, writes, keys, count = { ... }, {}, {}, {}, 0
for i = 2, #inputs, 3 do modules[inputs[i]] = { path = inputs[i + 1], source = inputs[i + 2] } end

local function write(place, t, key, value)
  if key == nil then error(place .. ": this key is nil; check its spelling", 0) end
  writes[t] = writes[t] or {}
  writes[t][key] = writes[t][key] or {}
  table.insert(writes[t][key], place)
  t[key] = value
end
function __watch(place, t)
  if type(t) ~= "table" then return t end
  return setmetatable({}, { __newindex = function(_, key, value) write(place, t, key, value) end })
end
function __key(place, key)
  local box = {}
  count = count + 1
  keys[box] = { place = place, key = key, order = count }
  return box
end
function __table(t)
  local entries = {}
  for box, value in pairs(t) do
    if keys[box] then entries[#entries + 1], keys[box].value, t[box] = keys[box], value, nil end
  end
  table.sort(entries, function(a, b) return a.order < b.order end)
  for _, entry in ipairs(entries) do write(entry.place, t, entry.key, entry.value) end
  return t
end

function require(name)
  local module = modules[name:gsub("/", ".")] or modules[name:match("Message%a+$")]
  if not module then error("cannot find the module " .. name .. "; put it under shared/", 2) end
  if not module.started then
    local chunk, problem = load(module.source, "@" .. module.path, "t")
    module.started = true
    module.result = (chunk or error(problem, 0))(name)
  end
  return module.result or _G[name:match("[^./]*$")] or true
end

local function describe(value)
  local integer = math.type(value) and math.tointeger(value)
  return (integer and "integer" or type(value)) .. "\t" .. tostring(integer or value):gsub("%c", " ")
end

local rows = {}
local ok, problem = pcall(function()
  for name in inputs[1]:gmatch("%a+") do
    local result = require(name)
    local t = _G[name] or result
    if type(t) ~= "table" then error(modules[name].path .. ":1: no table is made; write " .. name .. " = { ... }", 0) end
    _G[name] = t
  end
  for name in inputs[1]:gmatch("%a+") do
    for key, value in pairs(_G[name]) do
      for _, place in ipairs((writes[_G[name]] or {})[key] or { modules[name].path .. ":1" }) do
        rows[#rows + 1] = table.concat({ name, place, describe(key), describe(value) }, "\t")
      end
    end
  end
end)
return ok and table.concat(rows, "\n") or "!" .. tostring(problem)
`;

interface Module {
  name: string;
  path: string;
  bytes: Uint8Array;
}

/** Runs the id tables under shared/. They may require each other and any module there. */
export function readTables(game: ReadonlyMap<string, Uint8Array>): Tables {
  const modules = [...game].flatMap(([path, bytes]): Module[] => {
    if (!path.startsWith("shared/") || !/\.lua$/i.test(path)) return [];
    return [{ name: path.slice("shared/".length, -".lua".length).replaceAll("/", "."), path, bytes }];
  });
  const tables: Tables = {};
  for (const name of TABLE_NAMES) {
    const module = modules.find((candidate) => candidate.name === name);
    if (module && (name !== "MessageName" || tables.MessageEnum))
      tables[name] = { path: module.path, entries: [] };
  }
  const first = Object.values(tables).at(0);
  if (!first) return tables;

  const inputs = modules.flatMap(({ name, path, bytes }) => {
    const source = Object.hasOwn(tables, name) ? traced(path, luaSource(bytes)) : luaSource(bytes);
    return [Buffer.from(name), Buffer.from(path), source];
  });
  const output = runReader([Buffer.from(Object.keys(tables).join(" ")), ...inputs]);
  if (output.startsWith("!")) {
    const [, path = first.path, line = 1, text = output.slice(1)] =
      /^!(shared\/.*?):(\d+): (.*)/s.exec(output) ?? [];
    refuse({ path, line: Number(line) }, text);
  }
  for (const row of output ? output.split("\n") : []) {
    const [name, place, keyType, key, valueType, value] = row.split("\t");
    const [path, line] = place.split(":");
    tables[name as TableName]?.entries.push({
      key: { type: keyType, text: key },
      value: { type: valueType, text: value },
      place: { path, line: Number(line) },
    });
  }
  for (const [name, { entries }] of Object.entries(tables)) {
    // Lua's own order of keys changes from run to run.
    entries.sort((a, b) => a.place.line - b.place.line || (a.key.text < b.key.text ? -1 : 1));
    refuseRepeatedKeys(name, entries);
  }
  return tables;
}

function runReader(inputs: Uint8Array[]): string {
  try {
    return evaluateLua(READER, inputs);
  } catch (error) {
    if (error instanceof Halt) return `!${error.message}`;
    throw error;
  }
}

// Latin-1 carries every byte through unchanged, whatever the file's encoding.
function traced(path: string, source: Uint8Array): Uint8Array {
  return Buffer.from(traceWrites(path, Buffer.from(source).toString("latin1")), "latin1");
}

function refuseRepeatedKeys(table: string, entries: Entry[]): void {
  const seen = new Map<string, Place>();
  for (const { key, place } of entries) {
    const entry = key.type === "string" ? `${table}.${key.text}` : `${table}[${key.text}]`;
    const first = seen.get(entry);
    if (first)
      refuse(place, `${entry} is a duplicate: it is also set at ${where(first)}; change or remove one`);
    seen.set(entry, place);
  }
}
