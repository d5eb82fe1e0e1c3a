import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { bundle, luaModules } from "../../scripts/bundle-lua.js";
import { PACKAGE_PATH, POINTER_PATH, readSigned, writePackageInfo } from "../../src/core/update/format.js";
import { readState } from "../../src/core/update/state.js";
import { sha256 } from "../../src/publish/content.js";
import { tempFolder } from "../games.js";
import { programs } from "../programs.js";
import { Cdn, noise } from "./cdn.js";

type Text = string | Uint8Array;

const quote = (text: Text) => `"${Buffer.from(text).toString("hex").replace(/../g, "\\x$&")}"`;
const table = (pairs: Iterable<readonly [Text, Text]>) =>
  `{ ${[...pairs].map(([key, value]) => `[${quote(key)}] = ${quote(value)}`).join(", ")} }`;

describe.skipIf(!programs.lua)("the updater, compiled to Lua", () => {
  it("applies a delta, starts, rolls back and sweeps", { timeout: 120_000 }, () => {
    const [first, second] = [1_800_000_000_001, 1_800_000_000_002];
    const script = noise(20_000, 1).toString("hex");
    const cdn = new Cdn();
    const installed = cdn.packageOf(first, { "client/main.lua": `${script}old` });
    installed.files.set(PACKAGE_PATH, Buffer.from(writePackageInfo(installed.info)));
    cdn.release(second, { "client/main.lua": `${script}new`, "assets/map.txt": "grass ".repeat(50) });

    const served = [...cdn.files.values()];
    const unzipped = served
      .filter(([a, b]) => a === 0x1f && b === 0x8b)
      .map((bytes) => [bytes, gunzipSync(bytes)] as const);
    const known = [...served, ...installed.files.values(), ...unzipped.map(([, bytes]) => bytes)];
    const { body, signatures } = readSigned(cdn.files.get(POINTER_PATH)!.toString());
    const folder = tempFolder({
      "core.lua": bundle(luaModules(), ["tidewire.core.native"], 'return require("tidewire.core.native")'),
      "given.lua": `return {
        cdn = ${table(cdn.files)}, package = ${table(installed.files)}, unzipped = ${table(unzipped)},
        hashes = ${table(known.map((bytes) => [bytes, sha256(bytes)]))}, signed = ${table([[signatures[0].signature, body]])} }`,
    });
    const args = [join(import.meta.dirname, "native.lua"), "core.lua", "given.lua"];
    const lines = execFileSync(programs.lua!, args, { cwd: folder, encoding: "utf8" }).split("\n");
    expect(lines.slice(0, 5)).toEqual([
      `${second}\tnew\t0\tnil`,
      "true",
      `${second}\tnew\t0\tnil`,
      `${first}\told\t${second}\tnil`,
      `nil\t${second}\tnil`,
    ]);
    expect(readState(lines.slice(5).join("\n"))).toMatchObject({ sequence: 1, refused: [second], runs: [] });
  });
});
