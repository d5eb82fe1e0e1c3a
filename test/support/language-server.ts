import { readFileSync } from "node:fs";
import { join } from "node:path";
import { start, tempFolder } from "./games.js";
import { programs } from "./programs.js";

type Report = Record<string, { range: { start: { line: number } } }[]>;

/** The lines of a folder's scripts that lua-language-server warns of. */
export async function flaggedLines(folder: string): Promise<string[]> {
  const scratch = tempFolder();
  const out = join(scratch, "report.json");
  const flags = [
    "--checklevel=Warning",
    "--check_format=json",
    `--logpath=${scratch}`,
    `--metapath=${scratch}`,
  ];
  await start(programs.luaLanguageServer!, [`--check=${folder}`, `--check_out_path=${out}`, ...flags]).exited;
  const report: Report = JSON.parse(readFileSync(out, "utf8"));
  return Object.entries(report).flatMap(([url, warnings]) =>
    readFileSync(new URL(url), "utf8")
      .split("\n")
      .filter((_, number) => warnings.some(({ range }) => range.start.line === number)),
  );
}
