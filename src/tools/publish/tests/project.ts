import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { expect } from "vitest";
import { type Files, tempFolder, tidewire, writeFiles } from "../../../../test/support/games.js";
import { openFolder } from "./reader.js";

export const proto = (fields = "int32 count = 1;", ids = "Buy buy = 1;") =>
  `syntax = "proto3"; message Buy { ${fields} } message Sell {} message Packet { oneof payload { ${ids} } }`;

/** Text that gzip cannot shrink to nothing. */
export const script = (lines: number) =>
  Array.from(
    { length: lines },
    (_, line) => `_G.v${line} = "${createHash("md5").update(String(line)).digest("hex")}"\n`,
  ).join("");

export const GAME = {
  "proto/game.proto": proto(),
  "client/main.lua": script(200),
  "shared/rules.lua": "return { price = 1 }",
  "server/main.lua": "return 'SECRET'",
  "assets/maps/第一 level.json": "[1]",
};

export async function run(...args: string[]) {
  const command = tidewire(...args);
  return { status: await command.exited, stdout: command.stdout, stderr: command.stderr };
}

/** Each file's bytes, as Latin-1, by its path. */
export function contents(folder: string): Record<string, string> {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return Object.fromEntries(
    paths
      .filter((path) => statSync(join(folder, path)).isFile())
      .map((path) => [path.replaceAll(sep, "/"), readFileSync(join(folder, path), "latin1")]),
  );
}

/** A game with a key, and a place for its releases. */
export async function openProject(files: Files = {}) {
  const [game, outside] = [tempFolder({ ...GAME, ...files }), tempFolder()];
  const [key, out] = [join(outside, "release.key"), join(outside, "updates")];
  await run("keygen", game, "--out", key);
  const settings = () => JSON.parse(readFileSync(join(game, "tidewire.json"), "utf8"));
  const attempt = (...flags: string[]) => run("release", game, "--key", key, "--out", out, ...flags);
  return {
    game,
    outside,
    key,
    out,
    settings,
    attempt,
    edit: (edits: Files) => writeFiles(game, edits),
    set: (more: object) =>
      writeFileSync(join(game, "tidewire.json"), JSON.stringify({ ...settings(), ...more })),
    open: (trusted: string = settings().releaseKeys[0]) => openFolder(out, trusted),
    release: async (...flags: string[]) => {
      const { status, stdout, stderr } = await attempt(...flags);
      expect(status, stderr).toBe(0);
      return stdout;
    },
    /** Returns the error of a command that must change nothing. */
    refusal: async (...flags: string[]) => {
      const before = contents(out);
      const { status, stderr } = await attempt(...flags);
      expect([status, contents(out)]).toEqual([1, before]);
      expect(stderr).toMatch(/^error: /m);
      return stderr;
    },
  };
}
