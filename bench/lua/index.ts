import { type Row, select, type SuiteOptions } from "../lib/suite.js";
import { classRows } from "./classes.js";
import { crossingRows } from "./crossings/rows.js";
import { guardRows } from "./guards.js";
import { reloadRows } from "./reload.js";

/** `--workloads` chooses among these. */
const GROUPS: { name: string; rows: (options: SuiteOptions) => Row[] | Promise<Row[]> }[] = [
  { name: "crossings", rows: crossingRows },
  { name: "classes", rows: classRows },
  { name: "guards", rows: ({ quick, rounds }) => guardRows(rounds ?? (quick ? 3 : undefined)) },
  { name: "reload", rows: reloadRows },
];

export default async function lua(options: SuiteOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const group of select(GROUPS, options.workloads)) rows.push(...(await group.rows(options)));
  return rows;
}
