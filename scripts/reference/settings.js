import { importBuilt } from "./markdown.js";

/**
 * @typedef {object} Schema The part of JSON Schema that the settings use.
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {string[]} [enum]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | boolean} [additionalProperties]
 * @property {Schema | boolean} [items]
 * @property {Schema[]} [anyOf]
 */

const INTRODUCTION = `A game's settings are in its \`tidewire.json\`, which may have comments. Each one is optional unless it says otherwise.
For completion in an editor, add \`"$schema": "generated/tidewire.schema.json"\` and run \`tidewire gen\`.
A name with a dot is inside an object, so \`limits.rooms\` is written as \`{ "limits": { "rooms": 5000 } }\`. \`NAME\` stands for a name of your own.`;

/**
 * The rows of the settings inside an object, a map or a list.
 * @param {Schema} schema
 * @param {string} path
 * @returns {string[]}
 */
function rowsInside({ properties = {}, additionalProperties, items, anyOf = [] }, path) {
  return [
    ...Object.entries(properties).flatMap(([key, schema]) => rowsOf(schema, `${path}.${key}`)),
    ...(typeof additionalProperties === "object" ? rowsInside(additionalProperties, `${path}.NAME`) : []),
    ...(typeof items === "object" ? rowsInside(items, `${path}[]`) : []),
    ...anyOf.flatMap((choice) => rowsInside(choice, path)),
  ];
}

/**
 * @param {Schema} schema
 * @param {string} path
 */
function rowsOf(schema, path) {
  if (schema.description === undefined) throw new Error(`The setting ${path} needs a description`);
  const choices = schema.enum?.map((choice) => `\`"${choice}"\``).join(", ");
  const value = typeof schema.default === "object" ? undefined : JSON.stringify(schema.default);
  const meaning = `${schema.description}${choices === undefined ? "" : ` It is one of ${choices}.`}`;
  return [
    `| \`${path}\` | ${value === undefined ? "" : `\`${value}\``} | ${meaning} |`,
    ...rowsInside(schema, path),
  ];
}

/** @param {string[]} rows */
const table = (rows) => ["| Setting | Default | Meaning |", "| --- | --- | --- |", ...rows].join("\n");

export async function settingsPage() {
  const { settingsJsonSchema } = /** @type {typeof import("../../src/game/settings.js")} */ (
    await importBuilt("game/settings.js")
  );
  const { properties = {} } = /** @type {Schema} */ (settingsJsonSchema());
  const groups = Object.entries(properties)
    .filter(([key]) => key !== "$schema")
    .map(([key, schema]) => ({ key, rows: rowsOf(schema, key) }));
  return [
    "# Settings",
    INTRODUCTION,
    table(groups.flatMap(({ rows }) => (rows.length === 1 ? rows : []))),
    ...groups.flatMap(({ key, rows }) => (rows.length === 1 ? [] : [`## ${key}`, table(rows)])),
  ];
}
