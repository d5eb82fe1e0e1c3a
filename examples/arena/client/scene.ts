// Draws one frame of the arena, with a camera that follows the player's hero.

import { heroOnScreen } from "./controls.js";
import { addBeam, drawEffects, puff, shake, woundedAt } from "./effects.js";
import { showSupplies } from "./menus.js";
import type { ArenaMap, Box, Hero, Rules, Thing } from "./shapes.js";
import {
  colourOf,
  disc,
  drawBush,
  drawHero,
  drawPickup,
  drawRocket,
  drawWall,
  GOLD,
  INK,
  label,
  SHADOW,
  slab,
} from "./sprites.js";

/** Every screen shows as much ground as a square with this side, in metres. */
const VIEW_SIDE = 22;
/** A phone that is held upright shows more than that, so that enemies in range are on its screen. */
const LEAST_WIDTH = 18;
/** How far the camera looks past the arena's edge, in metres. */
const MARGIN = 2.5;
const FLASH_MS = 90;

const canvas = document.querySelector("canvas")!;
const pen = canvas.getContext("2d", { alpha: false })!;
const camera = { x: 0, z: 0 };
/** The range of each seat's shot since the last frame. */
const shots = new Map<number, number>();
let map: ArenaMap;
let rules: Rules;

export function setUp(givenMap: ArenaMap, givenRules: Rules): void {
  [map, rules] = [givenMap, givenRules];
}

export function addShot(seat: number, range: number): void {
  shots.set(seat, range);
}

/** How long to draw a beam. The server alone decides what a shot hits. */
function beamLength(shooter: Hero, heroes: Hero[], range: number): number {
  for (let length = 0; length < range; length += 0.1) {
    const x = shooter.x + Math.sin(shooter.heading) * length;
    const z = shooter.z + Math.cos(shooter.heading) * length;
    const isWall = (wall: Box): boolean =>
      Math.abs(x - wall.x) < wall.width / 2 && Math.abs(z - wall.z) < wall.depth / 2;
    const isEnemy = (hero: Hero): boolean =>
      hero.isAlly !== shooter.isAlly && Math.hypot(x - hero.x, z - hero.z) < rules.RADIUS;
    if (map.walls.some(isWall) || heroes.some(isEnemy)) return length;
  }
  return range;
}

function aimCamera(own: Hero | undefined, seconds: number): void {
  const ratio = Math.min(devicePixelRatio, 2);
  const [width, height] = [Math.round(innerWidth * ratio), Math.round(innerHeight * ratio)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const scale = Math.min(Math.sqrt(width * height) / VIEW_SIDE, width / LEAST_WIDTH);
  const follow = (now: number, goal: number, arena: number, screen: number): number => {
    const limit = Math.max(arena / 2 + MARGIN - screen / scale / 2, 0);
    return now + (Math.max(-limit, Math.min(goal, limit)) - now) * (1 - 0.0005 ** seconds);
  };
  camera.x = follow(camera.x, own?.x ?? camera.x, map.width, width);
  camera.z = follow(camera.z, own?.z ?? camera.z, map.depth, height);
  const [left, top] = [width / 2 - camera.x * scale, height / 2 - camera.z * scale];
  const jolt = (): number => (Math.random() - 0.5) * shake.size * scale;
  pen.resetTransform();
  pen.fillStyle = "#2a9dc4";
  pen.fillRect(0, 0, width, height);
  pen.setTransform(scale, 0, 0, scale, left + jolt(), top + jolt());
  if (own !== undefined)
    Object.assign(heroOnScreen, { x: (left + own.x * scale) / ratio, y: (top + own.z * scale) / ratio });
}

function drawGround(time: number): void {
  const { width, depth } = map;
  const [left, top, surf] = [-width / 2, -depth / 2, 0.8 + 0.15 * Math.sin(time * 1.5)];
  slab(pen, [left - surf, top - surf, width + 2 * surf, depth + 2 * surf + 0.6], 1.2, "#6fd0e6");
  slab(pen, [left - 0.15, top, width + 0.3, depth + 0.8], 0.5, "#b9814f", true);
  slab(pen, [left - 0.15, top - 0.15, width + 0.3, depth + 0.3], 0.5, "#f4d9a0", true);
  pen.fillStyle = "#eecf90";
  for (let x = 0; x < width; x += 2)
    for (let z = x % 4; z < depth; z += 4) pen.fillRect(left + x, top + z, 2, 2);
  Object.assign(pen, { strokeStyle: "#fff7e0aa", lineWidth: 0.16 });
  for (const x of [left + 2.5, 0, -left - 2.5]) {
    pen.beginPath();
    pen.roundRect(x - 1.8, x === 0 ? -1.8 : -3, 3.6, x === 0 ? 3.6 : 6, 1.8);
    pen.stroke();
  }
}

function at({ x, z }: { x: number; z: number }, drawSprite: () => void): void {
  pen.save();
  pen.translate(x, z);
  drawSprite();
  pen.restore();
}

function drawThing({ kind, x, z, heading, isAlly }: Thing, time: number): void {
  if (kind !== "rocket") return drawPickup(pen, kind, time);
  puff(x - 0.7 * Math.sin(heading), z - 0.7 * Math.cos(heading), 0.22, "#ffffffaa");
  drawRocket(pen, colourOf(isAlly), heading);
}

function drawFighter({ x, z, heading, hat, isAlly, isOwn, state }: Hero): void {
  const isWounded = performance.now() - (woundedAt.get(state.seat) ?? -Infinity) < FLASH_MS;
  if (state.dashing) puff(x, z, 0.45, `${colourOf(isAlly)}55`);
  if (isOwn) {
    for (let dot = 1.5; dot < 4.5; dot += 0.6)
      disc(pen, dot * Math.sin(heading), dot * Math.cos(heading), 0.07, SHADOW);
    if (isWounded) shake.size = Math.max(shake.size, 0.18);
  }
  if (state.hidden) pen.globalAlpha = 0.55;
  drawHero(pen, isWounded ? "#fff" : colourOf(isAlly), heading, hat);
  if (state.shielded) disc(pen, 0, 0, 0.85, "#ffffff66");
}

function drawBars({ name, isAlly, isOwn, state }: Hero): void {
  label(pen, isOwn ? "You" : name, 0, -1.36, 0.36, isOwn ? GOLD : "#fff");
  slab(pen, [-0.65, -1.24, 1.3, 0.24], 0.12, INK);
  slab(
    pen,
    [-0.6, -1.19, (1.2 * state.health) / rules.HEALTH, 0.14],
    0.07,
    isOwn ? "#4ee08a" : colourOf(isAlly),
  );
}

export function draw(heroes: Hero[], things: Thing[], seconds: number): void {
  const time = performance.now() / 1000;
  const own = heroes.find(({ isOwn }) => isOwn);
  aimCamera(own, seconds);
  drawGround(time);
  for (const bush of map.bushes) drawBush(pen, bush, time);
  for (const wall of map.walls) drawWall(pen, wall);
  for (const thing of things) at(thing, () => drawThing(thing, time));
  for (const hero of heroes.toSorted((a, b) => a.z - b.z)) {
    const range = shots.get(hero.state.seat);
    if (range !== undefined)
      addBeam(hero, hero.heading, beamLength(hero, heroes, range), colourOf(hero.isAlly));
    at(hero, () => drawFighter(hero));
  }
  shots.clear();
  drawEffects(pen, seconds);
  for (const hero of heroes) at(hero, () => drawBars(hero));
  showSupplies(own?.state, rules);
}
