import { Document, Logger, NodeIO } from "@gltf-transform/core";
import {
  ALL_EXTENSIONS,
  EXTMeshGPUInstancing,
  EXTMeshoptCompression,
  KHRMeshQuantization,
} from "@gltf-transform/extensions";
import { MeshoptEncoder } from "meshoptimizer/encoder";
import { describe, expect, it } from "vitest";
import { readGltf } from "../level/gltf.js";
import { readObj } from "../level/obj.js";
import { boundsOf, normalOf } from "../level/shape.js";
import { levelSources } from "../level/sources.js";
import { floor } from "./levels.js";

/** Each triangle's area as seen from above, which is negative if it faces down. */
function areas(triangles: number[]): number[] {
  return Array.from(
    { length: triangles.length / 9 },
    (_, n) => normalOf([0, 3, 6].map((at) => triangles.slice(n * 9 + at, n * 9 + at + 3)))[1] / 2,
  );
}

describe("OBJ", () => {
  const read = (text: string) => readObj("a.obj", Buffer.from(text));
  const SQUARE = "v 0 0 0\nv 0 0 2\nv 2 0 2\nv 2 0 0\nf 1 2 3 4\n";

  it.each([
    ["a byte-order mark and CRLF", `\uFEFF${SQUARE.replaceAll("\n", "\r\n")}`],
    ["negative indices", SQUARE.replace("1 2 3 4", "-4 -3 -2 -1") + "v 9 9 9"],
    ["texture and normal indices", SQUARE.replace("1 2 3 4", "1/1 2//1 3/1/1\t4 # a floor")],
    ["continuation lines", SQUARE.replace("2 3 4", "2 \\\r\n3\\\n4")],
    [
      "colours and other statements",
      `mtllib none.mtl\no a\nvn 0 1 0\n${SQUARE.replace("0 0 2", "0 0 2e0 1 1 1")}l 1 2`,
    ],
  ])("may have %s", (_, text) => expect(read(text)).toEqual(read(SQUARE)));

  it("keeps the outline and the side of a concave face", () => {
    const corners = "v 2 0 0\nv 0 0 0\nv 0 0 2\nv 1 0 2\nv 1 0 1\nv 2 0 1\n";
    for (const [face, sign] of [
      ["1 2 3 4 5 6", 1],
      ["6 5 4 3 2 1", -1],
    ] as const) {
      const found = areas(read(`${corners}f ${face}`)).map((area) => area * sign);
      expect(Math.min(...found)).toBeGreaterThan(0);
      expect(found.reduce((a, b) => a + b)).toBe(3);
    }
  });

  it.each([
    ["v 0 0,5 0", "a.obj:1: a vertex needs three numbers"],
    [`${SQUARE}f 1 2 5`, "a.obj:6: this face names a vertex that is not among the file's 4"],
    [`${SQUARE}f 0 1 2`, "a.obj:6: this face names a vertex"],
  ])("names the line of a mistake (%#)", (text, error) => expect(() => read(text)).toThrow(error));
});

describe("glTF", () => {
  const io = new NodeIO()
    .setLogger(new Logger(Logger.Verbosity.SILENT))
    .registerExtensions(ALL_EXTENSIONS)
    .registerDependencies({ "meshopt.encoder": MeshoptEncoder });

  function square() {
    const document = new Document();
    const buffer = document.createBuffer().setURI("my%20level.bin");
    const vectors = (array) => document.createAccessor().setBuffer(buffer).setType("VEC3").setArray(array);
    const primitive = document
      .createPrimitive()
      .setAttribute("POSITION", vectors(new Float32Array(floor(0, 0, 1, 1))));
    const mesh = document.createMesh().addPrimitive(primitive);
    const node = document.createNode().setMesh(mesh);
    const scene = document.createScene().addChild(node);
    const read = async () => readGltf("a.glb", new Map([["a.glb", await io.writeBinary(document)]]));
    return { document, vectors, primitive, mesh, node, scene, read };
  }

  it("applies nested and mirrored transforms to each use of each primitive", async () => {
    const { document, primitive, mesh, node, read } = square();
    mesh.addPrimitive(primitive.clone());
    node.setTranslation([10, 1, 0]).addChild(document.createNode().setMesh(mesh).setScale([-2, 1, 2]));
    document.createNode("in no scene").setMesh(mesh);
    const triangles = await read();
    expect(areas(triangles)).toEqual([0.5, 0.5, 0.5, 0.5, 2, 2, 2, 2]);
    expect(boundsOf(triangles)).toEqual({ min: [8, 1, 0], max: [11, 1, 2] });
  });

  it("reads GPU instances of a strip", async () => {
    const { document, vectors, primitive, node, read } = square();
    primitive
      .setMode(5)
      .setAttribute("POSITION", vectors(new Float32Array([0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 0, 1])));
    const batch = document.createExtension(EXTMeshGPUInstancing).createInstancedMesh();
    node.setExtension(
      "EXT_mesh_gpu_instancing",
      batch.setAttribute("TRANSLATION", vectors(new Float32Array([0, 0, 0, 5, 0, 0]))),
    );
    const triangles = await read();
    expect(areas(triangles)).toEqual([0.5, 0.5, 0.5, 0.5]);
    expect(boundsOf(triangles).max).toEqual([6, 0, 1]);
  });

  it.each(["sparse", "meshopt"])("reads quantised data that is %s", async (kind) => {
    const { document, vectors, primitive } = square();
    await MeshoptEncoder.ready;
    document.createExtension(KHRMeshQuantization).setRequired(true);
    if (kind === "meshopt") document.createExtension(EXTMeshoptCompression).setRequired(true);
    primitive.setAttribute(
      "POSITION",
      vectors(new Int16Array(floor(0, 0, 32_767, 32_767))).setSparse(kind === "sparse"),
    );
    const { json, resources } = await io.writeJSON(document);
    // Afterwards, since the library writes a sparse accessor wrongly if it is normalized.
    json.accessors![json.meshes![0].primitives[0].attributes.POSITION].normalized = true;
    const files = new Map([
      ["a.gltf", Buffer.from(JSON.stringify(json))],
      ["my level.bin", Buffer.from(Object.values(resources)[0])],
    ]);
    expect(await readGltf("a.gltf", files)).toEqual(floor(0, 0, 1, 1));
  });

  it("finds its buffer beside it, and needs no images", async () => {
    const { json, resources } = await io.writeJSON(square().document);
    json.images = [{ uri: "missing.png" }];
    const files = new Map([["assets/a.gltf", Buffer.from(JSON.stringify(json))]]);
    expect(() => levelSources("assets/a.gltf", files)).toThrow(
      "assets/a.gltf names assets/my level.bin, which is not",
    );
    files.set("assets/my level.bin", Buffer.from(Object.values(resources)[0]));
    expect(await readGltf("assets/a.gltf", levelSources("assets/a.gltf", files))).toEqual(floor(0, 0, 1, 1));
  });

  it("finds files whose names are spelled as on Windows or macOS", async () => {
    const { json, resources } = await io.writeJSON(square().document);
    json.buffers![0].uri = "数据\\caf\u00e9 #1 100%.bin";
    const files = new Map([
      ["assets/a #1 %.GLTF", Buffer.from(`\uFEFF${JSON.stringify(json, null, 2).replaceAll("\n", "\r")}`)],
      ["assets/数据/cafe\u0301 #1 100%.bin", Buffer.from(Object.values(resources)[0])],
    ]);
    const [path] = files.keys();
    expect(await readGltf(path, levelSources(path, files))).toEqual(floor(0, 0, 1, 1));
  });

  it("says what has happened to a file that is no level any more", async () => {
    const glb = Buffer.from(await io.writeBinary(square().document));
    for (const [bytes, cause] of [
      [Buffer.concat([glb.subarray(0, -9), Buffer.from("\r"), glb.subarray(-9)]), "line ends were converted"],
      [Buffer.from("\uFEFF{}", "utf16le"), "UTF-16"],
      [Buffer.from("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"],
    ] as const) {
      expect(() => levelSources("a.glb", new Map([["a.glb", bytes]]))).toThrow(cause);
    }
  });

  /** Reads a document as a `.gltf` file, after an edit to its JSON. */
  async function readEdited(document: Document, edit: (json) => void) {
    const { json, resources } = await io.writeJSON(document);
    const edited = edit(json) ?? json;
    const files = new Map([
      ["a.gltf", Buffer.from(JSON.stringify(edited))],
      ["my level.bin", Buffer.from(Object.values(resources)[0])],
    ]);
    return readGltf("a.gltf", levelSources("a.gltf", files));
  }

  it("reads KHR_meshopt_compression, without its fallback buffer", async () => {
    const { document } = square();
    await MeshoptEncoder.ready;
    document.createExtension(EXTMeshoptCompression).setRequired(true);
    const triangles = await readEdited(document, (json) => {
      json.buffers[1].uri = "fallback.bin";
      return JSON.parse(JSON.stringify(json).replaceAll("EXT_meshopt", "KHR_meshopt"));
    });
    expect(triangles).toEqual(floor(0, 0, 1, 1));
  });

  it.each(["MSFT_texture_dds", "ACME_shiny", "KHR_texture_basisu"])(
    "needs no %s for its textures",
    async (name) => {
      const triangles = await readEdited(square().document, (json) => {
        json.extensionsUsed = json.extensionsRequired = [name];
        json.images = [{ uri: "missing.dds" }];
        json.textures = [{ extensions: { [name]: { source: 0 } } }];
        json.materials = [{ pbrMetallicRoughness: { baseColorTexture: { index: 0 } } }];
        json.meshes[0].primitives[0].material = 0;
      });
      expect(triangles).toEqual(floor(0, 0, 1, 1));
    },
  );

  it("names a required extension that may change its geometry", async () => {
    const reading = readEdited(square().document, (json) => {
      json.extensionsUsed = json.extensionsRequired = ["ACME_packed"];
      json.meshes[0].primitives[0].extensions = { ACME_packed: {} };
    });
    await expect(reading).rejects.toThrow("a.gltf requires the extension ACME_packed");
  });

  it("applies a matrix with a zero scale, to children too", async () => {
    const { document, mesh, node } = square();
    node.addChild(document.createNode("child").setMesh(mesh).setTranslation([1, 7, 0]));
    const triangles = await readEdited(document, (json) => {
      json.nodes[0].matrix = [2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 5, 0, 1];
    });
    expect(triangles).toEqual([...floor(0, 0, 2, 3, 5), ...floor(2, 0, 4, 3, 5)]);
  });

  it("leaves out a hidden node and its children", async () => {
    const { document, mesh, scene } = square();
    scene.addChild(document.createNode().setMesh(mesh).addChild(document.createNode().setMesh(mesh)));
    const triangles = await readEdited(document, (json) => {
      json.extensionsUsed = json.extensionsRequired = ["KHR_node_visibility"];
      for (const node of json.nodes)
        node.extensions = { KHR_node_visibility: { visible: node.children === undefined } };
    });
    expect(triangles).toEqual(floor(0, 0, 1, 1));
  });

  it("places a skinned mesh by its joints, and not by its node", async () => {
    const { document, vectors, primitive, node, scene, read } = square();
    const joints = [2, 6].map((y) => document.createNode().setTranslation([0, y, 0]));
    const inverseBind = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, -1, 0, 1];
    const skin = document
      .createSkin()
      .setInverseBindMatrices(vectors(new Float32Array([...inverseBind, ...inverseBind])).setType("MAT4"));
    for (const joint of joints) {
      scene.addChild(joint);
      skin.addJoint(joint);
    }
    const perVertex = (values: number[]) => Array.from({ length: 6 }, () => values).flat();
    primitive.setAttribute("JOINTS_0", vectors(new Uint8Array(perVertex([0, 1, 0, 0]))).setType("VEC4"));
    primitive.setAttribute(
      "WEIGHTS_0",
      vectors(new Float32Array(perVertex([0.75, 0.25, 0, 0]))).setType("VEC4"),
    );
    node.setSkin(skin).setTranslation([100, 100, 100]);
    expect(await read()).toEqual(floor(0, 0, 1, 1, 2));
  });

  it("applies morph targets at their default weights", async () => {
    const { document, vectors, primitive, mesh, read } = square();
    primitive.addTarget(
      document
        .createPrimitiveTarget()
        .setAttribute("POSITION", vectors(new Float32Array(floor(0, 0, 0, 0, 4)))),
    );
    mesh.setWeights([0.5]);
    expect(await read()).toEqual(floor(0, 0, 1, 1, 2));
  });

  it("says what to untick for Draco", async () => {
    const draco = ["KHR_draco_mesh_compression"];
    const json = JSON.stringify({
      asset: { version: "2.0" },
      extensionsUsed: draco,
      extensionsRequired: draco,
    });
    await expect(readGltf("a.gltf", new Map([["a.gltf", Buffer.from(json)]]))).rejects.toThrow(
      "untick Data > Compression",
    );
  });
});
