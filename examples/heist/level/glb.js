// Gathers shapes into one mesh for each material, and writes them as binary glTF.

import { Document, NodeIO } from "@gltf-transform/core";
import { Color } from "three";
import { mergeGeometries, mergeVertices } from "three/addons/utils/BufferGeometryUtils.js";

/** @import { BufferGeometry } from "three" */
/** @typedef {keyof typeof COLORS} Material */

const COLORS = {
  tile: "#7c86b4",
  darkTile: "#717aa8",
  stone: "#a9a6c9",
  trim: "#d9d2e6",
  rock: "#67659a",
  wood: "#c08a5e",
  darkWood: "#a9744d",
  carpet: "#b8405e",
  grass: "#4c9a7c",
  leaves: "#2f8f78",
  water: "#58c4ee",
  iron: "#2c2d4d",
  lamp: "#ffe2a0",
};

const document = new Document();
const buffer = document.createBuffer();
const scene = document.createScene();

/** @type {Map<Material, BufferGeometry[]>} */
const shapes = new Map();

/** @type {(material: Material, geometry: BufferGeometry) => void} */
export function add(material, geometry) {
  const bare = mergeVertices(geometry.deleteAttribute("normal").deleteAttribute("uv"));
  shapes.set(material, [...(shapes.get(material) ?? []), bare]);
}

/**
 * Adds an empty node, where the page draws a pool of light.
 * @type {(x: number, y: number, z: number) => void}
 */
export function markLamp(x, y, z) {
  scene.addChild(document.createNode().setTranslation([x, y, z]).setExtras({ isLamp: true }));
}

/** @param {string} path */
export async function writeGlb(path) {
  for (const [name, geometries] of shapes) {
    const { r, g, b } = new Color(COLORS[name]);
    const material = document.createMaterial(name).setMetallicFactor(0).setBaseColorFactor([r, g, b, 1]);
    if (name === "lamp") material.setEmissiveFactor([r, g, b]);
    const { attributes, index } = mergeGeometries(geometries);
    const corners = document
      .createAccessor("", buffer)
      .setType("VEC3")
      .setArray(Float32Array.from(attributes.position.array));
    const indices = document.createAccessor("", buffer).setArray(Uint16Array.from(index?.array ?? []));
    const primitive = document
      .createPrimitive()
      .setAttribute("POSITION", corners)
      .setIndices(indices)
      .setMaterial(material);
    scene.addChild(document.createNode(name).setMesh(document.createMesh(name).addPrimitive(primitive)));
  }
  await new NodeIO().write(path, document);
}
