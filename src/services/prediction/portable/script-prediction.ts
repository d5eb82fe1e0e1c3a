import type { Emitter } from "../../../api/implementation.js";
import type { ClientLua } from "../../../core/client/lua.js";
import type { ClientManager } from "../../../core/rpc/client-manager.js";
import type { client as declaration } from "../declaration.js";
import type { createStepper, Stepper } from "./stepper.js";

/** A page downloads prediction only when its game calls `Predict`, so `onLoaded` may be called much later. */
export type LoadPrediction = (
  this: void,
  onLoaded: (this: void, create: typeof createStepper) => void,
) => void;

/** The other side of src/services/prediction/lua/client.lua. */
export class ScriptPrediction<Value, Bytes> {
  /** Undefined until the game has called `Predict`, and prediction has loaded. */
  stepper: Stepper<Value, Bytes> | undefined = undefined;
  private waiting: { kind: string; input: string | undefined }[] | undefined = undefined;

  constructor(
    readonly script: ClientLua<Value, Bytes> & Emitter<typeof declaration>,
    private readonly manager: ClientManager<Value, Bytes, number>,
    private readonly load: LoadPrediction,
  ) {}

  define(kind: string, input: string | undefined): void {
    const { script } = this;
    if (this.stepper !== undefined) return this.stepper.define(kind, input);
    if (this.waiting !== undefined) return void this.waiting.push({ kind, input });
    this.waiting = [{ kind, input }];
    this.load((create) => {
      this.stepper = create(this.manager, {
        protocol: () => script.snapshot.protocol,
        sample: (id, ownKind) => script.emit("sampleInput", id, ownKind),
        step: (id, ownKind, seconds, isResimulating) =>
          script.emit("stepInput", id, ownKind, seconds, isResimulating),
      });
      for (const definition of this.waiting!) this.stepper.define(definition.kind, definition.input);
    });
  }

  /** A host that draws calls this before each `Update`. */
  beginFrame(): void {
    this.stepper?.predictor.beginFrame();
  }
}
