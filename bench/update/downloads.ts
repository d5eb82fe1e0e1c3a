import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { MANIFEST_PATH } from "../../src/core/update/format.js";
import type { Row } from "../lib/suite.js";
import { release, startDevice } from "./actions.js";
import type { Cdn } from "./cdn.js";
import { largeScript, model, png } from "./content.js";
import { MODEL, type Project, SCRIPT, TEXTURE } from "./project.js";

/** Enough for the pointer and the manifest to carry all the deltas that they ever do. */
const EARLIER_RELEASES = 5;

/** The peer's manifest is the package's, which lists no deltas, and is gzipped too. */
async function downloadWhole(project: Project, cdn: Cdn, changed: string | Uint8Array): Promise<void> {
  const manifest = readFileSync(join(project.installed, MANIFEST_PATH));
  for (const [name, content] of Object.entries({ manifest, changed })) {
    writeFileSync(join(project.updates, name), gzipSync(content));
    await (await fetch(cdn.url + name)).arrayBuffer();
  }
}

export async function downloadRows(project: Project, cdn: Cdn): Promise<Row[]> {
  async function editRow(name: string, path: string, content: string | Uint8Array): Promise<Row> {
    project.write(path, content);
    release(project);
    const ours = await cdn.count(async () => {
      const taken = (await startDevice(project)).get(path);
      if (taken === undefined || !Buffer.from(content).equals(taken))
        throw new Error(`The device lacks the new ${path}`);
    });
    const whole = await cdn.count(() => downloadWhole(project, cdn, content));
    return { name, unit: "bytes", better: "lower", ours: ours.bytes, peers: { "whole files": whole.bytes } };
  }

  project.fill(2000);
  for (let revision = 1; revision <= EARLIER_RELEASES; revision++) {
    project.write(SCRIPT, largeScript(revision));
    release(project);
  }
  await project.build(cdn.url);
  const rows = [
    await editRow("script-edit-from-package", SCRIPT, largeScript(EARLIER_RELEASES + 1)),
    await editRow("script-edit", SCRIPT, largeScript(EARLIER_RELEASES + 2)),
    await editRow("asset-edit", MODEL, model(true)),
    await editRow("png-edit", TEXTURE, png(512, 0, true)),
  ];
  const check = await cdn.count(() => startDevice(project));
  return [
    ...rows,
    { name: "no-update", unit: "bytes", better: "lower", ours: check.bytes, peers: {} },
    { name: "no-update-requests", unit: "requests", better: "lower", ours: check.requests, peers: {} },
  ];
}
