import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { benchPath } from "../lib/paths.js";

export interface Tools {
  cxx: string;
  swig: string;
  luaFlags: string[];
}

export interface System {
  name: string;
  /** Writes the wrappers' C++ into the folder. */
  generate?: (folder: string, tools: Tools) => void;
}

export interface Built {
  library: string;
  generateSeconds: number | undefined;
  compileSeconds: number;
}

export const SYSTEMS: System[] = [
  {
    name: "tidewire",
    generate: (folder) =>
      execFileSync(process.execPath, [
        benchPath("../bin/tidewire.js"),
        "bind",
        benchPath("bind/subject.json"),
        "--out",
        folder,
      ]),
  },
  {
    name: "SWIG",
    generate: (folder, { swig }) =>
      execFileSync(swig, ["-c++", "-lua", "-o", join(folder, "subject.cpp"), benchPath("bind/subject.i")]),
  },
  { name: "hand-written" },
];

function seconds(work: () => void): number {
  const start = performance.now();
  work();
  return (performance.now() - start) / 1000;
}

/** Every system gets the same compiler and flags. */
export function build({ generate }: System, folder: string, tools: Tools): Built {
  mkdirSync(folder);
  const generateSeconds = generate && seconds(() => generate(folder, tools));
  const generated = readdirSync(folder)
    .filter((name) => name.endsWith(".cpp"))
    .map((name) => join(folder, name));
  const sources = generate ? generated : [benchPath("bind/handwritten.cpp")];
  const library = join(folder, "subject.so");
  const flags = [
    "-std=c++17",
    "-O2",
    "-DNDEBUG",
    "-fPIC",
    "-shared",
    `-I${benchPath("bind")}`,
    ...tools.luaFlags,
  ];
  const compileSeconds = seconds(() => execFileSync(tools.cxx, [...flags, ...sources, "-o", library]));
  return { library, generateSeconds, compileSeconds };
}
