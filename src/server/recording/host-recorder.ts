import type { ResolvedHost } from "../../api/host/resolved-host.js";
import type { Call, Shape } from "../../api/host/shapes.js";
import { isThenable } from "../../core/js/typed.js";
import { handleOfCallback } from "../../script/host/callbacks.js";
import { reportOf } from "../../script/host/errors.js";
import { Halt } from "../../vm/vm.js";
import type { RoomContext } from "../room/context.js";
import type { RoomEvent } from "../room/events.js";
import { checksumOf } from "./checksums.js";
import type { Answer, RecordedEvent } from "./format.js";
import { describeHost } from "./host-description.js";
import { callbacksIn, HostValues, resolveReferences } from "./host-values.js";
import type { StepWriter } from "./step-writer.js";

/** Records what `server/host.ts` gives one room. Lua gets the very copy that is written, so a getter runs only once. */
export class HostRecorder {
  private readonly values: HostValues;
  /** The bridge numbers the promises in the same order. */
  private promises = 0;

  constructor(
    host: ResolvedHost,
    private readonly steps: StepWriter,
    private readonly room: RoomContext,
  ) {
    steps.note(["host", describeHost(host)]);
    this.values = new HostValues(host, (id) => steps.run({ type: "hostDestroy", id }, () => undefined));
  }

  readonly call = (call: Call, args: unknown[]): unknown => {
    const { steps } = this;
    const { name, body } = call;
    const answer: Answer = { name, args: checksumOf(args, steps.secrets, this.values.idOf) };
    const callbacks = callbacksIn(call.parameters, args);
    if (callbacks.length > 0) answer.callbacks = callbacks.map((callback) => handleOfCallback(callback)!);
    try {
      const value = steps.outside(name, () => body(...args));
      if (isThenable(value)) return ((answer.wait = ++this.promises), value);
      const [described, copies] = this.copy([call.result], [value]);
      answer.result = described[0];
      return copies[0];
    } catch (thrown) {
      if (!(thrown instanceof Halt)) answer.problem = reportOf(thrown);
      throw thrown;
    } finally {
      steps.note(["answer", answer]);
    }
  };

  /** For an event with the host's values: what is written, and what the room gets. */
  convert(event: RoomEvent): [RecordedEvent, RoomEvent] | undefined {
    if (event.type !== "hostResult" && event.type !== "hostCallback") return undefined;
    const [described, values] = this.copy(this.room.runtime.host!.shapesOf(event), event.values);
    return [
      { ...event, values: described },
      { ...event, values },
    ];
  }

  close(): void {
    this.values.close();
  }

  private copy(shapes: (Shape | undefined)[] | undefined, values: unknown[]): [unknown[], unknown[]] {
    try {
      const described = this.values.describeAll(shapes, values);
      return [described, resolveReferences(described, ({ target }) => target) as unknown[]];
    } catch (error) {
      // A getter has thrown, or the value contains itself. Lua gets its own error for that.
      this.steps.fail(error);
      return [[], values];
    }
  }
}
