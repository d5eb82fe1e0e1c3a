#!/usr/bin/env node
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const main = new URL("../dist/cli/main.js", import.meta.url);

// A package always has `dist/`. A clone has it after its first install.
if (existsSync(main)) await import(main.href);
else {
  const clone = fileURLToPath(new URL("..", import.meta.url));
  console.error(`error: tidewire has not been built yet. Run \`npm install\` in ${clone}, and try again.`);
  process.exitCode = 1;
}
