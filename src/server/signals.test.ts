import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { ROOT, start, tempFolder, whenMatched } from "../../test/support/games.js";
import { PROTO } from "../../test/support/stage.js";

async function interrupt(listener: string): Promise<[number | null, string]> {
  const folder = tempFolder({
    "proto/game.proto": PROTO,
    "main.mjs": `import { setTimeout as sleep } from "node:timers/promises";
      import { serve } from "${pathToFileURL(join(ROOT, "dist/server/index.js")).href}";
      ${listener}
      const room = () => ({ onStop: () => sleep(50).then(() => console.log("saved")) });
      const server = await serve({ game: import.meta.dirname, port: 0, room });
      console.log("ready");`,
  });
  const program = start(process.execPath, [join(folder, "main.mjs")]);
  await whenMatched(program, /ready/);
  program.child.kill("SIGINT");
  return [await program.exited, program.stdout];
}

it("lets a TypeScript server save on Ctrl-C", async () => {
  expect(await interrupt("")).toEqual([0, "ready\nsaved\n"]);
});

it("leaves the signal to a program that listens for it", async () => {
  const listener = `process.once("SIGINT", async () => {
    await sleep(300);
    console.log("own");
    await server.close();
    process.exit(7);
  });`;
  expect(await interrupt(listener)).toEqual([7, "ready\nown\nsaved\n"]);
});
