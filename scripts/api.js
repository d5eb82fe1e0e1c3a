// Finds each service's declaration, and runs the generators of src/api over them.

import { importSource } from "./compile.js";
import { filesUnder } from "./tree.js";

/** @typedef {import("../src/api/declare.js").DeclaredService} DeclaredService */
/** @typedef {typeof import("../src/api/lua-stubs.js") & typeof import("../src/api/lua-definitions.js")} Generators */

const SIDES = /** @type {const} */ (["common", "room", "client"]);

async function importSources() {
  const names = filesUnder("src/services").flatMap(
    (path) => /^src\/services\/(\w+)\/declaration\.ts$/.exec(path)?.[1] ?? [],
  );
  const contents = [
    'export * from "./src/api/lua-stubs.js";',
    'export * from "./src/api/lua-definitions.js";',
    ...names.map((name) => `import * as ${name} from "./src/services/${name}/declaration.js";`),
    `export const declarations = { ${names.join(", ")} };`,
  ].join("\n");
  const module = await importSource(contents);
  return /** @type {Generators & { declarations: Record<string, Record<string, DeclaredService["declaration"] | undefined>> }} */ (
    module
  );
}

export async function generateApi() {
  const { declarations, writeLuaStubs, writeLateStubs, isLoadedLate, writeLuaDefinitions, gameCallbacks } =
    await importSources();
  /** @type {DeclaredService[]} */
  const services = Object.entries(declarations).flatMap(([name, sides]) =>
    SIDES.flatMap((side) => (sides[side] === undefined ? [] : [{ name, side, declaration: sides[side] }])),
  );
  const moduleOf = (/** @type {DeclaredService} */ { name, side }) => `tidewire.api.${side}.${name}`;
  /** @type {Map<string, string>} */
  const modules = new Map();
  for (const service of services) modules.set(moduleOf(service), writeLuaStubs(service));
  for (const side of ["room", "client"]) {
    const calls = services
      .filter((service) => service.side === side || service.side === "common")
      .map((service) => {
        const module = moduleOf(service);
        if (service.side === "client" || !isLoadedLate(service.declaration)) return module;
        modules.set(`${module}.late`, writeLateStubs(service, module));
        return `${module}.late`;
      })
      .map((module) => `require("${module}")(...)\n`);
    modules.set(`tidewire.api.${side}`, `return function(...)\n${calls.join("")}end\n`);
  }
  return {
    services,
    modules,
    definitions: writeLuaDefinitions(services),
    callbacks: gameCallbacks(services),
  };
}

/**
 * Repeats each `doc` of a declaration's .d.ts as a comment, which editors then show for the TypeScript method.
 * @param {string} types
 */
export function withDocComments(types) {
  return types.replace(/^( *)(readonly \w+: \{\s+readonly doc: "(.*)";)/gm, "$1/** $3 */\n$1$2");
}
