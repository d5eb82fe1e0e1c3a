// The game that both systems run: heroes walk on a plane, shoot along their aim, and in one trial push one another.

import { Random } from "../../src/core/sim/random.js";

export const INPUT_RATE = 60;
export const SPEED = 6;
export const RADIUS = 0.4;

export interface Place {
  x: number;
  z: number;
}

/** `x` and `z` are keys: -1, 0 or 1. */
export interface Input extends Place {
  aim: number;
  fire: boolean;
}

export const IDLE: Input = { x: 0, z: 0, aim: 0, fire: false };

export function distance(a: Place, b: Place): number {
  return Math.hypot(a.x - b.x, a.z - b.z);
}

export function walked(from: Place, input: Place, seconds: number): Place {
  const scale = (SPEED * seconds) / (Math.hypot(input.x, input.z) || 1);
  return { x: from.x + input.x * scale, z: from.z + input.z * scale };
}

/** Where two heroes that overlap end up, when each gives way by half. Undefined if they do not overlap. */
export function separated(a: Place, b: Place): [Place, Place] | undefined {
  const gap = distance(a, b);
  if (gap === 0 || gap >= 2 * RADIUS) return undefined;
  const scale = (RADIUS - gap / 2) / gap;
  const [x, z] = [(a.x - b.x) * scale, (a.z - b.z) * scale];
  return [
    { x: a.x + x, z: a.z + z },
    { x: b.x - x, z: b.z - z },
  ];
}

/** Inputs as a person gives them. A key is held for 0.1 to 0.5 s, and the mouse moves in strokes, half of the time. */
export function steering(seed: number, hasMouse: boolean): () => Input {
  const random = new Random(seed);
  const input = { ...IDLE, aim: 1 };
  let [keysLeft, strokeLeft, turn] = [0, 0, 0];
  return () => {
    if (--keysLeft <= 0) {
      input[random.chance(0.5) ? "x" : "z"] = Math.floor(random.uniform(-1, 2));
      keysLeft = random.uniform(6, 30);
    }
    if (hasMouse && --strokeLeft <= 0)
      [strokeLeft, turn] = [random.uniform(8, 30), random.chance(0.5) ? random.uniform(-0.06, 0.06) : 0];
    input.aim = (input.aim + turn * random.fraction() + 2 * Math.PI) % (2 * Math.PI);
    input.fire = random.chance(2 / INPUT_RATE);
    return { ...input };
  };
}

/** The keys that lead back to `home`, for a hero that is further from it than `reach`. */
export function homeward(own: Place, home: Place, reach: number): Partial<Place> {
  return distance(own, home) > reach ? { x: Math.sign(home.x - own.x), z: Math.sign(home.z - own.z) } : {};
}
