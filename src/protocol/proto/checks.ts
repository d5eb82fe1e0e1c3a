import { type Place, refuse, where } from "../place.js";
import { feature, option } from "./options.js";
import { type Enum, type Field, INT32, type Message, within } from "./syntax.js";

interface Named {
  name: string;
  place: Place;
}

interface Numbered extends Named {
  number: number;
}

/** `fields` are the message's own and its extensions, which all become keys of one table. */
export function checkMessage(message: Message, fields: Field[]): void {
  checkNamesDiffer(message, [...message.oneofs, ...fields]);
  checkNumbersDiffer(fields, "give it another");
  for (const field of message.fields) {
    checkNotReserved(message, field);
    if (message.extensionRanges.some((range) => within(range, field.number))) {
      refuse(field.place, `${message.name} keeps the number ${field.number} for extensions; use another`);
    }
  }
}

export function checkExtension(message: Message, { number, place }: Field): void {
  if (!message.extensionRanges.some((range) => within(range, number))) {
    refuse(
      place,
      `${message.name} has no room for the extension ${number}; use a number in its "extensions"`,
    );
  }
}

export function checkEnum(type: Enum): void {
  const first = type.values.at(0) ?? refuse(type.place, `${type.name} has no values; give it one`);
  if (first.number !== 0 && feature(type, "enum_type") === "OPEN") {
    refuse(
      first.place,
      `the first value of ${type.name} must be 0, its default; add one above ${first.name}`,
    );
  }
  checkNamesDiffer(type, type.values);
  if (option(type.options, "allow_alias") !== "true") {
    checkNumbersDiffer(type.values, "give it another, or set option allow_alias = true;");
  }
  for (const value of type.values) {
    checkNotReserved(type, value);
    if (!within(INT32, value.number)) {
      refuse(value.place, `${value.name} is out of range; use a number from ${INT32.from} to ${INT32.to}`);
    }
  }
}

function checkNotReserved(owner: Message | Enum, { name, number, place }: Numbered): void {
  if (owner.reserved.names.has(name)) refuse(place, `${owner.name} reserves the name ${name}; use another`);
  if (owner.reserved.numbers.some((range) => within(range, number))) {
    refuse(place, `${owner.name} reserves the number ${number}; use another`);
  }
}

function checkNamesDiffer(owner: Message | Enum, members: Named[]): void {
  const seen = new Map<string, Place>();
  for (const { name, place } of members) {
    const first = seen.get(name);
    if (first) refuse(place, `${owner.name} already has ${name}, at ${where(first)}; rename one of them`);
    seen.set(name, place);
  }
}

function checkNumbersDiffer(members: Numbered[], advice: string): void {
  const seen = new Map<number, Numbered>();
  for (const member of members) {
    const first = seen.get(member.number);
    if (first) {
      const owner = `${first.name} at ${where(first.place)}`;
      refuse(member.place, `${member.name} has the number ${member.number}, as does ${owner}; ${advice}`);
    }
    seen.set(member.number, member);
  }
}
