import type { Implementation } from "../../../api/implementation.js";
import type { client as declaration } from "../declaration.js";
import { checkDefinition, NOT_IN_STEP } from "./definition.js";
import type { ScriptPrediction } from "./script-prediction.js";

export function prediction<Value, Bytes>(client: {
  readonly prediction: ScriptPrediction<Value, Bytes>;
}): Implementation<typeof declaration> {
  const own = client.prediction;
  return {
    check: (input, rate) => checkDefinition(own.script.snapshot.protocol, input, rate),
    define: (kind, input) => own.define(kind, input),
    writeInput: (message) => own.stepper!.writeInput(message as Value),
    readInput: () => own.stepper!.readInput(),
    readState: () => own.stepper!.readState(),
    writeState: (message) => own.stepper!.writeState(message as Value),
    place: (id, x, y, z, isJump) =>
      own.stepper === undefined ? NOT_IN_STEP : own.stepper.place(id, { x, y, z }, isJump),
    slideBy: (id, x, y, z) => (own.stepper === undefined ? NOT_IN_STEP : own.stepper.slide(id, { x, y, z })),
    turn: (id, heading) => (own.stepper === undefined ? NOT_IN_STEP : own.stepper.turn(id, heading)),
    addProjectile: (id, options, state) =>
      own.stepper === undefined ? NOT_IN_STEP : own.stepper.launch(id, options, state as Value),
  };
}
