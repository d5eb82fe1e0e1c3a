import { destroy } from "../../api/host/lifetime.js";
import type { ResolvedHost } from "../../api/host/resolved-host.js";
import type { Call } from "../../api/host/shapes.js";
import { handleOfCallback } from "../../script/host/callbacks.js";
import type { HostEvent } from "../../script/host/events.js";
import { checksumOf } from "../../server/recording/checksums.js";
import type { Answer } from "../../server/recording/format.js";
import { hostFrom } from "../../server/recording/host-description.js";
import { callbacksIn, FUNCTION, resolveReferences } from "../../server/recording/host-values.js";
import type { HostReference } from "../../server/recording/values.js";

/** Stands in for `server/host.ts`: it has the same declarations, and gives the recorded answers. */
export class RecordedHost {
  readonly declarations: ResolvedHost;
  /** Each object is an empty one of its exposed class. */
  private readonly objects = new Map<number, object>();
  private readonly ids = new WeakMap<object, number>();
  /** The numbers of objects that were destroyed before the room first saw them. */
  private readonly destroyed = new Set<number>();
  /** By the recorded handle. An edited script may give the same callback another handle. */
  private readonly callbacks = new Map<number, Function>();
  /** The bridge's number for each recorded promise that is pending. */
  private readonly callIds = new Map<number, number>();
  private readonly called = new Set<string>();
  private promises = 0;

  constructor(
    description: string,
    private readonly answer: (name: string, args: number, hasResult: boolean) => Answer,
  ) {
    this.declarations = hostFrom(description);
    for (const { root } of this.declarations.classes.values()) this.add(-this.objects.size - 1, root);
  }

  readonly call = (call: Call, args: unknown[]): unknown => {
    this.called.add(call.name);
    const functions = callbacksIn(call.parameters, args);
    // The host may call these before it has returned, and so before the answer says which they are.
    for (const callback of functions) {
      const handle = handleOfCallback(callback)!;
      if (!this.callbacks.has(handle)) this.callbacks.set(handle, callback);
    }
    const checksum = checksumOf(args, undefined, (object) => this.ids.get(object));
    const answer = this.answer(call.name, checksum, call.result !== undefined);
    answer.callbacks?.forEach((handle, index) => this.callbacks.set(handle, functions[index]));
    // A text that is thrown reaches Lua as it is, with no stack of this process.
    // oxlint-disable-next-line typescript/only-throw-error
    if (answer.problem !== undefined) throw answer.problem;
    if (answer.wait === undefined) return resolveReferences(answer.result, this.resolve);
    this.callIds.set(answer.wait, ++this.promises);
    return new Promise(() => undefined);
  };

  /** Undefined if the script has no such call or callback, which can happen once it has been edited. */
  toEvent(event: HostEvent & { type: "hostResult" | "hostCallback" | "hostRelease" }): HostEvent | undefined {
    const values = "values" in event ? (resolveReferences(event.values, this.resolve) as unknown[]) : [];
    if (event.type === "hostResult") {
      const callId = this.callIds.get(event.callId);
      this.callIds.delete(event.callId);
      return callId === undefined ? undefined : { ...event, callId, values };
    }
    const callback = this.callbacks.get(event.handle);
    const handle = callback && handleOfCallback(callback);
    if (event.type === "hostRelease") this.callbacks.delete(event.handle);
    if (handle === undefined) return undefined;
    if (event.type === "hostCallback") return { ...event, handle, values };
    // An edited script may have given the host one function where the recorded one gave two.
    return [...this.callbacks.values()].includes(callback!) ? undefined : { ...event, handle };
  }

  hasCalled(name: string): boolean {
    return this.called.has(name);
  }

  destroy(id: number): void {
    const object = this.objects.get(id);
    if (object === undefined) this.destroyed.add(id);
    else destroy(object);
  }

  private readonly resolve = ({ id, exposedAs, className }: HostReference): unknown => {
    if (exposedAs === FUNCTION) return this.callbacks.get(id) ?? (() => undefined);
    const known = this.objects.get(id);
    if (known !== undefined) return known;
    const root = [...this.declarations.classes.values()].find(({ name }) => name === exposedAs)?.root;
    const object = Object.create(root ?? {}, { constructor: { value: { name: className } } }) as object;
    if (this.destroyed.delete(id)) destroy(object);
    return this.add(id, object);
  };

  private add(id: number, object: object): object {
    this.objects.set(id, object);
    this.ids.set(object, id);
    return object;
  }
}
