import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadGame } from "../game/game.js";
import { settingsJsonSchema } from "../game/settings.js";
import { luaAnnotations, typescriptTypes } from "../protocol/index.js";
import { standardLog } from "../script/node-output.js";

export function run(folder: string, { out = join(folder, "generated") }: { out?: string }): void {
  const { schema } = loadGame(folder, standardLog).protocol;
  const files = {
    "protocol.d.ts": typescriptTypes(schema),
    "protocol.lua": luaAnnotations(schema),
    "protocol.json": `${JSON.stringify(schema)}\n`,
    "tidewire.schema.json": `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`,
  };
  mkdirSync(out, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(out, name), text);
    console.log(`Wrote ${join(out, name)}`);
  }
}
