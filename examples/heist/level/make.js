// Writes assets/level.glb: `node examples/heist/level/make.js`. A file from Blender would do as well.
// The page draws it and the server bakes its navmesh from it. Metres, Y up; server/map.lua has the places.

import { join } from "node:path";
import { IcosahedronGeometry } from "three";
import { add, writeGlb } from "./glb.js";
import { box, column, floor, hedge, lamp, PLANKS, ramp, terrace, tree, UPSTAIRS, wall } from "./pieces.js";

// The island
floor(["grass"], [-13, -7], [3, 9], 0, [1, 1]);
floor(["tile", "darkTile"], [-13, -7], [-3, 3], 0, [3, 3]);
floor(["darkTile", "tile"], [-7, 13], [-3, 9], 0, [10, 6]);
floor(["darkTile", "tile"], [-5, 13], [-9, -3], 0, [9, 3]);
floor(["tile"], [-13, -5], [-4, -3], 0, [1, 1]);
box("rock", [-13.3, 13.3], [-9.3, 9.3], [-1.4, -0.2]);
wall([-13.3, 13.3], [8.9, 9.3], 0.8, -0.2);
wall([12.9, 13.3], [-3.3, 8.78], 0.8, -0.2);
wall([-13.3, -12.9], [2.06, 8.78], 0.8, -0.2);

// The upper floor: two terraces, a bridge between them and a ramp up to each
terrace([-13.3, -5], [-9.3, -4]);
terrace([0, 4.5], [-9.3, -4]);
box("darkWood", [-5, 0], [-8.2, -4.8], [UPSTAIRS - 0.2, UPSTAIRS - 0.03]);
floor(PLANKS, [-5, 0], [-8, -5], UPSTAIRS, [10, 1]);
ramp([-13.3, -9.7], [-4, 2]);
ramp([1, 4.5], [-4, 1.5]);
wall([-13.3, -5], [-9.3, -9], 0.6, UPSTAIRS);
wall([-13.3, -13], [-8.88, -4], 0.6, UPSTAIRS);
wall([-10, -5], [-4.3, -4], 0.6, UPSTAIRS);
wall([-5, 0], [-8.2, -8], 0.6, UPSTAIRS);
wall([-5, 0], [-5, -4.8], 0.6, UPSTAIRS);
wall([0, 4.5], [-9.3, -9], 0.6, UPSTAIRS);
wall([4.2, 4.5], [-8.88, -4], 0.6, UPSTAIRS);
wall([0.06, 1], [-4.3, -4], 0.6, UPSTAIRS);
wall([-5, 0], [-9.3, -8.9], 0.8, -0.2);

// The vault, with a gap for its door
wall([4.5, 13.3], [-9.3, -8.7], 2.6, -0.2);
wall([12.7, 13.3], [-8.58, -3.9], 1.7, -0.2);
wall([4.5, 7], [-3.9, -3.3], 1.5);
wall([11, 13.3], [-3.9, -3.3], 1.7, -0.2);
wall([6.8, 7.5], [-4, -3.2], 2.2);
wall([10.5, 11.2], [-4, -3.2], 2.2);
box("carpet", [7.8, 10.2], [-7.8, -1], [0, 0.02]);
for (const x of [6, 8.4, 10.8]) box("carpet", [x, x + 1.1], [-8.7, -8.65], [0.7, 2.1]);

// The courtyard
column("stone", -3, 2, [0, 0.6], 1.6, 1.6, 12);
column("water", -3, 2, [0.6, 0.62], 1.35, 1.35, 12);
column("trim", -3, 2, [0.6, 1.4], 0.35, 0.18);
column("trim", -3, 2, [1.4, 1.65], 0.25, 0.75);
add("water", new IcosahedronGeometry(0.36).translate(-3, 1.85, 2));
hedge([-7.4, -6.7], [2.4, 5]);
hedge([0, 4], [5.2, 5.9]);
hedge([7.4, 10.2], [2, 2.7]);
hedge([7.4, 8.1], [2.7, 5.6]);
box("wood", [-9.5, -8.6], [-3.9, -3], [0, 0.9]);
box("darkWood", [-8.5, -7.8], [-3.9, -3.2], [0, 0.7]);
box("wood", [11.8, 12.7], [-3, -2.1], [0, 0.9]);
tree(-12.2, 8.1, 0.7);
tree(12, 8, 0.85);
lamp(-7.05, 5.3);
lamp(-5.5, -3.6);
lamp(5, -2.8);
lamp(10.5, 2.35);
lamp(4.3, 5.55);

await writeGlb(join(import.meta.dirname, "../assets/level.glb"));
