import { type Adapter, type Codec, createCodec, NO_LIMITS } from "../../../core/codec/codec.js";
import type { MessageLimits } from "../../../core/codec/fault.js";
import { InputError } from "../../../core/js/input-error.js";
import { objectAdapter } from "../../../core/js/object-adapter.js";
import type { Script } from "../../../script/script.js";
import { LuaType } from "../../../vm/wasmoon/lua-api.js";
import type { Vm } from "../../../vm/vm.js";
import type { Collection } from "../collection.js";
import { LIMITS } from "../document.js";
import type { Encoded, Format } from "./format.js";
import { type Attachments, type Leniency, UNKNOWN_FIELDS, withAttachments } from "./unknown-fields.js";

function luaAttachments(vm: Vm, { sink }: Adapter<number, Uint8Array>): Attachments<number> {
  const { api } = vm;
  let weakTable: number | undefined;
  return {
    get(message) {
      if (weakTable === undefined) return undefined;
      api.lua_settop(vm.L, message);
      vm.pushRetained(weakTable);
      api.lua_pushvalue(vm.L, message);
      if (api.lua_rawget(vm.L, -2) === LuaType.Nil) return undefined;
      api.lua_copy(vm.L, -1, message + 1);
      return message + 1;
    },
    set(message, text) {
      const { L } = vm;
      if (weakTable === undefined) {
        api.lua_createtable(L, 0, 0);
        api.lua_createtable(L, 0, 1);
        vm.pushText("k");
        api.lua_setfield(L, -2, vm.cString("__mode"));
        api.lua_setmetatable(L, -2);
        weakTable = vm.retain();
      }
      vm.pushRetained(weakTable);
      api.lua_pushvalue(L, message);
      api.lua_pushvalue(L, text);
      api.lua_rawset(L, -3);
      api.lua_settop(L, text);
      // The sink counts the values on the stack, so it has to use this one up itself.
      sink.setField(message, UNKNOWN_FIELDS, text);
      sink.clearField(message, UNKNOWN_FIELDS);
    },
  };
}

/** TypeScript rooms can share objects, so they share this too. */
const objectLeniency: Leniency = { hasAttachments: false, ignoredKeys: undefined };
const objectAttachments = new WeakMap<object, unknown>() as Attachments<unknown>;

/** Turns one room's tables or objects into documents, and back. Each method throws an `InputError` for a wrong value. */
export class DocumentCodec<Value> {
  private readonly limits: MessageLimits;

  private constructor(
    private readonly codec: Codec<Value, Uint8Array>,
    private readonly leniency: Leniency,
    depth: number,
  ) {
    this.limits = { ...NO_LIMITS, bytes: LIMITS.documentBytes, depth };
  }

  static forLua(script: Script, depth: number): DocumentCodec<number> {
    const leniency: Leniency = { hasAttachments: false, ignoredKeys: undefined };
    const codec = script.createStrictCodec((adapter) =>
      withAttachments(adapter, luaAttachments(script.vm, adapter), leniency),
    );
    return new DocumentCodec(codec, leniency, depth);
  }

  static forTypeScript(depth: number): DocumentCodec<unknown> {
    const adapter = withAttachments(objectAdapter, objectAttachments, objectLeniency);
    return new DocumentCodec(
      createCodec(adapter, "error", () => undefined),
      objectLeniency,
      depth,
    );
  }

  encode(format: Format, value: Value | undefined, label: string): Uint8Array {
    const type = this.leniency.hasAttachments ? format.lenientType : format.strictType;
    const bytes = this.codec.encode(type, value, this.limits);
    if (bytes === undefined)
      throw new InputError(`${label}: ${this.codec.encodeFault().describe(type.name)}`);
    return bytes;
  }

  /** A document that has yet to be migrated is read in the shape that it was written in. */
  decode(collection: Collection, { bytes, migration, catalogEntry }: Encoded): Value {
    const { lenientType } = collection.formatAt(migration, catalogEntry)!;
    // A migration may be there because a default has changed, so the old defaults become the document's own.
    const value = this.codec.decode(lenientType, bytes, NO_LIMITS, migration < collection.migration);
    if (value === undefined) throw new InputError(this.codec.decodeFault().describe(lenientType.name));
    return value;
  }

  /**
   * Checks what a migration has made, and reads it back, so that the result is the same whether or not the
   * document was saved in between. Former fields that the migration has left are dropped.
   */
  afterMigration(collection: Collection, migration: number, catalogEntry: string, value: Value): Value {
    const format = collection.formatAt(migration, catalogEntry);
    if (format === undefined) return value;
    let bytes: Uint8Array;
    try {
      this.leniency.ignoredKeys = collection.namesBefore(migration, catalogEntry);
      bytes = this.encode(format, value, `migration ${migration} of ${collection.name}`);
    } finally {
      this.leniency.ignoredKeys = undefined;
    }
    return this.decode(collection, { bytes, migration, catalogEntry });
  }
}
