import type { Protocol } from "../codec/protocol.js";
import type { Environment } from "../rpc/calls.js";
import type { Edit } from "./snapshot.js";

export interface UpdatableSnapshot<Bytes> {
  readonly protocol: Protocol;
  updated(edit: Edit<Bytes>): UpdatableSnapshot<Bytes>;
}

/** A client's running script, in WebAssembly or in a native host's own Lua. None of its methods throws. */
export interface ClientLua<Value, Bytes> {
  readonly isRunning: boolean;
  readonly environment: Environment<Value, Bytes>;
  readonly snapshot: UpdatableSnapshot<Bytes>;
  defines(name: string): boolean;
  /** Tries an edit in a dry run, and returns the report if it fails. `finishReload` must follow in the same turn. */
  prepareReload(snapshot: UpdatableSnapshot<Bytes>): string | undefined;
  finishReload(takesEdit: boolean): void;
}
