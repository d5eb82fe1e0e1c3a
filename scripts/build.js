import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { bundle, coreModules, libraryModules } from "./bundle-lua.js";

const root = join(import.meta.dirname, "..");
const runtime = join(root, "dist/runtime");
const licence = readFileSync(join(root, "LICENSE"), "utf8");

/** The protocol sits beside `Tidewire.lua`, in whichever folder the project keeps the two. */
const ENGINE_ENTRY = `local name = ...
local folder = type(name) == "string" and name:match("^(.*[./])") or ""
return require("tidewire.engine")(function()
  return _G.require(folder .. "TidewireProtocol")
end)`;

execFileSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "--noCheck"], {
  cwd: root,
  stdio: "inherit",
});

mkdirSync(runtime, { recursive: true });
copyFileSync(join(root, "node_modules/wasmoon/dist/glue.wasm"), join(runtime, "lua.wasm"));
copyFileSync(join(root, "node_modules/wasmoon/LICENSE"), join(runtime, "lua.wasm.LICENSE"));
copyFileSync(join(root, "lua/engine/RPCComponent.lua"), join(runtime, "RPCComponent.lua"));

const modules = new Map([...libraryModules(root), ...coreModules(root)]);
const library = bundle(modules, ["tidewire.hosted.room", "tidewire.hosted.client"], "return require(...)");
writeFileSync(join(runtime, "library.lua"), library);
writeFileSync(
  join(runtime, "Tidewire.lua"),
  `--[[\ntidewire's Lua library, written by \`tidewire build --target lua\`.\n\n${licence}]]\n\n` +
    bundle(modules, ["tidewire.engine"], ENGINE_ENTRY),
);

await build({
  entryPoints: [join(root, "src/client/page/main.ts")],
  outfile: join(runtime, "page.js"),
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  define: { LUA_LIBRARY: JSON.stringify(library.replace(/^[ ]*(--(?!\[\[).*)?/gm, "")) },
});
