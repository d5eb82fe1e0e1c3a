import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readDeclarations } from "../game/declarations/index.js";
import { loadGame } from "../game/game.js";
import { hostAnnotations } from "../game/host-annotations.js";
import { CLIENT_HOST, SERVER_HOST } from "../game/host-bundle.js";
import { settingsJsonSchema } from "../game/settings.js";
import { luaAnnotations, typescriptTypes } from "../protocol/index.js";
import { standardLog } from "../script/node-output.js";

const HOSTS = { "server-host.lua": SERVER_HOST, "client-host.lua": CLIENT_HOST };

export async function run(
  folder: string,
  { out = join(folder, "generated") }: { out?: string },
): Promise<void> {
  const game = loadGame(folder, standardLog);
  const { schema } = game.protocol;
  const files: Record<string, string> = {
    "protocol.d.ts": typescriptTypes(schema),
    "protocol.lua": luaAnnotations(schema),
    "protocol.json": `${JSON.stringify(schema)}\n`,
    "tidewire.schema.json": `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`,
  };
  for (const [name, path] of Object.entries(HOSTS)) {
    if (game.files.has(path)) files[name] = hostAnnotations(await readDeclarations(folder, path), path);
    else rmSync(join(out, name), { force: true });
  }
  mkdirSync(out, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(out, name), text);
    console.log(`Wrote ${join(out, name)}`);
  }
}
