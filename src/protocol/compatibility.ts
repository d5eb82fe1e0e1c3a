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

/** What protobuf takes an absent field for, as text. It is undefined for a field that never reads as a default. */
function defaultOf(schema: Schema, field: FieldSchema): string | undefined {
  const { label, type, ref } = field;
  if ((label !== "implicit" && label !== "optional") || field.oneof !== undefined) return undefined;
  if (type === "enum") return String(field.default ?? schema.enums[ref!].values[0].number);
  if (type === "string" || type === "bytes") return JSON.stringify(field.default ?? "");
  return String(field.default ?? (type === "bool" ? false : 0));
}

/**
 * Each change that would have a peer with the old protocol misread the new one, or be misread.
 * `stateTypes` comes from `stateTypesIn`, for the scripts that go with the new protocol.
 */
export function breakingChanges(before: Schema, after: Schema, stateTypes: readonly string[] = []): string[] {
  const asNumbered = (schema: Schema): Numbered[] =>
    schema.ids.map(({ constant, id }) => ({ name: constant, number: id }));
  const problems = renumberings("", "id", asNumbered(before), asNumbered(after));
  /** Pairs of types that travel in the same place. A set's loop also sees what is added during it. */
  const pairs = new Set<string>();

  function compareEnums(old: EnumSchema, fresh: EnumSchema): void {
    problems.push(...renumberings(`${fresh.name}.`, "value", old.values, fresh.values));
  }

  function compareMessages(old: MessageSchema, fresh: MessageSchema): void {
    problems.push(...renumberings(`${fresh.name}.`, "field number", old.fields, fresh.fields));
    const oldFields = new Map(old.fields.map((field) => [field.number, field]));
    const freshFields = new Map(fresh.fields.map((field) => [field.number, field]));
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
      const [oldDefault, freshDefault] = [defaultOf(before, was), defaultOf(after, now)];
      if (oldDefault !== undefined && freshDefault !== undefined && oldDefault !== freshDefault)
        problems.push(`the default of ${name} has changed from ${oldDefault} to ${freshDefault}`);
      if (was.ref !== undefined)
        pairs.add(`${was.type === "enum" ? "enum" : "message"} ${was.ref} ${now.ref}`);
    }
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
