import { pathToFileURL } from "node:url";
import { benchPath } from "./paths.js";

export async function findProgram(
  name: "lua" | "luajit" | "lua51" | "lua53" | "lua55" | "redis" | "chromium" | "postgres" | "openssl",
): Promise<string> {
  const address = pathToFileURL(benchPath("../scripts/programs.js")).href;
  const { findPrograms } = (await import(address)) as typeof import("../../scripts/programs.js");
  const program = findPrograms()[name];
  if (program === undefined) throw new Error(`This suite needs ${name}. Run \`npm run setup\`.`);
  return program;
}
