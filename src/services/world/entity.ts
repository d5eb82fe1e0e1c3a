import type { Agent } from "./navigation/types.js";
import { Body } from "./replication/body.js";

/** A body that may also walk. */
export class Entity extends Body {
  speed: number | undefined = undefined;
  /** With a speed, in a world with a level. */
  agent: Agent | undefined = undefined;
}
