import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { programs } from "../../../test/support/programs.js";
import type { Files } from "../fixtures/game.js";
import { type Dialect, protoFile } from "../fixtures/generated-protos.js";
import { expectSameAs } from "../fixtures/oracle.js";

function fixture(name: string): Files {
  const folder = join(import.meta.dirname, "../fixtures", name);
  return Object.fromEntries(
    readdirSync(folder).map((file) => [`proto/${file}`, readFileSync(join(folder, file))]),
  );
}

// One run of the compiler takes them all: starting it costs more than the files do.
function generated(dialect: Dialect): Files {
  const sources = fc.sample(protoFile(dialect), { seed: 20231, numRuns: 60 });
  return Object.fromEntries(
    sources.map((source, index) => [`proto/p${index}.proto`, source.replaceAll("PACKAGE", `p${index}`)]),
  );
}

describe.skipIf(!programs.protoc)("the schema equals protoc's", () => {
  it("for proto2 and proto3 written to be awkward", () => {
    expect(expectSameAs("protoc", fixture("classic")).messages.length).toBeGreaterThan(20);
  });

  it.each(["proto2", "proto3"] as const)("for generated %s files", (dialect) => {
    const { messages } = expectSameAs("protoc", generated(dialect));
    expect(messages.flatMap(({ fields }) => fields).length).toBeGreaterThan(400);
  });
});

describe("the schema equals buf's", () => {
  it("for editions 2023 and 2024", () => {
    expect(expectSameAs("buf", fixture("editions")).messages.length).toBeGreaterThan(5);
  });

  it("for generated files with features", () => {
    const { messages } = expectSameAs("buf", generated("editions"));
    expect(messages.flatMap(({ fields }) => fields).length).toBeGreaterThan(400);
  });
});
