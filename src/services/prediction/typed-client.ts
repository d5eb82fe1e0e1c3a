import type { Protocol } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { guarded } from "../../core/js/typed.js";
import type { Point } from "../../core/navigation/polygon.js";
import type { LaunchOptions } from "../world/launch-options.js";
import type { ClientEntity, ClientWorld } from "../world/typed-client-world.js";
import { checkDefinition } from "./portable/definition.js";
import type { Session } from "./portable/predictor.js";
import { Stepper } from "./portable/stepper.js";
import type { Prediction, SteppedEntity } from "./types.js";

function check(problem: string | undefined): void {
  if (problem !== undefined) throw new InputError(problem);
}

/** An entity, as one call of `sample` or `step` sees it. */
class SteppingEntity implements SteppedEntity {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | undefined;
  state: unknown;
  readonly #shown: ClientEntity;
  readonly #stepper: Stepper<unknown, Uint8Array>;

  constructor(shown: ClientEntity, stepper: Stepper<unknown, Uint8Array>) {
    this.id = shown.id;
    this.kind = shown.kind;
    this.owner = shown.owner;
    this.state = stepper.readState();
    this.#shown = shown;
    this.#stepper = stepper;
  }

  get position(): Point {
    return this.#shown.position;
  }

  set position(position: Point) {
    check(this.#stepper.place(this.id, position, false));
  }

  get heading(): number {
    return this.#shown.heading;
  }

  set heading(heading: number) {
    check(this.#stepper.turn(this.id, heading));
  }

  slide(offset: Point): void {
    check(this.#stepper.slide(this.id, offset));
  }

  teleport(position: Point): void {
    check(this.#stepper.place(this.id, position, true));
  }

  launch(options: LaunchOptions): void {
    check(this.#stepper.launch(this.id, options, options.state));
  }
}

/** Prediction in a TypeScript client. */
export class TypedPrediction {
  private readonly definitions = new Map<string, Prediction>();
  /** Made by the first definition, so that a client which predicts nothing asks the server for nothing. */
  private stepper: Stepper<unknown, Uint8Array> | undefined;

  constructor(
    private readonly manager: Session<unknown, Uint8Array>,
    private readonly protocol: Protocol,
    private readonly world: ClientWorld,
  ) {}

  define(kind: string, definition: Prediction): () => void {
    const { definitions } = this;
    check(checkDefinition(this.protocol, definition.input, definition.rate));
    if (typeof definition.sample !== "function") throw new InputError("a client needs the function sample");
    if (definitions.has(kind)) throw new InputError(`the kind ${kind} is predicted already`);
    const stepper = (this.stepper ??= this.createStepper());
    definitions.set(kind, definition);
    stepper.define(kind, definition.input);
    return () => {
      if (definitions.get(kind) !== definition) return;
      definitions.delete(kind);
      stepper.define(kind, undefined);
    };
  }

  beginFrame(): void {
    this.stepper?.predictor.beginFrame();
  }

  private createStepper(): Stepper<unknown, Uint8Array> {
    const { definitions, world } = this;
    const { log } = this.manager.environment;
    const stepper: Stepper<unknown, Uint8Array> = new Stepper(this.manager, {
      protocol: () => this.protocol,
      sample(id, kind) {
        const entity = new SteppingEntity(world.find(id)!, stepper);
        void guarded(log, () => check(stepper.writeInput(definitions.get(kind)!.sample!(entity))));
      },
      step(id, kind, seconds, isResimulating) {
        const entity = new SteppingEntity(world.find(id)!, stepper);
        const input = stepper.readInput();
        if (input !== undefined)
          void guarded(log, () => definitions.get(kind)!.step(entity, input, seconds, isResimulating));
        void guarded(log, () => check(stepper.writeState(entity.state)));
      },
    });
    return stepper;
  }
}
