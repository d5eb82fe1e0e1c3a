import { InputError } from "../../core/js/input-error.js";
import { type AnyState, guarded } from "../../core/js/typed.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { typedEntityOf } from "../world/typed-entities.js";
import type { RoomEntity } from "../world/typed-entity.js";
import { room as declaration } from "./declaration.js";
import { roundFloats } from "./float-fields.js";
import { checkDefinition } from "./portable/definition.js";
import { RoomPrediction } from "./room-prediction.js";
import type { Prediction } from "./types.js";

export interface TypedPrediction {
  /** Lets the owner's inputs move the entities of this kind. Clients define the same. Returns the function that stops that. */
  predict: <Input = AnyState, State = AnyState>(
    kind: string,
    definition: Prediction<Input, State, RoomEntity<State>>,
  ) => () => void;
}

function typedPrediction(room: RoomContext): TypedPrediction {
  const definitions = new Map<string, Prediction<unknown, unknown, RoomEntity>>();
  let own: RoomPrediction | undefined;

  function stepOne(): unknown {
    const { entity, setUp } = own!.current!;
    const typed = typedEntityOf.get(entity)!;
    if (setUp.floats !== undefined) roundFloats(typed.state as Record<string, unknown>, setUp.floats);
    return definitions.get(setUp.kind)!.step(typed, own!.input, 1 / setUp.rate, false);
  }

  function stepAll(): void {
    while (own!.next()) void guarded(room.log, stepOne);
  }

  return {
    predict(kind, definition) {
      const problem = checkDefinition(room.game.protocol, definition.input, definition.rate);
      if (problem !== undefined) throw new InputError(problem);
      if (definitions.has(kind)) throw new InputError(`the kind ${kind} is predicted already`);
      definitions.set(kind, definition);
      (own ??= new RoomPrediction(room, () => room.measure("stepInputs", stepAll))).define(
        kind,
        definition.input,
        definition.rate,
      );
      return () => {
        if (definitions.get(kind) !== definition) return;
        definitions.delete(kind);
        own!.define(kind, undefined);
      };
    },
  };
}

export const prediction = defineRoomService(
  declaration,
  (room) => {
    let own: RoomPrediction | undefined;
    return {
      // During a reload's dry run the script has the new protocol, and the room still the old one.
      check: (input, rate) => checkDefinition(room.runtime.script!.snapshot.protocol, input, rate),
      define: (kind, input, rate) =>
        (own ??= new RoomPrediction(room, () => room.runtime.emit("stepInputs"))).define(kind, input, rate),
      nextStep() {
        // A step that runs away interrupts every step after it in this entry, so those wait for the next tick.
        const isInterrupted = room.runtime.script!.vm.guard.interrupter.isActive;
        if (isInterrupted || !own!.next()) return { id: undefined, input: undefined, setUp: undefined };
        const control = own!.current!;
        const { kind, rate, floats } = control.setUp;
        const setUp = control.isSetUpKnown ? undefined : { kind, seconds: 1 / rate, floats };
        control.isSetUpKnown = true;
        return { id: control.entity.id, input: own!.input, setUp };
      },
    };
  },
  typedPrediction,
);
