import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { benchPath } from "../lib/paths.js";
import { type Row, select, type Suite } from "../lib/suite.js";
import { CHROMIUM_FLAGS } from "./chromium.js";
import { costRows } from "./cost.js";
import { latenessRows } from "./lateness.js";

const WORKLOADS = [
  { name: "lateness", rows: latenessRows },
  { name: "cost", rows: costRows },
];

const suite: Suite = async (options) => {
  const { findPrograms } = (await import(pathToFileURL(benchPath("../scripts/programs.js")).href)) as {
    findPrograms: () => { chromium: string | undefined };
  };
  const executablePath = findPrograms().chromium;
  if (executablePath === undefined) throw new Error("This suite needs Chromium. Run `npm run setup`.");
  const browser = await chromium.launch({ executablePath, args: [...CHROMIUM_FLAGS, "--disable-gpu"] });
  const rows: Row[] = [];
  try {
    for (const workload of select(WORKLOADS, options.workloads))
      rows.push(...(await workload.rows(browser, options)));
  } finally {
    await browser.close();
  }
  return rows;
};

export default suite;
