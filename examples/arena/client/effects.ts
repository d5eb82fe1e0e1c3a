// Beams, sparks, smoke and numbers. Each lasts a moment, and changes nothing in the game.

import { playSound } from "./sounds.js";
import { disc, GOLD, label } from "./sprites.js";

interface Effect {
  /** From 0 to 1. */
  age: number;
  readonly seconds: number;
  readonly draw: (pen: CanvasRenderingContext2D, age: number) => void;
}

let effects: Effect[] = [];

/** When each seat's hero was last wounded, by `performance.now()`. */
export const woundedAt = new Map<number, number>();
/** How far the screen shakes, in metres. */
export const shake = { size: 0 };

function add(seconds: number, draw: Effect["draw"]): void {
  // A hidden tab draws nothing, so its effects would pile up.
  if (!document.hidden) effects.push({ age: 0, seconds, draw });
}

export function puff(x: number, z: number, radius: number, colour: string): void {
  add(0.35, (pen, age) => disc(pen, x, z, radius * (1 - 0.6 * age), colour));
}

export function burst(x: number, z: number, colour: string, count: number, speed: number): void {
  for (let index = 0; index < count; index++) {
    const [angle, reach] = [Math.random() * 2 * Math.PI, (0.1 + 0.25 * Math.random()) * speed];
    add(0.25 + 0.05 * speed * Math.random(), (pen, age) => {
      const distance = reach * (1 - (1 - age) ** 2);
      disc(
        pen,
        x + distance * Math.sin(angle),
        z + distance * Math.cos(angle),
        (0.05 + 0.02 * speed) * (1 - age),
        colour,
      );
    });
  }
}

export function addBeam(
  from: { x: number; z: number },
  heading: number,
  length: number,
  colour: string,
): void {
  const along = (distance: number): [number, number] => [
    from.x + Math.sin(heading) * distance,
    from.z + Math.cos(heading) * distance,
  ];
  const muzzle = along(Math.min(1, length));
  add(0.18, (pen, age) => {
    for (const [lineWidth, strokeStyle] of [
      [0.26 * (1 - age), colour],
      [0.09 * (1 - age), "#fff"],
    ]) {
      Object.assign(pen, { lineWidth, strokeStyle, lineCap: "round" });
      pen.beginPath();
      pen.moveTo(...muzzle);
      pen.lineTo(...along(length));
      pen.stroke();
    }
    disc(pen, ...muzzle, 0.32 * (1 - age), "#fff");
  });
  burst(...along(length), "#fff", 5, 3);
  playSound("shot");
}

/** A negative damage is healing. */
export function addWound(seat: number, damage: number, x: number, z: number): void {
  const [text, colour] = damage > 0 ? [`${damage}`, GOLD] : [`+${-damage}`, "#6dffb0"];
  const drift = Math.random() - 0.5;
  add(0.7, (pen, age) =>
    label(pen, text, x + 0.7 + drift * age, z - 0.2 - 1.2 * Math.sqrt(age), 0.6, colour),
  );
  playSound(damage > 0 ? "wound" : "score");
  if (damage > 0) woundedAt.set(seat, performance.now());
}

export function addBlast(x: number, z: number, radius: number): void {
  add(0.45, (pen, age) => {
    const size = radius * (1 - (1 - age) ** 4);
    disc(pen, x, z, size, "#ff7b2eaa");
    disc(pen, x, z, size * 0.7, GOLD);
    disc(pen, x, z, size * 0.45 * (1 - age), "#fff");
  });
  burst(x, z, "#5b4a55", 16, 10);
  shake.size = 0.3;
  playSound("blast");
}

export function drawEffects(pen: CanvasRenderingContext2D, seconds: number): void {
  for (const effect of effects) {
    pen.globalAlpha = 1 - effect.age ** 2;
    effect.draw(pen, effect.age);
    effect.age += seconds / effect.seconds;
  }
  pen.globalAlpha = 1;
  effects = effects.filter(({ age }) => age < 1);
  shake.size *= 0.001 ** seconds;
}
