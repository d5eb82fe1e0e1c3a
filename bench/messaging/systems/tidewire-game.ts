import { benchPath } from "../../lib/paths.js";
import type { Move, Pose, Tick } from "../rules.js";

export const GAME = benchPath("messaging/game");

export interface Protocol {
  E_MOVE: { read: Move; write: Move };
  E_POSE: { read: Pose; write: Pose };
  E_TICK: { read: Tick; write: Tick };
}
