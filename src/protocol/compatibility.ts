import type { EnumSchema, FieldSchema, MessageSchema, Schema } from "../core/codec/schema.js";
import { stateRenamings } from "./state-renamings.js";

interface Numbered {
  name: string;
  number: number;
}

/** A number that has a new name may be a mere renaming, but it is reported, since nothing can tell a renaming from a new use. */
function renumberings(owner: string, what: string, before: Numbered[], after: Numbered[]): string[] {
  const numberOf = new Map(after.map(({ name, number }) => [name, number]));
  const nameOf = new Map(after.map(({ name, number }) => [number, name]));
  return before.flatMap(({ name, number }) => {
    const now = numberOf.get(name);
    if (now !== undefined)
      return now === number ? [] : `${owner}${name} has moved from ${what} ${number} to ${now}`;
    return nameOf.has(number)
      ? `${owner}${nameOf.get(number)} reuses ${what} ${number}, which was ${name}`
      : [];
  });
}

function shapeOf({ label, key, type }: FieldSchema): string {
  if (label === "map") return `map<${key}, ${type}>`;
  return label === "list" ? `repeated ${type}` : type;
}

/** Older releases have a float's default as it was written, and newer ones have it rounded to 32 bits. */
function floatText(value: number): string {
  const rounded = Math.fround(value);
  const short = Number(rounded.toPrecision(7));
  return String(Math.fround(short) === rounded ? short : rounded);
}

/** What protobuf takes an absent field for, as text. It is undefined for a field that never reads as a default. */
function defaultOf(schema: Schema, field: FieldSchema): string | undefined {
  const { label, type, ref } = field;
  if ((label !== "implicit" && label !== "optional") || field.oneof !== undefined) return undefined;
  if (type === "enum") return String(field.default ?? schema.enums[ref!].values[0].number);
  if (type === "string" || type === "bytes") return JSON.stringify(field.default ?? "");
  if (type === "float" && typeof field.default === "number") return floatText(field.default);
  return String(field.default ?? (type === "bool" ? false : 0));
}

/** The values of one version of an enum that the other lacks, by name and by number. */
function valuesOnlyIn({ values }: EnumSchema, other: EnumSchema): string[] {
  const known = new Set(other.values.flatMap(({ name, number }) => [name, number]));
  return values.filter(({ name, number }) => !known.has(name) && !known.has(number)).map(({ name }) => name);
}

/**
 * A reader keeps only the last field of a oneof, so it loses data if the writer may set two of them. `kept` has the
 * two versions of each field that both have.
 */
function oneofChanges(owner: string, kept: [FieldSchema, FieldSchema][]): string[] {
  const problems = [0, 1].flatMap((side) => {
    const firstMembers = new Map<string, [FieldSchema, FieldSchema]>();
    return kept.flatMap((field) => {
      const { oneof } = field[side];
      if (oneof === undefined) return [];
      const first = firstMembers.get(oneof);
      if (first === undefined) return (firstMembers.set(oneof, field), []);
      const otherOneof = field[1 - side].oneof;
      if (otherOneof !== undefined && otherOneof === first[1 - side].oneof) return [];
      return `${owner}.${first[1].name} and ${field[1].name} are in the same oneof in one version only`;
    });
  });
  if (problems.length > 0) return problems;
  // A sender may leave out a field that has its default, and a oneof then reads as not set.
  const readsAsDefault = (field: FieldSchema): boolean =>
    field.oneof === undefined && (field.label === "implicit" || field.default !== undefined);
  return kept.flatMap(([was, now]) =>
    (was.oneof ?? now.oneof) !== undefined && (readsAsDefault(was) || readsAsDefault(now))
      ? `${owner}.${now.name} has moved ${now.oneof === undefined ? "out of" : "into"} a oneof, where it has no default`
      : [],
  );
}

/**
 * Each change that would have a peer with the old protocol misread the new one, or be misread.
 * `stateTypes` comes from `stateTypesIn`, for the scripts that go with either protocol.
 */
export function breakingChanges(before: Schema, after: Schema, stateTypes: readonly string[] = []): string[] {
  const asNumbered = (schema: Schema): Numbered[] =>
    schema.ids.map(({ constant, id }) => ({ name: constant, number: id }));
  const problems = renumberings("", "id", asNumbered(before), asNumbered(after));
  /** Pairs of types that travel in the same place. A set's loop also sees what is added during it. */
  const pairs = new Set<string>();

  function compareEnums(old: EnumSchema, fresh: EnumSchema): void {
    problems.push(...renumberings(`${fresh.name}.`, "value", old.values, fresh.values));
    for (const name of fresh.closed === true ? valuesOnlyIn(old, fresh) : [])
      problems.push(`${fresh.name}.${name} is removed from a closed enum, so it is dropped when it arrives`);
  }

  function compareMessages(old: MessageSchema, fresh: MessageSchema): void {
    problems.push(...renumberings(`${fresh.name}.`, "field number", old.fields, fresh.fields));
    const oldFields = new Map(old.fields.map((field) => [field.number, field]));
    const freshFields = new Map(fresh.fields.map((field) => [field.number, field]));
    const kept: [FieldSchema, FieldSchema][] = [];
    for (const number of new Set([...oldFields.keys(), ...freshFields.keys()])) {
      const [was, now] = [oldFields.get(number), freshFields.get(number)];
      const name = `${fresh.name}.${(now ?? was)!.name}`;
      if ((was?.label === "required") !== (now?.label === "required"))
        problems.push(`${name} is required in one version only`);
      if (was === undefined || now === undefined) continue;
      if (shapeOf(was) !== shapeOf(now)) {
        problems.push(`${name} has changed from ${shapeOf(was)} to ${shapeOf(now)}`);
        continue;
      }
      kept.push([was, now]);
      if (was.type === "enum" && was.label === "required" && before.enums[was.ref!].closed === true) {
        for (const value of valuesOnlyIn(after.enums[now.ref!], before.enums[was.ref!]))
          problems.push(
            `${name} is required, so an older client refuses a message with the new value ${value}`,
          );
      }
      const [oldDefault, freshDefault] = [defaultOf(before, was), defaultOf(after, now)];
      if (oldDefault !== undefined && freshDefault !== undefined && oldDefault !== freshDefault)
        problems.push(`the default of ${name} has changed from ${oldDefault} to ${freshDefault}`);
      if (was.ref !== undefined)
        pairs.add(`${was.type === "enum" ? "enum" : "message"} ${was.ref} ${now.ref}`);
    }
    problems.push(...oneofChanges(fresh.name, kept));
  }

  const freshIds = new Map(after.ids.map((entry) => [entry.id, entry]));
  for (const old of before.ids) {
    const fresh = freshIds.get(old.id);
    if (fresh === undefined) continue;
    if (old.message !== undefined && fresh.message !== undefined)
      pairs.add(`message ${old.message} ${fresh.message}`);
    else if (old.message !== fresh.message)
      problems.push(`${fresh.constant} has changed from ${old.name} to ${fresh.name}`);
  }
  // Any message may be an entity's state, which travels under its name and needs no id.
  // Broken ids are reported first, because the message that lists the ids would repeat each.
  if (problems.length === 0) {
    const freshIndexes = new Map(after.messages.map(({ name }, index) => [name, index]));
    for (const [index, { name }] of before.messages.entries())
      if (freshIndexes.has(name)) pairs.add(`message ${index} ${freshIndexes.get(name)}`);
  }
  for (const pair of pairs) {
    const [kind, old, fresh] = pair.split(" ");
    if (kind === "enum") compareEnums(before.enums[Number(old)], after.enums[Number(fresh)]);
    else compareMessages(before.messages[Number(old)], after.messages[Number(fresh)]);
  }
  return [...new Set([...problems, ...stateRenamings(before, after, stateTypes)])];
}
