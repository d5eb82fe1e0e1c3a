import { posix } from "node:path";
import { type Document, type GLTF, Logger, PlatformIO } from "@gltf-transform/core";
import {
  ALL_EXTENSIONS,
  EXTMeshGPUInstancing,
  EXTMeshoptCompression,
  KHRAccessorFloat16,
  KHRAccessorFloat64,
  KHRDracoMeshCompression,
} from "@gltf-transform/extensions";
import { MeshoptDecoder } from "meshoptimizer/decoder";
import { InputError } from "../../../core/js/input-error.js";
import { type Files, resolveUri } from "./sources.js";

const DRACO = KHRDracoMeshCompression.EXTENSION_NAME;
/** The library knows meshopt by its older name only. The newer extension has the same fields, and the decoder reads both. */
const [MESHOPT, OLD_MESHOPT] = ["KHR_meshopt_compression", EXTMeshoptCompression.EXTENSION_NAME];
/** The extensions that the library needs in order to read geometry. */
const GEOMETRY_EXTENSIONS = [
  EXTMeshGPUInstancing,
  EXTMeshoptCompression,
  KHRAccessorFloat16,
  KHRAccessorFloat64,
];
const KNOWN_EXTENSIONS = new Set([MESHOPT, ...ALL_EXTENSIONS.map(({ EXTENSION_NAME }) => EXTENSION_NAME)]);
/** The parts of a file that have no bearing on its geometry at rest. */
const APPEARANCE = ["materials", "textures", "images", "samplers", "cameras", "animations"] as const;
/** By glTF's naming convention, the second word of an extension's name says what it applies to. */
const APPEARANCE_EXTENSION =
  /^[^_]+_(materials?|textures?|images?|lights?|techniques?|animations?|audio)(_|$)/;

/** Reads from a game's snapshot, never from the disk or the network. */
class SnapshotIO extends PlatformIO {
  constructor(private readonly files: Files) {
    super();
  }

  protected readURI(uri: string, type: "view"): Promise<Uint8Array<ArrayBuffer>>;
  protected readURI(uri: string, type: "text"): Promise<string>;
  protected readURI(uri: string, type: "view" | "text"): Promise<Uint8Array<ArrayBuffer> | string> {
    // Only images and meshopt's fallback buffers can be missing, and a navmesh needs neither.
    const bytes = new Uint8Array(this.files.get(uri) ?? []);
    return Promise.resolve(type === "view" ? bytes : new TextDecoder().decode(bytes));
  }

  protected resolve(folder: string, uri: string): string {
    return resolveUri(folder, uri);
  }

  protected dirname(path: string): string {
    return posix.dirname(path);
  }
}

function mentions(part: unknown, extension: string): boolean {
  return JSON.stringify(part ?? null).includes(`"${extension}":`);
}

/** Throws if the geometry cannot be read without an extension that we lack. */
function checkRequiredExtensions(path: string, json: GLTF.IGLTF): void {
  for (const name of json.extensionsRequired ?? []) {
    if (name === DRACO)
      throw new InputError(
        `${path} is compressed with Draco. In Blender's glTF export, untick Data > Compression.`,
      );
    if (KNOWN_EXTENSIONS.has(name) || APPEARANCE_EXTENSION.test(name)) continue;
    const geometry = [json.nodes, json.meshes, json.accessors, json.bufferViews, json.buffers];
    if (APPEARANCE.some((part) => mentions(json[part], name)) && !mentions(geometry, name)) continue;
    throw new InputError(
      `${path} requires the extension ${name}, which may change its geometry. Export it without that.`,
    );
  }
}

/** Leaves in a file's JSON only what the library must read for its geometry. */
function keepGeometry(json: GLTF.IGLTF): void {
  for (const part of APPEARANCE) delete json[part];
  for (const node of json.nodes ?? []) delete node.camera;
  for (const primitive of json.meshes?.flatMap(({ primitives }) => primitives) ?? [])
    delete primitive.material;
  for (const { extensions } of [...(json.buffers ?? []), ...(json.bufferViews ?? [])])
    if (extensions?.[MESHOPT] !== undefined) extensions[OLD_MESHOPT] = extensions[MESHOPT];
  json.extensionsUsed = json.extensionsUsed?.map((name) => (name === MESHOPT ? OLD_MESHOPT : name));
  delete json.extensionsRequired;
}

/** A `.glb` or `.gltf` file's geometry. The document lists its nodes in the order of the JSON's. */
export async function openGltf(
  path: string,
  files: Files,
): Promise<{ document: Document; json: GLTF.IGLTF }> {
  await MeshoptDecoder.ready;
  const io = new SnapshotIO(files)
    .setLogger(new Logger(Logger.Verbosity.SILENT))
    .registerExtensions(GEOMETRY_EXTENSIONS)
    .registerDependencies({ "meshopt.decoder": MeshoptDecoder });
  const file = await io.readAsJSON(path);
  checkRequiredExtensions(path, file.json);
  keepGeometry(file.json);
  return { document: await io.readJSON(file), json: file.json };
}
