import type { MessageSchema, Schema } from "../core/codec/schema.js";

const STATE_TYPE = /\b[sS]tateType["'\]\s]*[=:]\s*["'`]([\w.]+)/g;

/** The names that a script gives as an entity's `StateType`, where it writes them out. */
export function stateTypesIn(path: string, bytes: Uint8Array): string[] {
  if (!/\.(lua|[cm]?[jt]s)$/i.test(path)) return [];
  return Array.from(new TextDecoder().decode(bytes).matchAll(STATE_TYPE), (match) => match[1]);
}

function isNamed(message: MessageSchema, name: string): boolean {
  return `.${message.name}`.endsWith(`.${name}`);
}

/** A message that has no id, and is in no other message, can only travel as a state. */
function standaloneMessages({ messages, ids }: Schema): Set<MessageSchema> {
  const standalone = new Set(messages.filter((message) => !isNamed(message, "Packet")));
  for (const { message } of ids) if (message !== undefined) standalone.delete(messages[message]);
  for (const [index, { fields }] of messages.entries()) {
    for (const { type, ref } of fields)
      if (ref !== undefined && type !== "enum" && ref !== index) standalone.delete(messages[ref]);
  }
  return standalone;
}

/** Whether `fresh` is probably `old` in another package, or under another name with most of its fields. */
function resembles(old: MessageSchema, fresh: MessageSchema): boolean {
  if (isNamed(fresh, old.name.split(".").at(-1)!)) return true;
  const kept = old.fields.filter(({ name, number }) =>
    fresh.fields.some((field) => field.number === number && field.name === name),
  );
  return old.fields.length === 0 ? fresh.fields.length === 0 : kept.length * 2 >= old.fields.length;
}

function missingFrom(other: Schema, schema: Schema): MessageSchema[] {
  const names = new Set(other.messages.map(({ name }) => name));
  return schema.messages.filter(({ name }) => !names.has(name));
}

/**
 * An entity's state travels under its message's full name, so an older client cannot read a renamed one. The schema does
 * not say which messages are states. `stateTypes` has those that the scripts name, and standalone messages count too.
 */
export function stateRenamings(before: Schema, after: Schema, stateTypes: readonly string[]): string[] {
  const standalone = standaloneMessages(after);
  const isState = (message: MessageSchema): boolean =>
    standalone.has(message) || stateTypes.some((name) => isNamed(message, name));
  const added = missingFrom(before, after);
  const addedStates = added.filter(isState);
  return missingFrom(after, before).flatMap((old) => {
    const fresh = (isState(old) ? added : addedStates).find((message) => resembles(old, message));
    if (fresh === undefined) return [];
    return `${old.name} seems to be renamed to ${fresh.name}, but a client finds an entity's state by its message's name`;
  });
}
