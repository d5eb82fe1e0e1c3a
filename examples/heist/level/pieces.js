// What the level is built from.

import { BoxGeometry, CylinderGeometry, PlaneGeometry } from "three";
import { add, markLamp } from "./glb.js";

/** @import { Material } from "./glb.js" */
/** @typedef {[number, number]} Span West to east, north to south, or bottom to top. */

/** @type {Material[]} */
export const PLANKS = ["wood", "darkWood"];
export const UPSTAIRS = 2.4;

/** @type {(xs: Span, zs: Span, ys: Span) => BoxGeometry} */
function boxBetween([west, east], [north, south], [bottom, top]) {
  const geometry = new BoxGeometry(east - west, top - bottom, south - north);
  return geometry.translate((west + east) / 2, (bottom + top) / 2, (north + south) / 2);
}

/** @type {(material: Material, xs: Span, zs: Span, ys: Span) => void} */
export function box(material, xs, zs, ys) {
  add(material, boxBetween(xs, zs, ys));
}

/** @type {(material: Material, x: number, z: number, ys: Span, radius: number, topRadius?: number, sides?: number) => void} */
export function column(material, x, z, [bottom, top], radius, topRadius = radius, sides = 8) {
  add(
    material,
    new CylinderGeometry(topRadius, radius, top - bottom, sides).translate(x, (bottom + top) / 2, z),
  );
}

/**
 * Tiles of alternating materials. `drop` is how far the floor falls from north to south.
 * @type {(materials: Material[], xs: Span, zs: Span, y: number, tiles: [number, number], drop?: number) => void}
 */
export function floor(materials, [west, east], [north, south], y, [columns, rows], drop = 0) {
  const [width, depth] = [(east - west) / columns, (south - north) / rows];
  for (let across = 0; across < columns; across++) {
    for (let down = 0; down < rows; down++) {
      const tile = new PlaneGeometry(width, Math.hypot(depth, drop / rows));
      tile.rotateX(Math.atan2(drop / rows, depth) - Math.PI / 2);
      tile.translate(
        west + (across + 0.5) * width,
        y - ((down + 0.5) * drop) / rows,
        north + (down + 0.5) * depth,
      );
      add(materials[(across + down) % materials.length], tile);
    }
  }
}

/** @type {(xs: Span, zs: Span, height: number, y?: number) => void} */
export function wall([west, east], [north, south], height, y = 0) {
  box("stone", [west, east], [north, south], [y, y + height - 0.15]);
  box("trim", [west - 0.06, east + 0.06], [north - 0.06, south + 0.06], [y + height - 0.15, y + height]);
}

/**
 * A wall whose top falls from the upper floor in the north to the ground in the south.
 * @type {(xs: Span, zs: Span) => void}
 */
function railing(xs, [north, south]) {
  const geometry = boxBetween(xs, [north, south], [0, 1]);
  const { position } = geometry.attributes;
  for (let index = 0; index < position.count; index++) {
    const isNorth = position.getZ(index) < (north + south) / 2;
    if (position.getY(index) > 0.5) position.setY(index, 0.6 + (isNorth ? UPSTAIRS : 0));
  }
  add("stone", geometry);
}

/** @type {(xs: Span, zs: Span) => void} */
export function ramp([west, east], zs) {
  floor(PLANKS, [west + 0.3, east - 0.3], zs, UPSTAIRS, [1, 12], UPSTAIRS);
  railing([west, west + 0.3], zs);
  railing([east - 0.3, east], zs);
}

/** @type {(xs: Span, zs: Span) => void} */
export function terrace(xs, zs) {
  box("stone", xs, zs, [-0.2, UPSTAIRS - 0.03]);
  floor(PLANKS, xs, zs, UPSTAIRS, [1, 10]);
}

/** @type {(x: number, z: number, size: number) => void} */
export function tree(x, z, size) {
  column("darkWood", x, z, [0, 0.8], 0.2);
  for (let tier = 0; tier < 3; tier++) {
    const bottom = 0.7 + tier * 0.65 * size;
    column("leaves", x, z, [bottom, bottom + 1.3 * size], (1 - tier * 0.24) * size, 0, 7);
  }
}

/** @type {(xs: Span, zs: Span) => void} */
export function hedge(xs, zs) {
  box("leaves", xs, zs, [0, 0.95]);
  box("grass", xs, zs, [0.95, 1.05]);
}

/** @type {(x: number, z: number, y?: number) => void} */
export function lamp(x, z, y = 0) {
  column("iron", x, z, [y, y + 1.7], 0.1, 0.05, 6);
  column("lamp", x, z, [y + 1.7, y + 2.05], 0.13, 0.2, 6);
  column("iron", x, z, [y + 2.05, y + 2.25], 0.27, 0, 6);
  markLamp(x, y, z);
}
