import { didYouMean } from "../core/nearest.js";

export interface Module {
  path: string;
  code: Uint8Array;
}

export type Side = "server" | "client";

/** The name of a script from outside the game. No file has it, so that script can still `require("main")`. */
export const SCRIPT_MODULE = "";

/** The scripts that one side can `require`, by name. Its own come before those in `shared/`. */
export class Modules {
  private readonly byName = new Map<string, Module>();

  constructor(
    files: ReadonlyMap<string, Uint8Array>,
    private readonly side: Side,
    script?: Module,
  ) {
    if (script !== undefined) this.add(SCRIPT_MODULE, script);
    for (const folder of ["shared", side]) {
      // As in Lua's own search path, `a.lua` comes before `a/init.lua`.
      for (const ending of [/\/init\.lua$/i, /\.lua$/i]) {
        for (const [path, code] of files) {
          if (!path.startsWith(`${folder}/`) || !ending.test(path)) continue;
          this.add(path.replace(ending, "").slice(folder.length + 1), { path, code });
        }
      }
    }
  }

  private add(name: string, module: Module): void {
    this.byName.set(normalise(name), module);
  }

  find(name: string): Module | undefined {
    return this.byName.get(normalise(name));
  }

  /** The lines that `require` adds to "module not found". Letter case counts, on every file system. */
  explainMissing(name: string): string {
    const file = `${name.replaceAll(".", "/")}.lua`;
    return `no file '${this.side}/${file}' or 'shared/${file}'${didYouMean(name, [...this.byName.keys()])}`;
  }
}

const versions = new WeakMap<Uint8Array, string>();

/** Changes whenever a module's path or text does. Two 32-bit hashes, since a page has no quick synchronous digest. */
export function versionOf({ path, code }: Module): string {
  if (!versions.has(code)) {
    let first = 0x811c9dc5;
    let second = code.length;
    for (const byte of code) {
      first = Math.imul(first ^ byte, 0x01000193);
      second = Math.imul(second ^ (second >>> 15) ^ byte, 0x85ebca6b);
    }
    versions.set(code, `${first} ${second}`);
  }
  return `${path} ${versions.get(code)}`;
}

function normalise(name: string): string {
  return name.replaceAll("/", ".");
}
