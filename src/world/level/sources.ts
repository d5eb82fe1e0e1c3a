import { posix } from "node:path";
import { unescape } from "node:querystring";
import { InputError } from "../../core/js/input-error.js";
import { didYouMean } from "../../core/nearest.js";

export type Files = ReadonlyMap<string, Uint8Array>;

const GLB_JSON_START = 20;

export function resolveUri(folder: string, uri: string): string {
  return posix.join(folder, unescape(uri));
}

function bufferPaths(path: string, bytes: Uint8Array): string[] {
  try {
    const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const isBinary = file.toString("latin1", 0, 4) === "glTF";
    const json = isBinary ? file.subarray(GLB_JSON_START, GLB_JSON_START + file.readUInt32LE(12)) : file;
    const { buffers = [] } = JSON.parse(new TextDecoder().decode(json)) as { buffers?: { uri?: string }[] };
    return buffers.flatMap(({ uri }) =>
      uri === undefined || uri.startsWith("data:") ? [] : resolveUri(posix.dirname(path), uri),
    );
  } catch (error) {
    throw new InputError(`${path} cannot be read as glTF: ${(error as Error).message}`);
  }
}

export function isObj(path: string): boolean {
  return /\.obj$/i.test(path);
}

/** The files that hold a level's geometry. */
export function levelSources(path: string, files: Files): Files {
  const read = (name: string, namedBy: string): Uint8Array => {
    const bytes = files.get(name);
    if (bytes !== undefined) return bytes;
    throw new InputError(
      `${namedBy} names ${name}, which is not in the game's assets/ or server/${didYouMean(name, [...files.keys()])}`,
    );
  };
  const level = read(path, '"world.level"');
  const buffers = isObj(path) ? [] : bufferPaths(path, level);
  return new Map([[path, level], ...buffers.map((name) => [name, read(name, path)] as const)]);
}
