// Reads a table from a .json file, or from a .lua file that returns plain data.

import type { MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { evaluateLua } from "../../vm/evaluate.js";
import { Halt } from "../../vm/halt.js";
import { luaSource } from "../../vm/source.js";
import { LuaError } from "../../vm/vm.js";
import { parseJson } from "./json.js";
import { findField } from "./values.js";
import type { Written, WrittenRow, WrittenTable } from "./written.js";

export interface DataFile {
  file: string;
  /** The member of the file's object that has the rows. */
  sheet?: string | undefined;
  type: MessageType;
}

/** Rows may be the file's value itself, or one member of it, as in `{ "items": [...] }`. */
function findRows(value: Written, { file, sheet, type }: DataFile): Written[] | Map<string, Written> {
  let rows: Written | undefined = value;
  if (sheet !== undefined) rows = value instanceof Map ? value.get(sheet) : undefined;
  else if (value instanceof Map) {
    const lists = [...value.values()].filter((member) => Array.isArray(member) && member[0] instanceof Map);
    if (lists.length > 1) throw new InputError(`${file} has several lists of rows. Name one with "sheet".`);
    rows = lists.at(0) ?? value;
    if (lists.length === 1 && [...value.keys()].every((name) => findField(type, name))) rows = undefined;
  }
  if (Array.isArray(rows) || rows instanceof Map) return rows;
  throw new InputError(`${file}: expected a list of rows${sheet === undefined ? "" : ` under "${sheet}"`}.`);
}

function rowsOf(value: Written, source: DataFile, lineOf?: (row: Written) => number): WrittenRow[] {
  const rows = findRows(value, source);
  return [...rows.entries()].map(([key, row]) => {
    const name = `row ${typeof key === "string" ? JSON.stringify(key) : key + 1}`;
    return {
      place: () => (lineOf === undefined || !(row instanceof Map) ? name : `line ${lineOf(row)}, ${name}`),
      read: () => row,
      key: typeof key === "string" ? key : undefined,
      // Lua cannot tell `{ [1] = a, [2] = b }` from a list.
      defaultKey: lineOf === undefined && typeof key === "number" ? String(key + 1) : undefined,
    };
  });
}

export function readJson(text: string, source: DataFile): WrittenTable {
  const { value, lineOf } = parseJson(text, (line, problem) => {
    throw new InputError(`${source.file}:${line}: ${problem}`);
  });
  return { rows: rowsOf(value, source, lineOf), mark: "." };
}

const LUA_LIMITS = { runSeconds: 20, memoryBytes: 1024 * 1024 * 1024 };

/** Takes a file's path and code, and returns its value as JSON. A table has no order, so keys are sorted. */
const TO_JSON = String.raw`
local file, code = ...
local env = setmetatable({}, { __index = { math = math, string = string, table = table, utf8 = utf8,
  ipairs = ipairs, pairs = pairs, next = next, select = select, tonumber = tonumber, tostring = tostring, type = type } })
local chunk, problem = load(code, "@" .. file, "t", env)
if not chunk then error(problem, 0) end
local out, path = {}, {}
local function refuse(depth, problem)
  error(("%s, %s: %s"):format(file, depth > 0 and "row " .. table.concat(path, ".", 1, math.min(depth, 8)) or "its result", problem), 0)
end
local function escape(character) return ("\\u%04x"):format(character:byte()) end
local function isBefore(a, b)
  if type(a) == type(b) then return a < b end
  return type(a) == "number"
end
local function write(value, depth)
  local kind = math.type(value) or type(value)
  if kind == "string" and utf8.len(value) then out[#out + 1] = '"' .. value:gsub('[%c"\\]', escape) .. '"'
  elseif kind == "string" then refuse(depth, "this text is not UTF-8. Save the file in that encoding")
  elseif kind == "integer" or kind == "boolean" then out[#out + 1] = tostring(value)
  elseif kind == "float" and value - value == 0 then
    local text = ("%.15g"):format(value)
    out[#out + 1] = tonumber(text) == value and text or ("%.17g"):format(value)
  elseif kind ~= "table" then refuse(depth, "expected plain data, got " .. (kind == "float" and tostring(value) or kind))
  elseif depth > 100 then refuse(depth, "this table contains itself")
  else
    local keys = {}
    for key in pairs(value) do
      if type(key) ~= "string" and math.type(key) ~= "integer" then refuse(depth, "a key must be an integer or a string") end
      keys[#keys + 1] = key
    end
    table.sort(keys, isBefore)
    local isList = #keys == 0 or keys[1] == 1 and keys[#keys] == #keys
    out[#out + 1] = isList and "[" or "{"
    for index, key in ipairs(keys) do
      path[depth + 1] = key
      if index > 1 then out[#out + 1] = "," end
      if not isList then
        write(tostring(key), depth)
        out[#out + 1] = ":"
      end
      write(value[key], depth + 1)
    end
    out[#out + 1] = isList and "]" or "}"
  end
end
write(chunk(), 0)
return table.concat(out)`;

export function readLua(code: Uint8Array, source: DataFile): WrittenTable {
  const { file } = source;
  let json: string;
  try {
    json = evaluateLua(TO_JSON, [Buffer.from(file), luaSource(code)], LUA_LIMITS);
  } catch (error) {
    if (!(error instanceof LuaError || error instanceof Halt)) throw error;
    throw new InputError(error.message.startsWith(file) ? error.message : `${file}: ${error.message}`);
  }
  const { value } = parseJson(json, (_, problem) => {
    throw new InputError(`${file}: ${problem}`);
  });
  return { rows: rowsOf(value, source), mark: "." };
}
