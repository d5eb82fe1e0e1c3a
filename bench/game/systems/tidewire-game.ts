import type { Point } from "../../../src/core/navigation/polygon.js";
import { benchPath } from "../../lib/paths.js";
import { type Input, type Move, stride } from "../rules.js";

export const GAME = benchPath("game/game");

export type Protocol = Record<"E_INPUT", { read: Input; write: Input }> &
  Record<"E_MOVE" | "E_MOVED", { read: Move; write: Move }>;

export const HERO = {
  input: "Input",
  step(hero: { heading: number; slide(offset: Point): void }, input: Input, seconds: number): void {
    const scale = stride(input, seconds);
    hero.slide({ x: input.x * scale, y: 0, z: input.z * scale });
    hero.heading = input.aim;
  },
};
