// Compiles tables in a process of its own. Reading a large workbook takes seconds and much memory, and rooms must
// play on meanwhile.

import { buffer } from "node:stream/consumers";
import { deserialize, serialize } from "node:v8";
import { Protocol } from "../../core/codec/protocol.js";
import type { Schema } from "../../core/codec/schema.js";
import { InputError } from "../../core/js/input-error.js";
import { compileTable, type TableSource } from "./compile.js";

export interface CompilerInput {
  schema: Schema;
  sources: TableSource[];
}

/** For each source, its compiled bytes or the text of its mistakes. */
export type CompilerOutput = (Uint8Array | string)[];

const { schema, sources } = deserialize(await buffer(process.stdin)) as CompilerInput;
const protocol = new Protocol(schema);
const output: CompilerOutput = [];
for (const source of sources) {
  try {
    output.push(await compileTable(source, protocol));
  } catch (error) {
    output.push(
      error instanceof InputError ? error.message : `${source.file} cannot be read: ${String(error)}`,
    );
  }
}
process.stdout.write(serialize(output));
