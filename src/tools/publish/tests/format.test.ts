import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readManifest, readPackageInfo, readPointer, readSigned } from "../../../core/update/format.js";
import { createDelta } from "../delta.js";
import { openFolder, patch, sha256, valueOf } from "./reader.js";
import { script, openProject } from "./project.js";

const HASH = "a".repeat(64);

describe("a delta", () => {
  it("makes the new bytes out of any old ones", () => {
    const pieces = fc.array(fc.uint8Array({ maxLength: 120, max: 3, size: "max" }), { minLength: 1 });
    const picks = fc.array(fc.nat());
    fc.assert(
      fc.property(pieces, picks, picks, (parts, first, second) => {
        const [old, next] = [first, second].map((order) =>
          Buffer.concat(order.map((at) => parts[at % parts.length])),
        );
        expect(patch(old, createDelta(old, next), next.length)).toEqual(next);
      }),
    );
  });

  it("is small for text that was inserted and moved", () => {
    const old = Buffer.from(script(2000));
    const next = Buffer.concat([old.subarray(50_001), Buffer.from("new"), old.subarray(0, 49_000)]);
    expect(createDelta(old, next).length).toBeLessThan(60);
  });

  it.each([
    ["00000000110 0 6 3 0 0Lua", "Hello Lua"],
    ["00000000110 0 6 3 0 0Lu", undefined],
    ["00000000110 6 6 3 0 0Lua", undefined],
    ["00000000110 0 7 3 0 0Lua", undefined],
    ["00000000030 0", undefined],
    ["<!doctype html>", undefined],
    ["", undefined],
  ])("%j gives %j", (delta, result) => {
    expect(patch(Buffer.from("Hello world"), Buffer.from(delta), 9)?.toString()).toBe(result);
  });
});

describe("a text", () => {
  it("may have lines and fields from a later version", () => {
    const { releases } = valueOf(
      readPointer(`tidewire-pointer 1\nchannel beta\nrelease 5 1 100 ${HASH} 9 8 more\n`),
    );
    expect(releases).toEqual([
      { order: 5, leastHost: 1, rollout: 100, manifest: { hash: HASH, size: 9, packedSize: 8 } },
    ]);
  });

  it.each([
    ["<html>\n", "is not a tidewire manifest"],
    ["tidewire-manifest 2\n", "cannot read"],
    [`tidewire-manifest 1\nfile ${HASH} 1 1 a`, "cut short"],
    ...[
      `${HASH} 1 1 ../a`,
      `${HASH} 1 1 /a`,
      `${HASH} 1 1`,
      `${HASH} -1 1 a`,
      `${HASH} 1e3 1 a`,
      "ab 1 1 a",
    ].map((fields) => [`tidewire-manifest 1\nfile ${fields}\n`, "damaged in line 2"]),
  ])("%j %s", (text, problem) => {
    expect(readManifest(text)).toEqual({ ok: false, problem: expect.stringContaining(problem) });
  });

  it("has no signatures if it is an error page", () => {
    expect(readSigned("<html>\nsignature missing\n").signatures).toEqual([]);
  });
});

// Players have these formats installed. Never make the fixture again: add another beside it.
describe("what version 0.1.0 wrote", () => {
  const fixture = join(import.meta.dirname, "fixtures/0.1.0");
  const packaged = (path: string) => readFileSync(join(fixture, "package", path));
  const info = valueOf(readPackageInfo(packaged("tidewire/package.txt").toString()));

  it("still opens, and its deltas still apply", () => {
    const { pointer, newest, read } = openFolder(join(fixture, "updates"), info.keys[0]);
    expect([pointer.game, newest.order > info.order]).toEqual([info.game, true]);
    const [delta] = pointer.deltas.filter(({ from }) => from === info.manifest);
    expect(sha256(patch(packaged("tidewire/manifest.txt"), read(delta), newest.manifest.size))).toBe(
      newest.manifest.hash,
    );
    const main = newest.files["client/main.lua"];
    expect(main).toContain('print("second")');
    expect(patch(packaged("client/main.lua"), read(newest.deltas[0]), main.length)?.toString()).toBe(main);
  });

  it("can still be published to", async () => {
    const { out, set, settings, release, open } = await openProject();
    cpSync(join(fixture, "updates"), out, { recursive: true });
    set({ gameId: info.game, releaseKeys: [...settings().releaseKeys, ...info.keys] });
    await release("--rollback", "previous");
    expect(open().newest.files["client/main.lua"]).toBe(packaged("client/main.lua").toString());
  });
});
