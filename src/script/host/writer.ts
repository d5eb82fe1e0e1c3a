import { quoteText } from "../../core/js/quote.js";
import { describeShape, type Shape } from "../../api/host/shapes.js";
import type { LuaApi } from "../../vm/wasmoon/lua-api.js";
import { pushValue } from "../../vm/values.js";
import { toBigInt, type Vm } from "../../vm/vm.js";
import { TypeMismatch, within } from "./errors.js";
import { describeObject, type Objects } from "./objects.js";

/** Stack slots for a table, a key, and creating a userdata. */
const SLOTS_PER_LEVEL = 6;

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function describe(value: unknown): string {
  if (typeof value === "string") return quoteText(value);
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `${value}n`;
  return isObject(value) ? describeObject(value) : String(value);
}

/** Pushes the host's values, with no more of each than its type declares, or throws a `TypeMismatch`. */
export class Writer {
  private readonly api: LuaApi;

  constructor(
    private readonly vm: Vm,
    private readonly objects: Objects,
    private readonly pushCallback: (callback: Function) => void,
  ) {
    this.api = vm.api;
  }

  push(shape: Shape, value: unknown): void {
    const { api, vm } = this;
    switch (shape.kind) {
      case "number":
        if (typeof value === "number") return api.lua_pushnumber(vm.L, value);
        break;
      case "integer":
        if (Number.isSafeInteger(value)) return vm.pushInteger(value as number);
        break;
      case "string":
        if (typeof value === "string") return vm.pushText(value);
        break;
      case "boolean":
        if (typeof value === "boolean") return api.lua_pushboolean(vm.L, value ? 1 : 0);
        break;
      case "optional":
        return value === undefined || value === null ? api.lua_pushnil(vm.L) : this.push(shape.of, value);
      case "object":
        if (isObject(value)) return this.objects.push(value, shape.of);
        break;
      default:
        if (this.pushRarer(shape, value)) return;
    }
    throw new TypeMismatch(`expected ${describeShape(shape)}, got ${describe(value)}`);
  }

  pushUntyped(value: unknown): void {
    try {
      pushValue(this.vm, value, (object) => this.objects.push(object));
    } catch (thrown) {
      throw thrown instanceof TypeError ? new TypeMismatch(thrown.message) : thrown;
    }
  }

  /** Returns whether the value fits. */
  private pushRarer(shape: Shape, value: unknown): boolean {
    const { api, vm } = this;
    if (shape.kind === "record" && isObject(value)) {
      this.openTable(0, shape.of.length);
      for (const field of shape.of) {
        this.pushWithin(field.name, field.shape, value[field.name]);
        api.lua_setfield(vm.L, -2, vm.cString(field.name));
      }
    } else if (shape.kind === "list" && Array.isArray(value)) {
      this.openTable(value.length, 0);
      for (let key = 1; key <= value.length; key++) {
        this.pushWithin(key, shape.of, value[key - 1]);
        api.lua_rawseti(vm.L, -2, toBigInt(key));
      }
    } else if (shape.kind === "dictionary" && isObject(value) && !(Symbol.iterator in value)) {
      this.openTable(0, 0);
      for (const [key, item] of Object.entries(value)) {
        vm.pushText(key);
        this.pushWithin(key, shape.of, item);
        api.lua_rawset(vm.L, -3);
      }
    } else if (shape.kind === "any" || (shape.kind === "table" && isObject(value))) this.pushUntyped(value);
    else if (shape.kind === "bytes" && value instanceof Uint8Array) vm.pushBytes(value);
    else if (shape.kind === "oneOf" && shape.of.includes(value as string)) vm.pushText(value as string);
    else if (shape.kind === "bigint" && typeof value === "bigint" && BigInt.asIntN(64, value) === value)
      api.lua_pushinteger(vm.L, value);
    else if (shape.kind === "callback" && typeof value === "function") this.pushCallback(value);
    else return false;
    return true;
  }

  private openTable(items: number, fields: number): void {
    this.api.luaL_checkstack(this.vm.L, SLOTS_PER_LEVEL, 0);
    this.api.lua_createtable(this.vm.L, items, fields);
  }

  private pushWithin(key: string | number, shape: Shape, value: unknown): void {
    try {
      this.push(shape, value);
    } catch (thrown) {
      throw within(typeof key === "number" ? `[${key}]` : `.${key}`, thrown);
    }
  }
}
