import type { AnyState } from "../../core/js/typed.js";
import type { Point } from "../../core/navigation/polygon.js";
import type { LaunchOptions } from "../world/launch-options.js";

/** What a `step` can do with its entity on both ends. In a room it is a `RoomEntity`. */
export interface SteppedEntity<State = AnyState> {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | undefined;
  position: Point;
  heading: number;
  state: State;
  slide(offset: Point): void;
  teleport(position: Point): void;
  launch(options: LaunchOptions): unknown;
}

/** How the owner's inputs move the entities of one kind. A room and its clients define the same. */
export interface Prediction<Input = AnyState, State = AnyState, Entity = SteppedEntity<State>> {
  /** The name of any message in the protocol. */
  input: string;
  /** Inputs a second; by default 60. */
  rate?: number;
  /** Runs on the owner's client, and returns the next input. */
  sample?(entity: SteppedEntity<State>): Partial<Input> | undefined;
  /** Runs once for each input on the server; and on the client ahead of it, and again after a correction. It cannot wait. */
  step(entity: Entity, input: Input, seconds: number, isResimulating: boolean): void;
}
