import { isUtf8 as nodeIsUtf8 } from "node:buffer";
import { expect, test } from "vitest";
import { isUtf8 } from "../../../src/core/js/bytes.js";

const EDGES = [
  0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5,
];

test("the check of UTF-8 agrees with Node's, and looks at nothing outside its range", () => {
  const runs = EDGES.flatMap((a) =>
    EDGES.flatMap((b) => EDGES.flatMap((c) => EDGES.map((d) => [a, b, c, d]))),
  );
  const wrong = runs.filter((run) => {
    const bytes = Uint8Array.of(0xff, 0x61, ...run, 0x80);
    return [3, 4, 5, 6].some((to) => isUtf8(bytes, 1, to) !== nodeIsUtf8(bytes.subarray(1, to)));
  });
  expect(wrong).toEqual([]);
});
