import { type Codec, NO_LIMITS } from "../codec/codec.js";
import type { MessageType, Protocol } from "../codec/protocol.js";
import type { Log } from "../log.js";
import { didYouMean } from "../nearest.js";
import type { SeenEntity } from "./seen-entity.js";

/** Finds a message by its name, with or without its package. Returns an error's text unless exactly one message matches. */
export function findStateType(
  protocol: Protocol,
  name: string,
  role = "the state's type",
): MessageType | string {
  const exact = protocol.messageNamed(name);
  if (exact !== undefined) return exact;
  const names = protocol.schema.messages.map((message) => message.name);
  const matches = names.filter((full) => full.endsWith(`.${name}`));
  if (matches.length === 1) return protocol.messageNamed(matches[0])!;
  if (matches.length > 1) return `${role} ${name} could be ${matches.join(" or ")}; name it in full`;
  const shortNames = names.map((full) => full.split(".").pop()!);
  return `the protocol has no message ${name} to be ${role}${didYouMean(name, shortNames)}`;
}

/** Returns undefined if the entity has no state, or if this client cannot read the state, which it then logs. */
export function decodeState<Value, Bytes>(
  entity: SeenEntity<Bytes>,
  protocol: Protocol,
  codec: Codec<Value, Bytes>,
  log: Log,
): Value | undefined {
  if (entity.stateType === undefined) return undefined;
  const type = protocol.messageNamed(entity.stateType);
  const state =
    type === undefined
      ? undefined
      : codec.decode(type, entity.predicted?.state() ?? entity.state!, NO_LIMITS, true);
  if (state !== undefined) return state;
  const why =
    type === undefined
      ? `the protocol has no message ${entity.stateType}`
      : codec.decodeFault().describe(type.name);
  log("warn", `The state of entity ${entity.id} could not be read: ${why}`);
  return undefined;
}
