import { join } from "node:path";
import ts from "typescript";
import { generateApi } from "../api.js";
import { root } from "../tree.js";
import { item } from "./markdown.js";

const ENTRIES = {
  "tidewire/server": "dist/server/index.d.ts",
  "tidewire/client": "dist/client/node.d.ts",
  "tidewire/host": "dist/api/host/index.d.ts",
  "tidewire/testing": "dist/tools/testing/index.d.ts",
};

const INTRODUCTION = `Everything that the package exports. [TypeScript](../typescript.md) shows a server and a client that use it.
\`P\` stands for the game's \`Protocol\`, which \`tidewire gen\` writes. A type that is too long for a line ends in \`…\`, and your editor shows it whole.`;

const LONGEST_TYPE = 240;
const FORMAT = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseAliasDefinedOutsideCurrentScope;

/** The members of these types come from the calls' declarations, whose owners are named as in Lua, in lower case. */
const LUA_OWNERS = new Map([
  ["GameRoom", "ds"],
  ["RoomWorld", "ds.world"],
  ["RoomEntity", "ds.entity"],
  ["RoomCallbacks", "callbacks"],
]);

/** What a room's declarations say of each call and callback, by its owner and its name in TypeScript. */
async function declaredMembers() {
  /** @type {Map<string, { doc?: string, names: string[] }>} */
  const members = new Map();
  for (const { side, declaration } of (await generateApi()).services) {
    if (side === "client") continue;
    for (const [key, { lua, doc, parameters = [] }] of Object.entries(declaration.calls ?? {}))
      members.set(lua.toLowerCase().replace(/[.:]\w+$/, `.${key}`), {
        doc,
        names: parameters.map(([name]) => name),
      });
    for (const [key, { doc, sent, parameters = [] }] of Object.entries(declaration.events ?? {}))
      members.set(`callbacks.${key}`, { doc, names: (sent ?? parameters).map(([name]) => name) });
  }
  return members;
}

export async function typescriptPage() {
  const declared = await declaredMembers();
  const files = Object.values(ENTRIES).map((path) => join(root, path));
  const program = ts.createProgram(files, { module: ts.ModuleKind.NodeNext, strict: true, types: ["node"] });
  const checker = program.getTypeChecker();

  /** @param {ts.Symbol} symbol */
  const docOf = (symbol) => ts.displayPartsToString(symbol.getDocumentationComment(checker));
  /** @param {ts.Symbol} symbol */
  const isOurs = (symbol) =>
    (symbol.declarations ?? []).every(
      (node) =>
        !node.getSourceFile().fileName.includes("/node_modules/") &&
        (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) === 0,
    ) && !/^(#|__)/.test(symbol.name);
  /** @param {string} code */
  const shorten = (code) => {
    const text = code
      .replaceAll(
        /\/\*\*[^]*?\*\/|^(export |declare |function |readonly )+|this: void,? ?|<ArrayBufferLike>|;$/g,
        "",
      )
      .replaceAll(/(\?: [^?;]*?) \| undefined/g, "$1")
      .replaceAll(/\s+/g, " ")
      .replaceAll("`", "'");
    return text.length > LONGEST_TYPE ? `${text.slice(0, LONGEST_TYPE)}…` : text;
  };

  /**
   * A function, a value or a member. The members of an object whose type has no name, such as `room.world`, go below it.
   * @param {ts.Symbol} symbol
   * @param {string} owner The Lua table that has the same members, if there is one.
   * @returns {string}
   */
  function valueItem(symbol, owner = "") {
    const path = `${owner}.${symbol.name}`;
    const doc = docOf(symbol) || declared.get(path)?.doc;
    const written = (symbol.declarations ?? []).filter(
      (node) =>
        ts.isFunctionDeclaration(node) ||
        ts.isInterfaceDeclaration(node.parent) ||
        ts.isMethodDeclaration(node),
    );
    if (written.length > 0 && written.length === symbol.declarations?.length)
      return written.map((node, index) => item(shorten(node.getText()), index === 0 ? doc : "")).join("\n");
    const isOptional = (symbol.flags & ts.SymbolFlags.Optional) !== 0;
    const own = checker.getTypeOfSymbol(symbol);
    const type = isOptional ? own.getNonNullableType() : own;
    const name = `${symbol.name}${isOptional ? "?" : ""}`;
    const signature = type.getCallSignatures().at(0);
    if (signature !== undefined) {
      const names = declared.get(path)?.names ?? [];
      const text = checker.signatureToString(signature, undefined, FORMAT);
      return item(shorten(name + text.replaceAll(/args_(\d)/g, (_, at) => names[Number(at)])), doc);
    }
    const text = checker.typeToString(type, undefined, FORMAT);
    const members = /^\{|^Methods<|^Omit<| & /.test(text) && text.length > 80 ? membersOf(type, path) : [];
    return item(members.length > 0 ? name : shorten(`${name}: ${text}`), doc, members);
  }

  /**
   * @param {ts.Type} type
   * @param {string} owner
   */
  const membersOf = (type, owner) =>
    type.isUnion()
      ? []
      : type.getProperties().flatMap((member) => (isOurs(member) ? valueItem(member, owner) : []));

  /** @param {ts.Symbol} symbol */
  function typeSection(symbol) {
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    const members = membersOf(type, LUA_OWNERS.get(symbol.name) ?? "");
    const text = checker.typeToString(type, undefined, FORMAT | ts.TypeFormatFlags.InTypeAlias);
    const body = members.length > 0 ? members.join("\n") : `\`${shorten(text)}\``;
    return [`### ${symbol.name}`, docOf(symbol), body].filter((part) => part !== "");
  }

  /** @type {Set<ts.Symbol>} */
  const shown = new Set();
  const sections = Object.keys(ENTRIES).flatMap((entry, index) => {
    const module = checker.getSymbolAtLocation(/** @type {ts.Node} */ (program.getSourceFile(files[index])));
    const exported = checker
      .getExportsOfModule(/** @type {ts.Symbol} */ (module))
      .toSorted((a, b) => a.name.localeCompare(b.name, "en"))
      .map((symbol) =>
        (symbol.flags & ts.SymbolFlags.Alias) === 0 ? symbol : checker.getAliasedSymbol(symbol),
      );
    const again = exported.filter((symbol) => shown.has(symbol)).map(({ name }) => `\`${name}\``);
    const own = exported.filter((symbol) => !shown.has(symbol) && shown.add(symbol));
    const isType = (/** @type {ts.Symbol} */ symbol) => (symbol.flags & ts.SymbolFlags.Type) !== 0;
    return [
      `## ${entry}`,
      own
        .filter((symbol) => !isType(symbol))
        .map((symbol) => valueItem(symbol))
        .join("\n"),
      ...(again.length === 0
        ? []
        : [`It also exports these, which are described above: ${again.join(", ")}.`]),
      ...own.filter(isType).flatMap(typeSection),
    ];
  });
  return ["# TypeScript reference", INTRODUCTION, ...sections];
}
