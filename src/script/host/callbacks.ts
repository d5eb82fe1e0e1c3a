import { zeroValue } from "../../api/host/no-op.js";
import type { Shape, Signature } from "../../api/host/shapes.js";
import { MIN_STACK } from "../../vm/wasmoon/lua-api.js";
import type { Vm } from "../../vm/vm.js";
import { TypeMismatch, reportOf, ScriptError } from "./errors.js";
import type { HostEvent, HostRoute } from "./events.js";
import type { HostModule } from "./host-module.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

type Callback = (...args: unknown[]) => unknown;

/** What `call` in host.lua returns first. */
const enum Outcome {
  Released,
  Failed,
  Waiting,
  Returned,
}

/** The promise of an asynchronous callback. */
interface PendingCall {
  resolve: (value: unknown) => void;
  reject: (error: Error) => void;
}

/** A callback's only reference to its script. It is cleared when the script ends. */
interface ScriptRef {
  callbacks: Callbacks | undefined;
}

const NOT_RUN = "the callback has ended its script, or met a stack overflow or a lack of memory";
const CLOSED = "the callback's script has ended";

const handles = new WeakMap<Function, { ref: ScriptRef; handle: number }>();

/** Undefined for a function that came from no script. */
export function handleOfCallback(callback: Function): number | undefined {
  return handles.get(callback)?.handle;
}

/**
 * This is outside the class so that the closure does not capture `this`, which would keep an ended script in
 * memory.
 */
function createCallback(ref: ScriptRef, handle: number, signature: Signature): Callback {
  if (signature.isAsync) {
    return (...args) => ref.callbacks?.start(handle, args) ?? Promise.reject(new ScriptError(CLOSED));
  }
  return (...args) =>
    ref.callbacks === undefined ? zeroValue(signature.result) : ref.callbacks.call(handle, signature, args);
}

/** The Lua functions that the host holds. Lua keeps each until its JavaScript function has been collected. */
export class Callbacks {
  private readonly byHandle = new Map<number, WeakRef<Callback>>();
  private readonly signatures = new Map<number, Signature>();
  /**
   * All scripts share one registry: V8 may stop running every finalizer once a registry with work pending is
   * itself collected.
   */
  private static readonly finalizer = new FinalizationRegistry<[ScriptRef, number]>(([ref, handle]) =>
    ref.callbacks?.onCollected(handle),
  );
  private readonly pending = new Map<number, PendingCall>();
  private readonly ref: ScriptRef = { callbacks: this };
  /** The declared results of the asynchronous callbacks that are running, by call id. */
  private readonly results = new Map<number, Shape | undefined>();
  private lastCallId = 0;
  /** How the last synchronous callback has ended. */
  private outcome: [value: unknown, problem?: string] | undefined;

  constructor(
    private readonly vm: Vm,
    private readonly hostModule: HostModule,
    private readonly reader: Reader,
    private readonly writer: Writer,
    private readonly route: HostRoute,
    private readonly isCalledFromLua: () => boolean,
  ) {}

  read(signature: Signature, index: number): Callback {
    const { vm, hostModule, ref } = this;
    hostModule.push("handleOf");
    vm.api.lua_pushvalue(vm.L, index);
    vm.pushInteger(signature.id);
    hostModule.call(2, 1);
    const handle = vm.numberAt(-1)!;
    vm.api.lua_settop(vm.L, -2);

    const known = this.byHandle.get(handle)?.deref();
    if (known !== undefined) return known;
    const callback = createCallback(ref, handle, signature);
    this.byHandle.set(handle, new WeakRef(callback));
    this.signatures.set(handle, signature);
    handles.set(callback, { ref, handle });
    Callbacks.finalizer.register(callback, [ref, handle]);
    return callback;
  }

  push(callback: Function): void {
    const { vm, hostModule } = this;
    const known = handles.get(callback);
    if (known?.ref !== this.ref)
      throw new TypeMismatch("only a function that came from this script can go back to it");
    hostModule.push("functionOf");
    vm.pushInteger(known.handle);
    hostModule.call(1, 1);
  }

  /**
   * Throws only if Lua is further down the stack to catch the error. Thrown from a timer or an event, it would
   * end the process.
   */
  call(handle: number, { result }: Signature, values: unknown[]): unknown {
    this.route.send({ type: "hostCallback", handle, values });
    const [value, problem] = this.outcome ?? [];
    this.outcome = undefined;
    if (problem !== undefined) {
      const error = new ScriptError(problem);
      if (this.isCalledFromLua()) throw error;
      this.route.send({ type: "hostError", report: reportOf(error) });
    }
    return value ?? zeroValue(result);
  }

  start(handle: number, values: unknown[]): Promise<unknown> {
    const callId = ++this.lastCallId;
    const promise = new Promise((resolve, reject) => this.pending.set(callId, { resolve, reject }));
    this.route.send({ type: "hostCallback", handle, values, callId });
    return promise;
  }

  signatureOf(handle: number): Signature {
    return this.signatures.get(handle)!;
  }

  run({ handle, values, callId }: HostEvent & { type: "hostCallback" }): void {
    if (callId === undefined) this.outcome = this.runNow(handle, values);
    else this.runAsTask(handle, values, callId);
  }

  /** Lua calls this with the id that `runAsTask` gave it, whether the callback succeeded, and its result or report. */
  finish(): void {
    const { vm } = this;
    const callId = vm.numberAt(1)!;
    const result = this.results.get(callId);
    if (!vm.booleanAt(2)) return this.settle(callId, undefined, vm.textAt(3));
    const [value, problem] = result === undefined ? [] : this.readResult(result, 3);
    this.settle(callId, value, problem);
  }

  release(handle: number): void {
    const { vm, hostModule } = this;
    this.byHandle.delete(handle);
    this.signatures.delete(handle);
    hostModule.enter(() => {
      hostModule.push("release");
      vm.pushInteger(handle);
      hostModule.call(1, 0);
    });
  }

  onCollected(handle: number): void {
    // Lua may have passed the function again since its first callback was collected.
    if (this.byHandle.get(handle)?.deref() === undefined) this.route.send({ type: "hostRelease", handle });
  }

  close(): void {
    this.ref.callbacks = undefined;
    for (const { reject } of this.pending.values()) reject(new ScriptError(CLOSED));
  }

  private runNow(handle: number, args: unknown[]): [value: unknown, problem?: string] {
    const { vm, hostModule } = this;
    const signature = this.signatureOf(handle);
    const { result } = signature;
    let value: unknown;
    let problem: string | undefined;
    const hasRun = hostModule.enter(() => {
      hostModule.push("call");
      vm.pushInteger(handle);
      problem = this.pushArguments(signature, args);
      if (problem !== undefined) return;
      const wasAsked = hostModule.script.isAskedForResult;
      hostModule.script.isAskedForResult ||= result !== undefined;
      hostModule.call(vm.api.lua_gettop(vm.L) - 1, 2);
      hostModule.script.isAskedForResult = wasAsked;
      const outcome = vm.numberAt(1);
      if (outcome === Outcome.Failed) problem = vm.textAt(2);
      else if (result === undefined) return;
      else if (outcome === Outcome.Returned) [value, problem] = this.readResult(result, 2);
      else if (outcome === Outcome.Waiting)
        problem = "the callback waits, but the host needs its result at once; asyncCallback can wait";
    });
    return [value, hasRun ? problem : NOT_RUN];
  }

  private runAsTask(handle: number, args: unknown[], callId: number): void {
    const { vm, hostModule } = this;
    const signature = this.signatureOf(handle);
    this.results.set(callId, signature.result);
    const hasRun = hostModule.enter(() => {
      hostModule.push("start");
      vm.pushInteger(handle);
      vm.pushInteger(callId);
      const problem = this.pushArguments(signature, args);
      if (problem === undefined) hostModule.call(vm.api.lua_gettop(vm.L) - 1, 0);
      else this.settle(callId, undefined, problem);
    });
    if (!hasRun) this.settle(callId, undefined, NOT_RUN);
  }

  /** In a replay no host has the promise. */
  private settle(callId: number, value: unknown, problem: string | undefined): void {
    const pending = this.pending.get(callId);
    this.pending.delete(callId);
    this.results.delete(callId);
    if (problem === undefined) pending?.resolve(value);
    else pending?.reject(new ScriptError(problem));
  }

  private pushArguments({ parameters }: Signature, args: unknown[]): string | undefined {
    const { vm, writer } = this;
    const count = (parameters ?? args).length;
    vm.api.luaL_checkstack(vm.L, count + MIN_STACK, 0);
    for (let index = 0; index < count; index++) {
      try {
        if (parameters === undefined) writer.pushUntyped(args[index]);
        else writer.push(parameters[index], args[index]);
      } catch (thrown) {
        if (!(thrown instanceof TypeMismatch)) throw thrown;
        return thrown.about(`bad argument #${index + 1} to a callback`);
      }
    }
    return undefined;
  }

  private readResult(result: Shape, index: number): [value: unknown, problem?: string] {
    try {
      return [this.reader.read(result, index)];
    } catch (thrown) {
      if (!(thrown instanceof TypeMismatch)) throw thrown;
      return [undefined, thrown.about("bad result of a callback")];
    }
  }
}
