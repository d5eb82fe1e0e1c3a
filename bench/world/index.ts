import { type Row, select, type SuiteOptions } from "../lib/suite.js";
import { crowdRows } from "./crowd.js";
import { roomRows } from "./room.js";
import { stateBytesRows } from "./state-bytes.js";
import { stateCpuRows } from "./state-cpu.js";

/** `--workloads` chooses among these. */
const GROUPS: { name: string; rows: (options: SuiteOptions) => Row[] | Promise<Row[]> }[] = [
  { name: "state-bytes", rows: stateBytesRows },
  { name: "state-cpu", rows: stateCpuRows },
  { name: "crowd", rows: crowdRows },
  { name: "room", rows: roomRows },
];

export default async function world(options: SuiteOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const group of select(GROUPS, options.workloads)) rows.push(...(await group.rows(options)));
  return rows;
}
