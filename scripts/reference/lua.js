import { generateApi } from "../api.js";
import { importBuilt, item } from "./markdown.js";

/** @import { Call, Declaration, Field, Side } from "../../src/api/declare.js" */

const { LuaTypes } = /** @type {typeof import("../../src/api/lua-types.js")} */ (
  await importBuilt("api/lua-types.js")
);
const { luaFieldName, splitName, unwrap } =
  /** @type {typeof import("../../src/api/read-declaration.js")} */ (
    await importBuilt("api/read-declaration.js")
  );

/** @type {[Side, string][]} */
const SIDES = [
  ["room", "In a room"],
  ["client", "In a client"],
  ["common", "In both"],
];

const INTRODUCTION = `Every call that tidewire gives a game's scripts. [The guides](../../README.md#manual) explain how the calls work together.
The libraries \`Class\`, \`Vector\`, \`Json\` and \`Log\` are in [Scripts](../lua.md), and \`Test\` is in [Testing](../testing.md).

A \`?\` marks a value that may be nil. A call that "waits" suspends its caller until the result is there, while the rest of the room
goes on, so a file's top level cannot make it.`;

const types = new LuaTypes();

/** @param {readonly Field[]} fields */
const documented = (fields) =>
  fields.flatMap(([name, , doc]) => (doc === undefined ? [] : `- \`${name}\`: ${doc}`));

/**
 * @param {Call} call
 * @param {Call[]} others The calls of the same owner.
 */
function callItem(
  { lua, doc, role, effect, raises, isTypedByProtocol, parameters = [], results = [] },
  others,
) {
  if (role !== undefined) {
    const setter = others.find((other) => other.lua === lua && other.role === "set");
    return item(
      types.named([lua, results[0][1]], false, ": "),
      doc,
      setter ? [`- It can be assigned. ${setter.doc}`] : [],
    );
  }
  // A call that is written by hand declares its integers and its flag as `any`, since it checks them itself.
  const own = parameters
    .filter(([name]) => name !== "self")
    .map((field) =>
      isTypedByProtocol && field[1] === "any" && field[0] !== "scope"
        ? /** @type {Field} */ ([field[0], field[0] === "unreliable" ? "boolean?" : "integer"])
        : field,
    );
  const returnsProblem = effect === "waits" && results.length === 1 && !raises;
  const given = types.parametersOf(returnsProblem ? [...results, ["problem", "string?"]] : results, false);
  const signature = `${lua}(${types.parametersOf(own, true)})${given === "" ? "" : ` -> ${given}`}`;
  return item(signature, `${doc}${effect === "waits" ? " It waits." : ""}`, documented([...own, ...results]));
}

/**
 * @param {Declaration[]} declarations Of one side.
 * @param {Map<string, string>} docs What the declarations say of a callback or a class, by its name.
 */
function sideSections(declarations, docs) {
  const calls = declarations.flatMap((declaration) => Object.values(declaration.calls ?? {}));
  const owners = [...new Set(calls.map(({ lua }) => splitName(lua).owner))].toSorted();
  const callbacks = declarations
    .flatMap((declaration) => Object.values(declaration.events ?? {}))
    .flatMap(({ lua, doc, parameters = [] }) =>
      lua === undefined
        ? []
        : item(
            `${lua}(${types.parametersOf(parameters, false)})`,
            doc ?? docs.get(lua),
            documented(parameters),
          ),
    );
  return [
    ...(callbacks.length === 0 ? [] : ["### Callbacks that the game defines", callbacks.join("\n")]),
    ...owners.flatMap((owner) => {
      const own = calls.filter(({ lua }) => splitName(lua).owner === owner);
      const items = own.filter(({ role }) => role !== "set").map((call) => callItem(call, own));
      return [`### ${owner || "Global functions"}`, docs.get(owner) ?? [], items.join("\n")].flat();
    }),
  ];
}

export async function luaPage() {
  const { services, callbacks } = await generateApi();
  const docs = new Map(callbacks.map(({ name, doc }) => [name, doc]));
  for (const { declaration } of services)
    for (const [name, { doc }] of Object.entries(declaration.classes ?? {})) docs.set(name, doc);
  const sections = SIDES.flatMap(([side, title]) => {
    const declarations = services
      .filter((service) => service.side === side)
      .map(({ declaration }) => declaration);
    return [`## ${title}`, ...sideSections(declarations, docs)];
  });
  const records = [];
  for (const [name, { fields, isInput }] of types.records) {
    const lines = fields.map(([key, declared, doc]) => {
      const { type, isOptional } = unwrap(declared);
      const code = `${luaFieldName(key)}${isOptional ? "?" : ""}: ${types.describe(type, isInput)}`;
      return `- \`${code}\`${doc === undefined ? "" : ` ${doc}`}`;
    });
    records.push(`### ${name}\n\n${lines.join("\n")}`);
  }
  return ["# Lua reference", INTRODUCTION, ...sections, "## Options and results", ...records.toSorted()];
}
