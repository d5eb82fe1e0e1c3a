import type { AnyState } from "../../core/js/typed.js";
import type { Point } from "../../core/navigation/polygon.js";

export interface LaunchOptions<State = AnyState> {
  kind: string;
  position?: Point;
  heading?: number;
  /** Metres a second. It flies straight on until it is stopped or moved. */
  velocity?: Point;
  /** `trace` hits only an entity with a radius. */
  radius?: number;
  /** With a height it is an upright cylinder to `trace`, and otherwise a ball. */
  height?: number;
  /** The name of any message in the protocol. */
  stateType?: string;
  state?: NoInfer<Partial<State>>;
}
