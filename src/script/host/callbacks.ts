import { inertValue } from "../../api/host/inert.js";
import type { Shape, Signature } from "../../api/host/shapes.js";
import { MIN_STACK } from "../../vm/wasmoon/lua-api.js";
import type { Vm } from "../../vm/vm.js";
import { Mismatch, reportOf, ScriptError } from "./errors.js";
import type { Library } from "./library.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

type Callback = (...args: unknown[]) => unknown;

/** What `call` in host.lua returns first. */
const enum Outcome {
  Silenced,
  Failed,
  Waiting,
  Returned,
}

interface Unfinished {
  result: Shape | undefined;
  resolve: (value: unknown) => void;
  reject: (error: Error) => void;
}

/** All that a callback holds of its script. It is emptied when the script ends. */
interface ScriptRef {
  callbacks: Callbacks | undefined;
}

const NOT_RUN = "the callback has ended its script, or met a stack overflow or a lack of memory";
const CLOSED = "the callback's script has ended";

/** Outside the class, so that a callback which the host keeps holds nothing of a script that has ended. */
function createCallback(ref: ScriptRef, handle: number, signature: Signature): Callback {
  if (signature.isAsync) {
    return (...args) =>
      ref.callbacks?.start(handle, signature, args) ?? Promise.reject(new ScriptError(CLOSED));
  }
  return (...args) =>
    ref.callbacks === undefined ? inertValue(signature.result) : ref.callbacks.call(handle, signature, args);
}

/** The Lua functions that the host holds. Lua keeps each until its JavaScript function has been collected. */
export class Callbacks {
  private readonly byHandle = new Map<number, WeakRef<Callback>>();
  private readonly handles = new WeakMap<Function, number>();
  /** One for all scripts: V8 may stop running every finalizer once a registry with work pending is itself collected. */
  private static readonly finalizer = new FinalizationRegistry<[ScriptRef, number]>(([ref, handle]) =>
    ref.callbacks?.release(handle),
  );
  private readonly unfinished = new Map<number, Unfinished>();
  private readonly ref: ScriptRef = { callbacks: this };
  private lastTicket = 0;

  constructor(
    private readonly vm: Vm,
    private readonly library: Library,
    private readonly reader: Reader,
    private readonly writer: Writer,
    private readonly isUnderLua: () => boolean,
  ) {}

  read(signature: Signature, index: number): Callback {
    const { vm, library, ref } = this;
    library.push("handleOf");
    vm.api.lua_pushvalue(vm.L, index);
    vm.pushInteger(signature.id);
    library.call(2, 1);
    const handle = vm.numberAt(-1)!;
    vm.api.lua_settop(vm.L, -2);

    const known = this.byHandle.get(handle)?.deref();
    if (known !== undefined) return known;
    const callback = createCallback(ref, handle, signature);
    this.byHandle.set(handle, new WeakRef(callback));
    this.handles.set(callback, handle);
    Callbacks.finalizer.register(callback, [ref, handle]);
    return callback;
  }

  push(callback: Function): void {
    const { vm, library } = this;
    const handle = this.handles.get(callback);
    if (handle === undefined)
      throw new Mismatch("only a function that came from this script can go back to it");
    library.push("functionOf");
    vm.pushInteger(handle);
    library.call(1, 1);
  }

  /** Throws only where Lua is underneath to catch it: in a timer or an event, a script's error would end the process. */
  call(handle: number, signature: Signature, args: unknown[]): unknown {
    const { vm, library } = this;
    const { result } = signature;
    let value: unknown;
    let problem: string | undefined;
    const hasRun = library.enter(() => {
      library.push("call");
      vm.pushInteger(handle);
      problem = this.pushArguments(signature, args);
      if (problem !== undefined) return;
      library.call(vm.api.lua_gettop(vm.L) - 1, 2);
      const outcome = vm.numberAt(1);
      if (outcome === Outcome.Failed) problem = vm.textAt(2);
      else if (result === undefined) return;
      else if (outcome === Outcome.Returned) [value, problem] = this.readResult(result, 2);
      else if (outcome === Outcome.Waiting)
        problem = "the callback waits, but the host needs its result at once; asyncCallback can wait";
    });
    if (!hasRun) problem = NOT_RUN;
    if (problem !== undefined) {
      const error = new ScriptError(problem);
      if (this.isUnderLua()) throw error;
      library.logError(reportOf(error));
    }
    return value ?? inertValue(result);
  }

  start(handle: number, signature: Signature, args: unknown[]): Promise<unknown> {
    const { vm, library } = this;
    const ticket = ++this.lastTicket;
    const promise = new Promise((resolve, reject) =>
      this.unfinished.set(ticket, { result: signature.result, resolve, reject }),
    );
    const hasRun = library.enter(() => {
      library.push("start");
      vm.pushInteger(handle);
      vm.pushInteger(ticket);
      const problem = this.pushArguments(signature, args);
      if (problem === undefined) library.call(vm.api.lua_gettop(vm.L) - 1, 0);
      else this.take(ticket).reject(new ScriptError(problem));
    });
    if (!hasRun && this.unfinished.has(ticket)) this.take(ticket).reject(new ScriptError(NOT_RUN));
    return promise;
  }

  /** Lua calls this with a ticket from `start`, whether the callback ended well, and its result or report. */
  finish(): void {
    const { vm } = this;
    const { result, resolve, reject } = this.take(vm.numberAt(1)!);
    if (!vm.booleanAt(2)) return reject(new ScriptError(vm.textAt(3)));
    const [value, problem] = result === undefined ? [] : this.readResult(result, 3);
    if (problem === undefined) resolve(value);
    else reject(new ScriptError(problem));
  }

  close(): void {
    this.ref.callbacks = undefined;
    for (const { reject } of this.unfinished.values()) reject(new ScriptError(CLOSED));
  }

  private take(ticket: number): Unfinished {
    const unfinished = this.unfinished.get(ticket)!;
    this.unfinished.delete(ticket);
    return unfinished;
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
        if (!(thrown instanceof Mismatch)) throw thrown;
        return thrown.about(`bad argument #${index + 1} to a callback`);
      }
    }
    return undefined;
  }

  private readResult(result: Shape, index: number): [value: unknown, problem?: string] {
    try {
      return [this.reader.read(result, index)];
    } catch (thrown) {
      if (!(thrown instanceof Mismatch)) throw thrown;
      return [undefined, thrown.about("bad result of a callback")];
    }
  }

  release(handle: number): void {
    // Lua may have passed the function again since its first callback was collected.
    if (this.byHandle.get(handle)?.deref() !== undefined) return;
    this.byHandle.delete(handle);
    const { vm, library } = this;
    library.enter(() => {
      library.push("release");
      vm.pushInteger(handle);
      library.call(1, 0);
    });
  }
}
