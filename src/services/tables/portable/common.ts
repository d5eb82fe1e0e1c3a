import type { Implementation } from "../../../api/implementation.js";
import type { Snapshot } from "../../../core/client/snapshot.js";
import { type Codec, NO_LIMITS } from "../../../core/codec/codec.js";
import type { MessageType } from "../../../core/codec/protocol.js";
import type { common } from "../declaration.js";
import { type CompiledTable, openTable, tableNameOf } from "./compiled-table.js";

interface OpenTable<Bytes> {
  table: CompiledTable<Bytes>;
  type: MessageType;
}

export function tables<Value, Bytes>(script: {
  readonly snapshot: Snapshot<Bytes>;
  readonly environment: { readonly codec: Codec<Value, Bytes> };
}): Implementation<typeof common> {
  const { codec } = script.environment;
  let current = new Map<string, OpenTable<Bytes>>();
  return {
    open() {
      const { files, protocol } = script.snapshot;
      const earlier = current;
      current = new Map();
      const list = [];
      for (const [path, bytes] of files) {
        const name = tableNameOf(path);
        if (name === undefined) continue;
        const known = earlier.get(name);
        const table = known?.table.bytes === bytes ? known.table : openTable(bytes, codec.tools);
        const type = protocol.messageNamed(table.type)!;
        current.set(name, { table, type });
        const isChanged = known?.table !== table || known.type !== type;
        list.push({ name, keyField: table.keyField, count: table.count, isChanged });
      }
      return list;
    },
    positionOf: (name, key) => current.get(name)?.table.positionOf(key),
    row(name, position) {
      const { table, type } = current.get(name)!;
      return codec.decode(type, table.rowAt(position), NO_LIMITS, true);
    },
  };
}
