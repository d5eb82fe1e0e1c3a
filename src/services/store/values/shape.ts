// A shape is the part of a protocol that a collection's documents use. The store keeps the union of all the shapes
// that have been written, and so can tell whether a new protocol would misread a document.

import type { EnumSchema, FieldSchema, MessageSchema, TypeName } from "../../../core/codec/schema.js";

/** The document's own message is the first. */
export interface Shape {
  messages: MessageSchema[];
  enums: EnumSchema[];
}

/** Types of one family have the same values, and so the same JSON. */
const FAMILIES: Partial<Record<TypeName, TypeName>> = {
  sint32: "int32",
  sfixed32: "int32",
  fixed32: "uint32",
  sint64: "int64",
  sfixed64: "int64",
  fixed64: "uint64",
  group: "message",
};

const WIDENINGS = new Set(["int32 int64", "uint32 int64", "uint32 uint64", "float double"]);

function holdsAllOf(now: TypeName | undefined, was: TypeName | undefined): boolean {
  const [wide, narrow] = [now, was].map((type) => type && (FAMILIES[type] ?? type));
  return wide === narrow || WIDENINGS.has(`${narrow} ${wide}`);
}

function describeType({ label, key, type }: FieldSchema): string {
  if (label === "map") return `map<${key}, ${type}>`;
  return label === "list" ? `repeated ${type}` : type;
}

function isSameKind(was: FieldSchema, now: FieldSchema): boolean {
  const isSameList = (was.label === "list") === (now.label === "list");
  return isSameList && holdsAllOf(now.key, was.key) && holdsAllOf(now.type, was.type);
}

/** Documents hold their fields by name. So a new number is harmless, and a new name loses the value. */
function findFieldProblem(now: FieldSchema, old: MessageSchema, fresh: MessageSchema): string | undefined {
  const storedAs = ({ name }: FieldSchema): FieldSchema | undefined =>
    old.fields.find((own) => own.name === name);
  const was = storedAs(now);
  if (now.label === "required" && was?.label !== "required") return "is required, and documents may lack it";
  if (was === undefined) {
    const former = old.fields.find(({ number }) => number === now.number);
    const isRenamed = former !== undefined && !fresh.fields.some(({ name }) => name === former.name);
    return isRenamed ? `has the number of ${former.name}, under which name its value is stored` : undefined;
  }
  if (!isSameKind(was, now)) return `has changed from ${describeType(was)} to ${describeType(now)}`;
  if (`${was.default || ""}` !== `${now.default || ""}`) return "has another default";
  const rival = fresh.fields.find((other) => {
    if (other === now || now.oneof === undefined || other.oneof !== now.oneof) return false;
    const stored = storedAs(other);
    return stored !== undefined && (was.oneof === undefined || stored.oneof !== was.oneof);
  });
  return rival && `shares a oneof with ${rival.name}, and documents may have both`;
}

/** Documents hold an enum's numbers. A number with a new name may have a new meaning. */
function findEnumProblems(old: EnumSchema, fresh: EnumSchema): string[] {
  const oldNumbers = new Map(old.values.map(({ name, number }) => [name, number]));
  const freshNames = new Set(fresh.values.map(({ name }) => name));
  const gone = new Map(old.values.map(({ name, number }) => [number, name]));
  for (const { name, number } of old.values) if (freshNames.has(name)) gone.delete(number);
  return fresh.values.flatMap(({ name, number }) => {
    const was = oldNumbers.get(name);
    if (was !== undefined)
      return was === number ? [] : `${fresh.name}.${name} has moved from ${was} to ${number}`;
    return gone.has(number)
      ? `${fresh.name}.${name} has the number that is stored for ${gone.get(number)}`
      : [];
  });
}

/** Numbers the pairs of a stored type and a current one, in the order in which they are reached. Either may be missing. */
class Pairs {
  readonly list: [stored: number | undefined, current: number | undefined][] = [];
  private readonly indices = new Map<string, number>();

  indexOf(stored: number | undefined, current: number | undefined): number {
    const key = `${stored} ${current}`;
    if (!this.indices.has(key)) this.indices.set(key, this.list.push([stored, current]) - 1);
    return this.indices.get(key)!;
  }
}

function unionByName<Item extends { name: string; number: number }>(
  old: Item[] = [],
  fresh: Item[] = [],
): Item[] {
  const names = new Set(fresh.map(({ name }) => name));
  return [...fresh, ...old.filter(({ name }) => !names.has(name))];
}

/**
 * The union of what is stored with the message `root` of `current`, and each way in which that message would misread
 * a stored document. Without `stored`, it is the message's own shape.
 */
export function mergeShapes(
  stored: Shape | undefined,
  current: Shape,
  root = 0,
): { shape: Shape; problems: string[] } {
  const shape: Shape = { messages: [], enums: [] };
  const problems: string[] = [];
  const [messages, enums] = [new Pairs(), new Pairs()];
  messages.indexOf(stored && 0, root);

  // This loop also sees the pairs that it adds.
  for (const [oldIndex, freshIndex] of messages.list) {
    const [old, fresh] = [
      stored?.messages[oldIndex ?? -1],
      current.messages[freshIndex ?? -1] as MessageSchema | undefined,
    ];
    const all = unionByName(old?.fields, fresh?.fields).sort((first, second) => first.number - second.number);
    const fields = all.map((field): FieldSchema => {
      const { name, number, type, key, oneof } = field;
      const isCurrent = fresh?.fields.includes(field) === true;
      const problem = isCurrent && old !== undefined ? findFieldProblem(field, old, fresh) : undefined;
      if (problem !== undefined) problems.push(`${fresh!.name}.${name} ${problem}`);
      const was = problem === undefined ? old?.fields.find((own) => own.name === name) : undefined;
      const pairs = type === "enum" ? enums : messages;
      const ref =
        field.ref === undefined ? undefined : pairs.indexOf(was?.ref, isCurrent ? field.ref : undefined);
      const label = field.label === "required" && !isCurrent ? "optional" : field.label;
      return { name, number, label, type, ref, key, oneof, default: field.default };
    });
    shape.messages.push({ name: (fresh ?? old!).name, fields });
  }

  for (const [oldIndex, freshIndex] of enums.list) {
    const [old, fresh] = [
      stored?.enums[oldIndex ?? -1],
      current.enums[freshIndex ?? -1] as EnumSchema | undefined,
    ];
    if (old !== undefined && fresh !== undefined) problems.push(...findEnumProblems(old, fresh));
    const { name, closed } = fresh ?? old!;
    shape.enums.push({ name, values: unionByName(old?.values, fresh?.values), closed });
  }
  return { shape, problems: [...new Set(problems)] };
}
