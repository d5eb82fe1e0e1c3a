import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { generateApi, withDocComments } from "./api.js";
import { bundle, bundleByModule, bundleInParts, checkPortable, luaModules } from "./bundle-lua.js";
import { compileToJavaScript } from "./compile.js";
import { writeDist } from "./dist.js";
import { withoutFiller, withShortNames } from "./minify-lua.js";
import { hashSources, writeStamp } from "./stamp.js";
import { root } from "./tree.js";
import { buildLuaWasm } from "../src/vm/wasmoon/build/index.js";

/** @param {string} path */
const read = (path) => readFileSync(join(root, path), "utf8");

/** A folder's definitions for editors, without the file's heading. */
const readDefinitions = (/** @type {string} */ folder) =>
  read(`${folder}/definitions.lua`).replace(/^(--.*\n)+\n/, "");

/** The protocol sits beside `Tidewire.lua`, in whichever folder the project keeps the two. */
const ENGINE_ENTRY = `local name = ...
local folder = type(name) == "string" and name:match("^(.*[./])") or ""
return require("tidewire.engine_rpc")(function()
  return _G.require(folder .. "TidewireProtocol")
end)`;

const ENGINE_NOTICE = `tidewire's Lua library, written by \`tidewire build\`.

${read("LICENSE")}
The module tidewire.lualib_bundle is from typescript-to-lua:

${read("node_modules/typescript-to-lua/LICENSE")}`;

const WASM_NOTICE = `lua.wasm is wasmoon's build of Lua, with bugs fixed, some calls made quicker and counters added to its loops.
Lua is Copyright (C) 1994-2022 Lua.org, PUC-Rio,
under the same terms as wasmoon:

${read("node_modules/wasmoon/LICENSE")}`;

/** docs/games.md promises these. */
const LEAST_BROWSERS = ["chrome111", "firefox119", "safari16.4"];

const sourceHash = hashSources();
const javaScript = compileToJavaScript();
for (const [path, code] of javaScript)
  if (path.endsWith("/declaration.d.ts")) javaScript.set(path, withDocComments(code));
const api = await generateApi();
const modules = new Map([...luaModules(), ...api.modules]);
modules.set("tidewire.inspector.console", read("src/tools/inspector/console.lua"));
for (const name of ["describe", "variables"])
  modules.set(`tidewire.debugger.${name}`, read(`src/tools/debugger/${name}.lua`));
const room = bundleByModule(modules, "tidewire.runtime.room");
const client = bundleInParts(modules, "tidewire.runtime.client");
await checkPortable(modules, ["tidewire.engine_rpc", "tidewire.standalone", "tidewire.love"]);
const engineLibrary = bundle(modules, "tidewire.engine_rpc", ENGINE_ENTRY, ["tidewire.reload"]);
const nativeClient = bundle(modules, "tidewire.standalone", undefined, [
  "tidewire.reload",
  "tidewire.standalone.ed25519",
  "tidewire.services.prediction.portable.built-in",
]);

const forPage = bundleInParts(modules, "tidewire.runtime.client", withShortNames);

const page = await build({
  entryPoints: [join(root, "src/client/page/main.ts")],
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  target: LEAST_BROWSERS,
  define: {
    LUA_LIBRARY: JSON.stringify(withoutFiller(forPage.library)),
    LUA_RELOAD: JSON.stringify(withoutFiller(forPage.reload)),
    // Code that also runs in Node tests for this global, and a page may have one of its own, even an element's id.
    process: "undefined",
  },
  // Players get lua.wasm with this file, and no other that could hold its notice.
  banner: { js: `/*!\n${WASM_NOTICE}*/` },
});

const updaterNotice = ["@noble/curves", "@noble/hashes", "fflate", "idb", "mrmime"]
  .map((name) => `${name}:\n\n${read(`node_modules/${name}/${name === "mrmime" ? "license" : "LICENSE"}`)}`)
  .join("\n");

const updater = await build({
  entryPoints: [join(root, "src/client/page/installed.ts")],
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  target: LEAST_BROWSERS,
  banner: { js: `/*!\n${updaterNotice}*/` },
});

const prediction = await build({
  entryPoints: [join(root, "src/services/prediction/portable/stepper.ts")],
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  target: LEAST_BROWSERS,
});

const inspector = await build({
  entryPoints: [join(root, "src/tools/inspector/page/main.ts")],
  write: false,
  bundle: true,
  format: "esm",
});

/** A tab may have a style sheet of its own, in a folder below the page's. */
const inspectorStyles = [
  "style.css",
  ...readdirSync(join(root, "src/tools/inspector/page"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".css") && name !== "style.css")
    .sort(),
];

/** @type {[string, string | Uint8Array][]} */
const runtime = [
  ["runtime/lua.wasm", buildLuaWasm()],
  ["runtime/lua.wasm.LICENSE", WASM_NOTICE],
  ["runtime/room/library.lua", room.library],
  ["runtime/room/modules.json", JSON.stringify(room.parts)],
  ["runtime/client/library.lua", client.library],
  ["runtime/client/reload.lua", client.reload],
  ["runtime/tables.lua", client.tables],
  ["runtime/testing.lua", bundle(modules, "tidewire.testing.stage", "return require(...)")],
  ["runtime/definitions/api.lua", `${readDefinitions("lua/std")}\n${api.definitions}`],
  ["runtime/definitions/testing.lua", readDefinitions("lua/testing")],
  ["runtime/callbacks.json", JSON.stringify(api.callbacks)],
  ["runtime/page.js", page.outputFiles[0].contents],
  ["runtime/prediction.js", prediction.outputFiles[0].contents],
  ["runtime/updater.js", updater.outputFiles[0].contents],
  ["runtime/Tidewire.lua", `--[[\n${ENGINE_NOTICE}]]\n\n${engineLibrary}`],
  ["runtime/directory.lua", read("src/server/cluster/directory.lua")],
  ["runtime/client.lua", `--[[\n${ENGINE_NOTICE}]]\n\n${nativeClient}`],
  ["runtime/luasocket.lua", `--[[\n${read("LICENSE")}]]\n\n${bundle(modules, "tidewire.luasocket")}`],
  ["runtime/love.lua", `--[[\n${read("LICENSE")}]]\n\n${bundle(modules, "tidewire.love")}`],
  ["runtime/RPCComponent.lua", read("lua/engine_rpc/RPCComponent.lua")],
  ["runtime/inspector/main.js", inspector.outputFiles[0].contents],
  ["runtime/inspector/index.html", read("src/tools/inspector/page/index.html")],
  [
    "runtime/inspector/style.css",
    inspectorStyles.map((name) => read(`src/tools/inspector/page/${name}`)).join(""),
  ],
  ["runtime/debugger/variables.lua", bundle(modules, "tidewire.debugger.variables")],
  ["runtime/inspector/console.lua", bundle(modules, "tidewire.inspector.console")],
];

// The client's library has to run before its names can be listed, so that file is written after the others.
const LIBRARY_NAMES = "runtime/library-names.json";
const files = new Map([...javaScript, ...runtime]);
writeDist(files, LIBRARY_NAMES);
/** @type {unknown} */
const lister = await import(new URL("../dist/tools/publish/library/list-names.js", import.meta.url).href);
const { listNames } = /** @type {typeof import("../src/tools/publish/library/list-names.js")} */ (lister);
writeDist(files.set(LIBRARY_NAMES, JSON.stringify(listNames(api.services))));
writeStamp(sourceHash);
