import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { ROOT } from "../../../test/support/games.js";
import { programs } from "../../../test/support/programs.js";

export const hasCxx = programs.cxx !== undefined && programs.luaDev !== undefined;

const STRICT = ["-std=c++17", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"];
const SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

function canBuild(output: string, flags: string[]): boolean {
  const args = ["-x", "c++", "-", "-o", output, ...flags];
  return spawnSync(programs.cxx!, args, { input: "int main() {}" }).status === 0;
}

/** The flags that link Lua built as C++, where an error is an exception, if this system has that build. */
export function luaAsCxx(output: string): string[] | undefined {
  const link = programs.luaDev!.link.map((flag) => (flag.startsWith("-llua") ? `${flag}-c++` : flag));
  return canBuild(output, link) ? link : undefined;
}

/** Makes a program in `folder` for each way to link Lua: under AddressSanitizer and UBSan, if the compiler has them. */
export function compile(source: string, folder: string, links = [programs.luaDev!.link]): string[] {
  const sanitizers = canBuild(join(folder, "probe"), SANITIZERS) ? SANITIZERS : [];
  const includes = [`-I${join(ROOT, "native")}`, ...programs.luaDev!.compile];
  const object = join(folder, "program.o");
  execFileSync(programs.cxx!, [...STRICT, ...sanitizers, ...includes, "-c", source, "-o", object]);
  return links.map((link, index) => {
    const program = join(folder, `program${index}`);
    execFileSync(programs.cxx!, [...sanitizers, object, "-o", program, ...link]);
    return program;
  });
}
