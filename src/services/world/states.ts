import { NO_LIMITS } from "../../core/codec/codec.js";
import type { MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { findStateType } from "../../core/replica/state-type.js";
import { downLimits } from "../../core/rpc/calls.js";
import type { RoomContext } from "../../server/room/context.js";
import { StateFields } from "./replication/state-fields.js";

/** Checks and encodes the states of one room's entities. A mistake throws, and changes nothing. */
export class States {
  constructor(private readonly room: RoomContext) {}

  /** Nothing for an entity that has no state. */
  create(typeName: string | undefined, message: unknown): StateFields | undefined {
    if (typeName !== undefined) return new StateFields(this.typeNamed(typeName).name);
    if (message !== undefined) throw new InputError("a state needs a stateType: the name of its message");
    return undefined;
  }

  /** Returns the message's bytes. */
  assign(state: StateFields, message: unknown): Uint8Array {
    const { runtime, settings, world } = this.room;
    const type = this.typeNamed(state.typeName);
    const bytes = runtime.codec.encode(type, message, downLimits(settings.limits));
    if (bytes === undefined) throw new InputError(runtime.codec.encodeFault().describe(type.name));
    state.assign(bytes);
    world.markChanged();
    return bytes;
  }

  /** The message as clients read it, with its defaults. */
  decode(state: StateFields, bytes = state.bytes()): unknown {
    const { codec } = this.room.runtime;
    const type = this.typeNamed(state.typeName);
    const message = codec.decode(type, bytes, NO_LIMITS, true);
    if (message === undefined) throw new InputError(codec.decodeFault().describe(type.name));
    return message;
  }

  private typeNamed(name: string): MessageType {
    const type = findStateType(this.room.game.protocol, name);
    if (typeof type === "string") throw new InputError(type);
    return type;
  }
}
