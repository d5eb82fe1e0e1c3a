import { type Codec, NO_LIMITS } from "../../core/codec/codec.js";
import type { MessageType, Protocol } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { findStateType } from "../../core/replica/state-type.js";
import { downLimits } from "../../core/rpc/calls.js";
import type { Limits } from "../../core/settings.js";
import { StateFields } from "./replication/state-fields.js";

/** Checks and encodes the states of one room's entities. A mistake throws, and changes nothing. */
export class States<Value> {
  constructor(
    private readonly protocol: () => Protocol,
    private readonly codec: Codec<Value, Uint8Array>,
    private readonly limits: Limits,
    private readonly onChange: () => void,
  ) {}

  create(typeName: string): StateFields {
    return new StateFields(this.typeNamed(typeName).name);
  }

  /** Returns the message's bytes. */
  assign(state: StateFields, message: Value | undefined): Uint8Array {
    const type = this.typeNamed(state.typeName);
    const bytes = this.codec.encode(type, message, downLimits(this.limits));
    if (bytes === undefined) throw new InputError(this.codec.encodeFault().describe(type.name));
    state.assign(bytes);
    this.onChange();
    return bytes;
  }

  /** The message as clients read it, with its defaults. */
  decode(state: StateFields, bytes: Uint8Array): Value {
    const type = this.typeNamed(state.typeName);
    const message = this.codec.decode(type, bytes, NO_LIMITS, true);
    if (message === undefined) throw new InputError(this.codec.decodeFault().describe(type.name));
    return message;
  }

  private typeNamed(name: string): MessageType {
    const type = findStateType(this.protocol(), name);
    if (typeof type === "string") throw new InputError(type);
    return type;
  }
}
