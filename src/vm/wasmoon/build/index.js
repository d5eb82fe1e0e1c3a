// Turns wasmoon's build of Lua into the lua.wasm that we ship.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { list, readSections, Section, unsigned, writeSections } from "./binary.js";
import { keepExports } from "./exports.js";
import { FAST_CALLS, FAST_FUNCTIONS } from "./fast-calls.js";
import { FIXES } from "./fixes.js";
import { addFuel } from "./fuel.js";
import { applyPatches } from "./patch.js";

const ORIGINAL = new URL("../../../../node_modules/wasmoon/dist/glue.wasm", import.meta.url);
const ORIGINAL_SHA256 = "95f3f19ddb740125883bc41d5ec670cd0828e7b58c8bdad385323cbff497b55c";

/** Enough for the C stack, and the library with a small game. */
const FIRST_PAGES = 28;
const MOST_PAGES = 32768;
const HAS_MAXIMUM = 1;

/**
 * The C functions of the standard library that can loop for long without running any Lua. They are written on Lua's
 * API and hold nothing of their own, so an error may leave their loops at any turn. The core's loops are not like that.
 */
const SAFE_FUNCTIONS = {
  find: 492,
  gmatch: 495,
  gsub: 496,
  match: 497,
  rep: 502,
  concat: 536,
  insert: 538,
  remove: 541,
  move: 542,
  sort: 544,
};

/** The lookup of a name in a table. Its loop follows one chain of keys, which seeded hashes keep short. */
const SHORT_FUNCTIONS = { getShortString: 531 };

/**
 * V8 counts a memory's whole size, used or not, and collects its whole heap for each 64 MiB more. With
 * wasmoon's 16 MiB that would be every fourth VM, and each collection costs more than the last.
 * @param {Uint8Array} module
 */
function withSmallMemory(module) {
  /** @type {Map<number, number[] | Uint8Array>} */
  const sections = new Map(readSections(module));
  const limits = [HAS_MAXIMUM, ...unsigned(FIRST_PAGES), ...unsigned(MOST_PAGES)];
  return writeSections(sections.set(Section.memory, list([limits])));
}

/** @param {Uint8Array} original */
export function buildLuaWasm(original = readFileSync(ORIGINAL)) {
  if (createHash("sha256").update(original).digest("hex") !== ORIGINAL_SHA256) {
    throw new Error(
      "wasmoon's glue.wasm is not the binary that src/vm/wasmoon was written for. " +
        "Check every offset and patch in that folder against the new binary, and then update the hash.",
    );
  }
  const [luaApi] = readFileSync(new URL("../lua-api.ts", import.meta.url), "utf8").split("\n}");
  const calledExports = [...luaApi.matchAll(/^ {2}(\w+):/gm)].map(([, name]) => name);
  const patched = applyPatches(original, [...FIXES, ...FAST_CALLS], FAST_FUNCTIONS);
  const fuelled = addFuel(patched, Object.values(SAFE_FUNCTIONS), Object.values(SHORT_FUNCTIONS));
  return keepExports(withSmallMemory(fuelled), calledExports);
}
