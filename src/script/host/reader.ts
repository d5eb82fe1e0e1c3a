import { decodeUtf8 } from "../../core/js/bytes.js";
import { quoteText } from "../../core/js/quote.js";
import { type ResolvedClass, describeShape, isA, type Shape, type Signature } from "../../api/host/shapes.js";
import { LUA_TYPE_NAMES, type LuaApi, LuaType, MIN_STACK } from "../../vm/wasmoon/lua-api.js";
import { readValue } from "../../vm/values.js";
import { toBigInt, type Vm } from "../../vm/vm.js";
import { TypeMismatch, within } from "./errors.js";
import type { Objects } from "./objects.js";
import { applyPairs } from "./pairs.js";

/** Stack slots for a key, a value, and turning that value into a callback. */
const SLOTS_PER_LEVEL = 6;

/** Takes values from Lua's stack, and throws a `TypeMismatch` for one that is not of its declared type. */
export class Reader {
  /** While this is set, reading makes no callbacks and does not mind destroyed objects. */
  onlyChecks = false;
  private readonly api: LuaApi;

  constructor(
    private readonly vm: Vm,
    private readonly objects: Objects,
    private readonly readCallback: (signature: Signature, index: number) => unknown,
  ) {
    this.api = vm.api;
  }

  /** `index` must be positive: it counts from the bottom of the stack. */
  read(shape: Shape, index: number): unknown {
    if (shape.kind === "object") return this.object(index, shape.of);
    return this.convert(shape, index, this.api.lua_type(this.vm.L, index));
  }

  /** Reads an object of the wanted class, or of any exposed class if none is given. */
  private object(index: number, wanted?: ResolvedClass): object | undefined {
    const userdata = this.objects.at(index);
    if (userdata === undefined || (wanted !== undefined && !isA(userdata.kind, wanted)))
      throw new TypeMismatch(`expected ${wanted?.name ?? "a host object"}, got ${this.describe(index)}`);
    const { object } = userdata.cell;
    if (object === undefined && !this.onlyChecks)
      throw new TypeMismatch(`this ${userdata.kind.name} has been destroyed`);
    return object;
  }

  private convert(shape: Shape, index: number, type: LuaType): unknown {
    const { api, vm } = this;
    switch (shape.kind) {
      case "number":
        if (type === LuaType.Number) return api.lua_tonumberx(vm.L, index, 0);
        break;
      case "integer": {
        const number = type === LuaType.Number ? api.lua_tonumberx(vm.L, index, 0) : NaN;
        if (Number.isSafeInteger(number)) return number;
        if (Number.isInteger(number))
          throw new TypeMismatch("this integer is beyond 2^53, and needs the type bigint");
        break;
      }
      case "string":
        if (type === LuaType.String) return this.text(index);
        break;
      case "boolean":
        if (type === LuaType.Boolean) return vm.booleanAt(index);
        break;
      case "optional":
        return type <= LuaType.Nil ? undefined : this.convert(shape.of, index, type);
      case "object":
        return this.object(index, shape.of);
      case "record":
        if (type === LuaType.Table) return this.record(shape.of, index);
        break;
      default:
        return this.convertRarer(shape, index, type);
    }
    throw this.mismatch(shape, index);
  }

  /** This is a separate method so that the common cases stay small enough to be inlined. */
  private convertRarer(shape: Shape, index: number, type: LuaType): unknown {
    const { api, vm } = this;
    if (shape.kind === "any" || (shape.kind === "table" && type === LuaType.Table))
      return this.untyped(index);
    if (shape.kind === "list" && type === LuaType.Table) return this.list(shape.of, index);
    if (shape.kind === "dictionary" && type === LuaType.Table) return this.dictionary(shape.of, index);
    if (shape.kind === "bytes" && type === LuaType.String) return vm.bytesAt(index).slice();
    if (shape.kind === "callback" && type === LuaType.Function)
      return this.onlyChecks ? undefined : this.readCallback(shape.of, index);
    if (shape.kind === "oneOf" && type === LuaType.String) {
      const text = this.text(index);
      if (shape.of.includes(text)) return text;
      throw new TypeMismatch(`expected ${describeShape(shape)}, got ${quoteText(text)}`);
    }
    if (shape.kind === "bigint" && type === LuaType.Number) {
      const long = api.lua_tointegerx(vm.L, index, vm.outParameter);
      if (vm.outValue() !== 0) return long;
    }
    throw this.mismatch(shape, index);
  }

  private text(index: number): string {
    const { vm } = this;
    const from = this.api.lua_tolstring(vm.L, index, vm.outParameter);
    return decodeUtf8(vm.memory(), from, from + vm.outValue()) ?? vm.textAt(index);
  }

  private untyped(index: number): unknown {
    try {
      return readValue(this.vm, index, {
        readUserdata: (at) => this.object(at),
        openTable: (at) => applyPairs(this.vm, at),
      });
    } catch (thrown) {
      throw thrown instanceof TypeError ? new TypeMismatch(thrown.message) : thrown;
    }
  }

  /** Reserves the stack slots that reading a table needs, and returns the first free slot. */
  private descend(): number {
    const slot = this.api.lua_gettop(this.vm.L) + 1;
    if (slot + SLOTS_PER_LEVEL > MIN_STACK) this.api.luaL_checkstack(this.vm.L, SLOTS_PER_LEVEL, 0);
    return slot;
  }

  private record(fields: { name: string; shape: Shape }[], table: number): object {
    const { api, vm } = this;
    const slot = this.descend();
    const record: Record<string, unknown> = {};
    for (const { name, shape } of fields) {
      try {
        record[name] = this.convert(shape, slot, api.lua_getfield(vm.L, table, vm.cString(name)));
      } catch (thrown) {
        throw within(`.${name}`, thrown);
      }
      api.lua_settop(vm.L, slot - 1);
    }
    return record;
  }

  private list(item: Shape, table: number): unknown[] {
    const { api } = this;
    const { L } = this.vm;
    const slot = this.descend();
    const length = Number(api.luaL_len(L, table));
    const items: unknown[] = [];
    // Lua's length may stop at any hole in a list, and the items after that hole would be lost.
    let entries = 0;
    for (api.lua_pushnil(L); api.lua_next(L, table) !== 0; api.lua_settop(L, slot)) {
      if (++entries > length) throw new TypeMismatch("expected a list, got a table with other keys");
    }
    for (let key = 1; key <= length; key++) {
      try {
        items.push(this.convert(item, slot, api.lua_geti(L, table, toBigInt(key))));
      } catch (thrown) {
        throw within(`[${key}]`, thrown);
      }
      api.lua_settop(L, slot - 1);
    }
    return items;
  }

  private dictionary(item: Shape, table: number): object {
    const { api } = this;
    const { L } = this.vm;
    const slot = this.descend();
    const entries: [string, unknown][] = [];
    applyPairs(this.vm, table);
    for (api.lua_pushnil(L); api.lua_next(L, table) !== 0; api.lua_settop(L, slot)) {
      if (api.lua_type(L, slot) !== LuaType.String)
        throw new TypeMismatch(`expected strings as keys, got ${this.describe(slot)}`);
      const key = this.text(slot);
      try {
        entries.push([key, this.read(item, slot + 1)]);
      } catch (thrown) {
        throw within(`[${quoteText(key)}]`, thrown);
      }
    }
    return Object.fromEntries(entries);
  }

  private mismatch(shape: Shape, index: number): TypeMismatch {
    const wanted = shape.kind === "callback" ? "function" : describeShape(shape);
    return new TypeMismatch(`expected ${wanted}, got ${this.describe(index)}`);
  }

  private describe(index: number): string {
    const type = Math.max(this.api.lua_type(this.vm.L, index), LuaType.Nil);
    if (type !== LuaType.Userdata) return LUA_TYPE_NAMES[type];
    return this.objects.at(index)?.kind.name ?? "a userdata that has been collected";
  }
}
