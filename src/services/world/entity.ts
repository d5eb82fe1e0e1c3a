import type { Slider } from "../../core/navigation/slide.js";
import type { Agent } from "./navigation/types.js";
import { Body } from "./replication/body.js";

/** A body that may also walk. */
export class Entity extends Body {
  speed: number | undefined = undefined;
  /** With a speed, in a world with a level. */
  agent: Agent | undefined = undefined;
  /** Made by its first slide along a level. */
  slider: Slider | undefined = undefined;
  /** With a radius, rays hit it. */
  radius: number | undefined = undefined;
  height: number | undefined = undefined;
  /** Whether its owner's inputs move it. */
  isPredicted = false;
}
