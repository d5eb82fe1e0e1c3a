import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join, sep } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT, tempFolder, writeFiles } from "../../../test/support/games.js";
import { programs } from "../../../test/support/programs.js";
import { buildLibrary } from "./build.js";
import { GAME } from "./game.js";

const LIBRARY = [".tidewire-files", "RPCComponent.lua", "Tidewire.lua", "TidewireProtocol.lua"];

const SCRIPTS = {
  "proto/game.proto": GAME["proto/game.proto"],
  "shared/rules.lua": "return 'shared rules'",
  "client/main.lua": "return 'client main'",
  "client/rules.lua": "return 'client rules'",
  "client/index.html": "",
  "server/main.lua": "return 'SECRET main'",
  "server/SECRET/deep/loot.lua": "return 'SECRET loot'",
  "server/host.ts": "",
};

/** Each file's text by its path, and "" for each folder. */
function contents(folder: string): Record<string, string> {
  const read = (path: string) => (statSync(path).isFile() ? readFileSync(path, "utf8") : "");
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return Object.fromEntries(paths.map((path) => [path.replaceAll(sep, "/"), read(join(folder, path))]));
}

function scripts(folder: string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(contents(folder)).filter(([path, text]) => text !== "" && !LIBRARY.includes(path)),
  );
}

it("writes the client by default, with nothing from server/, even over a server's build or through a link", () => {
  const [game, out] = [tempFolder(SCRIPTS), tempFolder({ "Own.lua": "theirs" })];
  symlinkSync(join(game, "server"), join(game, "shared/linked"), "junction");
  for (const side of ["server", "both"]) {
    buildLibrary(game, out, "--side", side);
    expect(JSON.stringify(contents(out))).toContain("SECRET loot");
    buildLibrary(game, out);
    expect(JSON.stringify(contents(out))).not.toContain("SECRET");
    expect(Object.keys(contents(out)).toSorted()).toEqual(
      [...LIBRARY, "Own.lua", "main.lua", "rules.lua"].toSorted(),
    );
    expect(contents(out)["rules.lua"]).toBe("return 'client rules'");
  }
});

it("keeps each side's folder in a build of both", () => {
  const out = tempFolder();
  buildLibrary(tempFolder(SCRIPTS), out, "--side", "both");
  expect(scripts(out)).toEqual({
    "rules.lua": "return 'shared rules'",
    "client/main.lua": "return 'client main'",
    "client/rules.lua": "return 'client rules'",
    "server/main.lua": "return 'SECRET main'",
    "server/SECRET/deep/loot.lua": "return 'SECRET loot'",
  });
});

it("writes nothing over a file that was made or edited by hand, but does not mind other line ends", () => {
  const [game, out] = [tempFolder(SCRIPTS), tempFolder()];
  buildLibrary(game, out);
  writeFiles(
    out,
    Object.fromEntries(LIBRARY.map((path) => [path, contents(out)[path].replaceAll("\n", "\r\n")])),
  );
  buildLibrary(game, out, "--side", "server");
  writeFiles(out, { "main.lua": "edited" });
  const before = contents(out);
  expect(() => buildLibrary(game, out)).toThrow(/edited by hand.*\n.*main\.lua/);
  expect(contents(out)).toEqual(before);
});

it("refuses two files for one place, and an --out that is part of the game", () => {
  const build = (path: string) =>
    buildLibrary(tempFolder({ ...SCRIPTS, [path]: "" }), tempFolder(), "--side", "both");
  expect(() => build("shared/tidewire.lua")).toThrow("the library has a file of this name");
  expect(() => build("shared/server/main.lua")).toThrow("would be written to the same place");
  const game = tempFolder(SCRIPTS);
  expect(() => buildLibrary(game, join(game, "client/lib"))).toThrow("part of the game itself");
});

describe.skipIf(!programs.lua)("on stock Lua 5.4", () => {
  function run(folder: string, code: string): string {
    writeFiles(folder, { "run.lua": code });
    return execFileSync(programs.lua!, ["run.lua"], { cwd: folder, encoding: "utf8" }).replaceAll(
      "\r\n",
      "\n",
    );
  }

  it("carries id tables without their byte-order mark, and defaults of any bytes", () => {
    const game = tempFolder({
      "proto/odd.proto": `\uFEFFsyntax = "proto2";\r\n${String.raw`message Odd {
        optional string text = 1 [default = "\"\\\n\r\0001]]\x7f é 游戏 😀"];
        optional bytes end = 2 [default = "\xff\0"];
        optional double huge = 3 [default = 1e300];
        optional int64 least = 4 [default = -9223372036854775808];
      }`}`,
      "shared/MessageEnum.lua": "\uFEFFMessageEnum = { E_NONE = 0, E_ODD = 2147483647, E_MAX = 9 }\r\n",
      "shared/MessageName.lua": '\uFEFFMessageName = { [MessageEnum.E_ODD] = "Odd" }\r\n',
    });
    const out = tempFolder();
    buildLibrary(game, out);
    const code = String.raw`
      assert(load(io.open("MessageEnum.lua", "rb"):read("a")))()
      require("Tidewire").StartClient()
      Client.Network:RegisterMessage(MessageEnum.E_ODD, nil, function(_, odd)
        print(odd.text == "\"\\\n\r\0001]]\x7f é 游戏 😀", odd["end"] == "\xff\0", odd.huge, odd.least)
      end)
      Client.Network:NtfMessage(2147483647)
      print(MessageEnum.E_MAX, MessageName[2147483647], MessageError.E_SUCCESS)`;
    expect(run(out, code)).toBe("true\ttrue\t1e+300\t-9223372036854775808\n9\tOdd\t0\n");
  });

  it("takes the guide's project to its first reply", () => {
    const guide = readFileSync(join(ROOT, "docs/engines.md"), "utf8");
    const blocks = [...guide.matchAll(/```(?:lua|proto)\r?\n(?:--|\/\/) (\S+)\r?\n(.*?)```/gs)];
    const project = tempFolder(Object.fromEntries(blocks.map(([, path, code]) => [path, code])));
    const script = join(project, "Content/Script");
    buildLibrary(join(project, "Net"), script);
    const engine = `
      function Class() return {} end
      UnLua = { Class = Class }
      require("Main")
      local component = setmetatable({}, { __index = require("RPCComponent") })
      component.C2S_ReqMessageWithBytes = component.C2S_ReqMessageWithBytes_Lua
      component.S2C_RspMessageWithBytes = component.S2C_RspMessageWithBytes_Lua
      component:ReceiveBeginPlay()
      local function yes() return true end
      local controller = { RPC = component, HasAuthority = yes, IsLocalController = yes }
      require("MyPlayerController").ReceiveBeginPlay(controller)
      TickTidewire(0)`;
    expect(run(script, engine)).toBe("bought\t0\t10\n");
  });
});
