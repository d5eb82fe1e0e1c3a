import type { Protocol } from "../codec/protocol.js";
import type { Environment } from "../rpc/calls.js";
import type { Edit } from "./snapshot.js";

export interface Editable<Bytes> {
  readonly protocol: Protocol;
  updated(edit: Edit<Bytes>): Editable<Bytes>;
}

/** lua/runtime/client.lua as it runs, in WebAssembly or in a native host's own Lua. None of these throws. */
export interface ClientLua<Value, Bytes> {
  readonly isRunning: boolean;
  readonly environment: Environment<Value, Bytes>;
  readonly snapshot: Editable<Bytes>;
  /** Calls one of the library's functions with plain values. */
  call(name: string, ...args: unknown[]): void;
  /** Calls a global function of the game, if it defines one. `done` is called when that has ended. */
  callGame(name: string, args: unknown[], done: (this: void, hasFailed: boolean) => void): void;
  defines(name: string): boolean;
  /** Tries an edit in a dry run, and returns the report if it fails. `finishReload` must follow in the same turn. */
  prepareReload(snapshot: Editable<Bytes>): string | undefined;
  finishReload(takesEdit: boolean): void;
}
