// The checks of `Predict` on both ends. A page has these before it has loaded the rest of prediction.

import type { MessageType, Protocol } from "../../../core/codec/protocol.js";
import { findStateType } from "../../../core/replica/state-type.js";

export const DEFAULT_RATE = 60;
const HIGHEST_RATE = 240;

export const NOT_IN_STEP =
  "a client moves only an entity that it predicts, and only inside that entity's Step";

export function findInputType(protocol: Protocol, name: string): MessageType | string {
  const type = findStateType(protocol, name, "the input's type");
  if (typeof type === "string" || type.required.length === 0) return type;
  return `${type.name}.${type.required[0].name} is required, but an input must be able to be empty: make the field optional`;
}

/** Returns what is wrong with a definition, if anything is. */
export function checkDefinition(protocol: Protocol, input: string, rate = DEFAULT_RATE): string | undefined {
  if (!(rate >= 1 && rate <= HIGHEST_RATE))
    return `the rate must be from 1 to ${HIGHEST_RATE} inputs a second, not ${rate}`;
  const type = findInputType(protocol, input);
  return typeof type === "string" ? type : undefined;
}
