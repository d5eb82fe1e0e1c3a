import { NO_LIMITS } from "../../core/codec/codec.js";
import type { Field, MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { findStateType } from "../../core/replica/state-type.js";
import { downLimits } from "../../core/rpc/calls.js";
import type { RoomContext } from "../../server/room/context.js";
import { HiddenFields } from "./replication/hidden-fields.js";
import { StateFields } from "./replication/state-fields.js";
import { withOnlyField } from "./state-types.js";

/** A `problem` continues the path of the value that was checked, as in `.count: expected an integer`. */
export type Checked = { decoded?: unknown; bytes?: number; problem?: string };

/** Checks and encodes the states of one room's entities, for Lua and TypeScript alike. */
export class States {
  constructor(private readonly room: RoomContext) {}

  /** Returns undefined for an entity that has no state. A mistake throws. */
  create(
    typeName: string | undefined,
    message: unknown,
    ownerOnly?: Iterable<string>,
  ): StateFields | undefined {
    if (typeName === undefined) {
      if (message !== undefined) throw new InputError("a state needs a stateType: the name of its message");
      if (ownerOnly !== undefined)
        throw new InputError("only an entity with a state has fields to keep for its owner");
      return undefined;
    }
    const type = this.typeNamed(typeName);
    const state = new StateFields(
      type.name,
      ownerOnly === undefined ? undefined : new HiddenFields(type, ownerOnly),
    );
    this.assign(state, message);
    return state;
  }

  /** Replaces the whole state. A mistake throws, and changes nothing. */
  assign(state: StateFields, message: unknown): void {
    const { runtime, settings, world } = this.room;
    const type = this.typeOf(state);
    const bytes = runtime.codec.encode(type, message, downLimits(settings.limits));
    if (bytes === undefined) throw new InputError(runtime.codec.encodeFault().describe(type.name));
    state.assign(bytes);
    world.markChanged();
  }

  /** The state as clients read it, with its defaults, and its type in the room's present protocol. */
  read(state: StateFields): { decoded: unknown; type: MessageType } {
    const type = this.typeOf(state);
    return { decoded: this.decode(type, state.bytes()), type };
  }

  /**
   * Checks a message that holds one field of `type`, and that lies `depth` levels down in a state.
   * A problem's path leaves out the first `skippedSteps`.
   */
  checkField(
    type: MessageType,
    field: Field | undefined,
    depth: number,
    skippedSteps: number,
    message: unknown,
  ): Checked {
    const single = withOnlyField(type, field);
    const limits = downLimits(this.room.settings.limits);
    limits.depth -= depth;
    const bytes = this.room.runtime.codec.encode(single, message, limits);
    if (bytes === undefined) return { problem: this.describeFault(skippedSteps) };
    // The length of each enclosing message, and of a packed list, may take a few bytes more.
    return { decoded: this.decode(single, bytes), bytes: bytes.length + 4 * (depth + 1) };
  }

  /** Checks the size of a whole state. */
  measure(type: MessageType, message: unknown): { freeBytes?: number; problem?: string } {
    const limits = downLimits(this.room.settings.limits);
    const bytes = this.room.runtime.codec.encode(type, message, limits);
    return bytes === undefined
      ? { problem: this.describeFault(0) }
      : { freeBytes: limits.bytes - bytes.length };
  }

  /** Takes a message that holds one top-level field, whose every part was checked when it was assigned. */
  encodeField(state: StateFields, type: MessageType, field: Field, message: unknown): void {
    state.assignField(
      field.tag >>> 3,
      this.room.runtime.codec.encode(withOnlyField(type, field), message, NO_LIMITS)!,
    );
  }

  /** How much the state can grow before it is too large for a message. */
  freeBytes(state: StateFields): number {
    return this.room.settings.limits.downBytes - state.size;
  }

  private decode(type: MessageType, bytes: Uint8Array): unknown {
    const { codec } = this.room.runtime;
    const message = codec.decode(type, bytes, NO_LIMITS, true);
    if (message === undefined) throw new InputError(codec.decodeFault().describe(type.name));
    return message;
  }

  private describeFault(skippedSteps: number): string {
    const { downBytes, depth } = this.room.settings.limits;
    const fault = this.room.runtime.codec.encodeFault();
    if (fault.kind === "too-large")
      return `: the state would be larger than the limit of ${downBytes} bytes, or nested deeper than ${depth} levels`;
    fault.steps.length = Math.max(fault.steps.length - skippedSteps, 0);
    return fault.describe("");
  }

  private typeOf(state: StateFields): MessageType {
    const type = this.typeNamed(state.typeName);
    state.followType(type);
    return type;
  }

  private typeNamed(name: string): MessageType {
    const type = findStateType(this.room.game.protocol, name);
    if (typeof type === "string") throw new InputError(type);
    return type;
  }
}
