import type { IdSchema } from "../../core/codec/schema.js";
import { type Place, refuse, where } from "../place.js";
import type { LinkedMessage } from "../proto/link.js";
import { INT32 } from "../proto/syntax.js";
import { chooseMessage } from "./choose.js";
import { type Constant, constantsOf, show } from "./constants.js";
import type { Table } from "./read-tables.js";

function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

function indexByName(messages: LinkedMessage[]): Map<string, LinkedMessage[]> {
  const byName = new Map<string, LinkedMessage[]>();
  for (const message of messages) {
    const { source, schema } = message;
    for (const name of new Set([source.name, schema.name, `.${schema.name}`])) {
      // The game's messages come first, so a game's own `Empty` wins over `google.protobuf.Empty` and is not ambiguous.
      if (!source.file.wellKnown || !byName.has(name)) append(byName, name, message);
    }
  }
  return byName;
}

function refuseUnknown(name: string, messages: LinkedMessage[], place: Place): never {
  const ending = (text: string) => text.replace(/^.*\.|_/g, "").toLowerCase();
  const similar = messages.find(({ source }) => ending(source.name) === ending(name));
  const advice = similar ? `did you mean "${similar.source.name}"?` : "define it in a file under proto/";
  refuse(place, `unknown message "${name}"; ${advice}`);
}

function constantFor(id: number, constants: Constant[], name: string, place: Place): string {
  const [first, second] = [constants.at(0), constants.at(1)];
  if (id === 0) refuse(place, `${name} has the id 0, which means no message; give it an id from 1 up`);
  if (id < 0 || id > INT32.to) refuse(place, `${name} has the id ${id}; use one from 1 to ${INT32.to}`);
  if (!first) refuse(place, `${name} has the id ${id}, which is not in MessageEnum; add a constant for it`);
  if (second) {
    const owner = `${first.name} at ${where(first.place)}`;
    refuse(second.place, `${second.name} has the duplicate id ${id}, as does ${owner}; give it another`);
  }
  return first.name;
}

/** A constant that `MessageName` leaves out, such as `E_NONE` or the end of a range, is not an id. */
export function idsFromTables(
  messageEnum: Table,
  messageName: Table | undefined,
  messages: LinkedMessage[],
  preferredPackage?: string,
): IdSchema[] {
  if (!messageName) {
    refuse({ path: messageEnum.path, line: 1 }, "these ids name no messages; add shared/MessageName.lua");
  }
  const constants = new Map<number, Constant[]>();
  for (const constant of constantsOf(messageEnum)) {
    const { name, number, place } = constant;
    if (number < 0)
      refuse(place, `${name} is ${number}, but negative ids are the library's; use one from 1 up`);
    append(constants, number, constant);
  }

  const byName = indexByName(messages);
  const indexes = new Map(messages.map((message, index) => [message, index]));
  const ids: IdSchema[] = [];
  for (const { key, value, place } of messageName.entries) {
    if (value.type === "function") continue;
    if (key.type !== "integer" || value.type !== "string") {
      refuse(place, `[${show(key)}] = ${show(value)} is not an id and a name; write [MessageEnum.E_X] = "X"`);
    }
    const id = Number(key.text);
    const name = value.text;
    const candidates = byName.get(name);
    if (name === "" || (id === 0 && !candidates && /^(E_)?NONE$/i.test(name))) continue;
    const constant = constantFor(id, constants.get(id) ?? [], name, place);
    if (candidates) {
      const message = chooseMessage(candidates, preferredPackage, place);
      ids.push({ id, constant, name: message.source.name, message: indexes.get(message) });
    } else if (name === "bytes") ids.push({ id, constant, name });
    else refuseUnknown(name, messages, place);
  }
  return ids.sort((a, b) => a.id - b.id);
}
