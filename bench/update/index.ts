import { progress, type Row, select, type SuiteOptions } from "../lib/suite.js";
import { type Cdn, serveFolder } from "./cdn.js";
import { downloadRows } from "./downloads.js";
import { Project } from "./project.js";
import { fileCountRows, totalSizeRows } from "./scale.js";

/** `--workloads` chooses among these. */
const GROUPS: { name: string; isQuick: boolean; rows: (project: Project, cdn: Cdn) => Promise<Row[]> }[] = [
  { name: "downloads", isQuick: true, rows: downloadRows },
  { name: "2000", isQuick: true, rows: (project, cdn) => fileCountRows(project, cdn, 2000) },
  { name: "20000", isQuick: false, rows: (project, cdn) => fileCountRows(project, cdn, 20_000) },
  { name: "100MB", isQuick: false, rows: (project) => totalSizeRows(project, 100) },
  { name: "400MB", isQuick: false, rows: (project) => totalSizeRows(project, 400) },
];

export default async function update({ quick, workloads }: SuiteOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const group of select(GROUPS, workloads)) {
    if (quick && workloads === undefined && !group.isQuick) continue;
    progress(`Measuring ${group.name}`);
    const project = new Project();
    const cdn = await serveFolder(project.updates);
    try {
      rows.push(...(await group.rows(project, cdn)));
    } finally {
      cdn.close();
      project.remove();
    }
  }
  return rows;
}
