import { posix } from "node:path";
import { unescape } from "node:querystring";
import { InputError } from "../../../core/js/input-error.js";
import { didYouMean } from "../../../core/nearest.js";

export type Files = ReadonlyMap<string, Uint8Array>;

const GLB_JSON_START = 20;
const LFS_POINTER = "version https://git-lfs";

export function resolveUri(folder: string, uri: string): string {
  // Some exporters leave a `%` unescaped, so only valid escapes are decoded. On Windows, some write backslashes.
  return posix.join(
    folder,
    uri.replace(/(%[\da-f]{2})+/gi, (escapes) => unescape(escapes)).replaceAll("\\", "/"),
  );
}

export function expectUtf8(path: string, bytes: Uint8Array): void {
  if (bytes.subarray(0, 100).includes(0))
    throw new InputError(`${path} is not text in UTF-8. If it is in UTF-16, save it as UTF-8.`);
}

interface GltfBuffer {
  uri?: string;
  extensions?: Record<string, { fallback?: boolean } | undefined>;
}

/** A fallback buffer repeats meshopt's data for readers that cannot decode it, and need not be there. */
function isFallback({ extensions = {} }: GltfBuffer): boolean {
  return (extensions.KHR_meshopt_compression ?? extensions.EXT_meshopt_compression)?.fallback === true;
}

function bufferPaths(path: string, bytes: Uint8Array): string[] {
  try {
    const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const isBinary = file.toString("latin1", 0, 4) === "glTF";
    if (isBinary && file.readUInt32LE(8) !== file.length) {
      throw new Error(
        `it has ${file.length} bytes, and its header says ${file.readUInt32LE(8)}. It was cut short, or its line ends were converted as if it were text`,
      );
    }
    if (!isBinary) expectUtf8(path, bytes);
    const json = isBinary ? file.subarray(GLB_JSON_START, GLB_JSON_START + file.readUInt32LE(12)) : file;
    const { buffers = [] } = JSON.parse(new TextDecoder().decode(json)) as { buffers?: GltfBuffer[] };
    return buffers.flatMap((buffer) =>
      buffer.uri === undefined || buffer.uri.startsWith("data:") || isFallback(buffer)
        ? []
        : resolveUri(posix.dirname(path), buffer.uri),
    );
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${path} cannot be read as glTF: ${(error as Error).message}`);
  }
}

export function isObj(path: string): boolean {
  return /\.obj$/i.test(path);
}

/** The files that hold a level's geometry. */
export function levelSources(path: string, files: Files): Files {
  const read = (name: string, namedBy: string): Uint8Array => {
    // macOS may store an accent apart from its letter.
    const bytes =
      files.get(name) ?? [...files].find(([other]) => other.normalize() === name.normalize())?.[1];
    if (bytes === undefined) {
      throw new InputError(
        `${namedBy} names ${name}, which is not in the game's assets/ or server/${didYouMean(name, [...files.keys()])}`,
      );
    }
    if (Buffer.from(bytes.subarray(0, LFS_POINTER.length)).toString() === LFS_POINTER)
      throw new InputError(`${name} is only Git LFS's pointer to the file. Run \`git lfs pull\`.`);
    return bytes;
  };
  const level = read(path, '"world.level"');
  const buffers = isObj(path) ? [] : bufferPaths(path, level);
  return new Map([[path, level], ...buffers.map((name) => [name, read(name, path)] as const)]);
}
