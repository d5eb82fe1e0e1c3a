// A stored field that the running code does not know must survive a write, but the script must not see it: it would
// make the document unfit to send. So it is attached to its table or object from outside, and follows that wherever
// the script moves it, even into another document.

import type { Adapter } from "../../../core/codec/codec.js";

/** The extra field of each lenient message. It holds the message's name, a space, and a JSON object. */
export const UNKNOWN_FIELDS = "(unknown fields)";

/** A weak map from a language's messages to its strings, with the lifetimes of `ValueSource` and `ValueSink`. */
export interface Attachments<Value> {
  get(message: Value): Value | undefined;
  set(message: Value, text: Value): void;
}

export interface Leniency {
  /** Set once anything has been attached. Until then, the strict types do. */
  hasAttachments: boolean;
  /** Keys that the encoder passes over, where a message has no such field. */
  ignoredKeys: ReadonlySet<string> | undefined;
}

export function withAttachments<Value>(
  { tools, source, sink }: Adapter<Value, Uint8Array>,
  attachments: Attachments<Value>,
  leniency: Leniency,
): Adapter<Value, Uint8Array> {
  const { field, ownField, hasOnly, keys } = source;
  const { setField } = sink;
  return {
    tools,
    source: {
      ...source,
      field: (message, name) => (name === UNKNOWN_FIELDS ? attachments.get(message) : field(message, name)),
      ownField: (message, name) =>
        name === UNKNOWN_FIELDS ? attachments.get(message) : ownField(message, name),
      // An attachment is no key, and would make up for a wrong key in the count.
      hasOnly: (message, count) =>
        !leniency.hasAttachments && leniency.ignoredKeys === undefined && hasOnly(message, count),
      keys: (message) => keys(message).filter((key) => leniency.ignoredKeys?.has(key) !== true),
    },
    sink: {
      ...sink,
      setField(message, name, value) {
        if (name !== UNKNOWN_FIELDS) return setField(message, name, value);
        leniency.hasAttachments = true;
        attachments.set(message, value);
      },
    },
  };
}
