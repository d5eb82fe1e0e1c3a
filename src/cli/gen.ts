import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { byteTools } from "../core/js/bytes.js";
import { readDeclarations } from "../game/declarations/index.js";
import { loadGame } from "../game/game.js";
import { hostAnnotations } from "../game/host-annotations.js";
import { CLIENT_HOST, HOST_LIBRARY, SERVER_HOST } from "../game/host-bundle.js";
import { settingsJsonSchema } from "../game/settings.js";
import { luaTestingAnnotations } from "../protocol/editor/lua-testing.js";
import { tableType } from "../protocol/editor/tables.js";
import { luaAnnotations, typescriptTypes } from "../protocol/index.js";
import { standardLog } from "../script/node-output.js";
import { openTable, tableNameOf } from "../services/tables/portable/compiled-table.js";
import { TEST_FOLDERS } from "../game/test-files.js";

const HOSTS = { "server-host.lua": SERVER_HOST, "client-host.lua": CLIENT_HOST };

export const GENERATED = "generated";

/** The types of `tidewire/host`, for an editor that cannot find an installed tidewire from the game's folder. */
function hostLibraryTypes(): [string, string][] {
  const library = new URL(".", HOST_LIBRARY);
  return readdirSync(library)
    .filter((name) => name.endsWith(".d.ts"))
    .map((name) => [`host/${name}`, readFileSync(new URL(name, library), "utf8")]);
}

/** Returns the names of what it has written. */
export async function writeTypes(folder: string, out: string): Promise<string[]> {
  const game = loadGame(folder, standardLog);
  const { schema } = game.protocol;
  const tables = [...game.tables!].map(([path, bytes]) => {
    const { type, keyField } = openTable(bytes, byteTools);
    return tableType(schema, tableNameOf(path)!, type, keyField);
  });
  const files: Record<string, string> = {
    "protocol.d.ts": typescriptTypes(schema, tables),
    "protocol.lua": luaAnnotations(schema, tables),
    "protocol.json": `${JSON.stringify(schema)}\n`,
    "tidewire.schema.json": `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`,
  };
  for (const [name, path] of Object.entries(HOSTS)) {
    if (game.files.has(path)) files[name] = hostAnnotations(await readDeclarations(folder, path), path);
    else rmSync(join(out, name), { force: true });
  }
  if (TEST_FOLDERS.some((name) => existsSync(join(folder, name))))
    files["testing.lua"] = luaTestingAnnotations();
  const hasHost = Object.values(HOSTS).some((path) => game.files.has(path));
  for (const [name, text] of [...Object.entries(files), ...(hasHost ? hostLibraryTypes() : [])]) {
    mkdirSync(dirname(join(out, name)), { recursive: true });
    writeFileSync(join(out, name), text);
  }
  return [...Object.keys(files), ...(hasHost ? ["host"] : [])];
}

export async function run(
  folder: string,
  { out = join(folder, GENERATED) }: { out?: string },
): Promise<void> {
  for (const name of await writeTypes(folder, out)) console.log(`Wrote ${join(out, name)}`);
}
