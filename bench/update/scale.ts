import { randomBytes } from "node:crypto";
import { Child } from "../lib/child.js";
import type { Row } from "../lib/suite.js";
import { startDevice } from "./actions.js";
import type { Cdn } from "./cdn.js";
import { largeScript } from "./content.js";
import type { MeasuredApi } from "./measured-process.js";
import { type Project, SCRIPT } from "./project.js";

const SOUND_BYTES = 5_000_000;

/** In a fresh process, whose own start is not counted. */
async function measure(name: string, ...call: Parameters<MeasuredApi["measure"]>): Promise<Row[]> {
  const child = new Child<MeasuredApi>(new URL("measured-process.js", import.meta.url), { name });
  const { ms, megabytes } = await child.call("measure", ...call).finally(() => child.stop());
  return [
    { name, unit: "ms", better: "lower", ours: ms, peers: {} },
    { name: `${name}-memory`, unit: "MB", better: "lower", ours: megabytes, peers: {} },
  ];
}

export async function fileCountRows(project: Project, cdn: Cdn, count: number): Promise<Row[]> {
  project.fill(count);
  const first = await measure(`publish-first-${count}`, "release", project);
  await project.build(cdn.url);
  project.write(SCRIPT, largeScript(1));
  const edit = await measure(`publish-edit-${count}`, "release", project);
  await startDevice(project);
  return [...first, ...edit, ...(await measure(`start-${count}`, "startDevice", project))];
}

/** The game of 2,000 files, and that many megabytes of sound which does not compress. */
export function totalSizeRows(project: Project, megabytes: number): Promise<Row[]> {
  project.fill(2000);
  for (let index = 0; index < (megabytes * 1e6) / SOUND_BYTES; index++)
    project.write(`assets/music/track_${index}.ogg`, randomBytes(SOUND_BYTES));
  return measure(`publish-first-${megabytes}MB`, "release", project);
}
