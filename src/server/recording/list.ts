import { open, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { ByteReader } from "../../core/js/byte-reader.js";
import { BLOCK_HEAD_BYTES, EXTENSION, FIRST_LINE_START, FORMAT_VERSION, type Header } from "./format.js";
import { readValue } from "./values.js";

export interface ListedFile {
  name: string;
  bytes: number;
  /** In Unix milliseconds. */
  changedAt: number;
}

/** The newest comes first. */
export async function listRecordings(folder: string): Promise<ListedFile[]> {
  const files: ListedFile[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    // Another process may delete a file at any time.
    const stats = name.endsWith(EXTENSION)
      ? await stat(join(folder, name)).catch(() => undefined)
      : undefined;
    if (stats?.isFile() === true) files.push({ name, bytes: stats.size, changedAt: stats.mtimeMs });
  }
  return files.sort((first, second) => second.changedAt - first.changedAt);
}

/** Reads no more of a file than its header. Undefined if that cannot be read; a replay then says why. */
export async function readHeader(path: string, { bytes }: ListedFile): Promise<Header | undefined> {
  const firstLine = `${FIRST_LINE_START}${FORMAT_VERSION}\n`;
  const file = await open(path).catch(() => undefined);
  try {
    const start = (await file!.read(Buffer.alloc(firstLine.length + BLOCK_HEAD_BYTES))).buffer;
    const block = Buffer.alloc(Math.min(start.readUInt32LE(firstLine.length), bytes));
    if (start.toString("latin1", 0, firstLine.length) !== firstLine) return undefined;
    await file!.read(block);
    const reader = new ByteReader();
    reader.open(block);
    const header = readValue(reader) as Header;
    return typeof header.lease.name === "string" ? header : undefined;
  } catch {
    return undefined;
  } finally {
    await file?.close();
  }
}
