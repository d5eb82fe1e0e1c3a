import { didYouMean } from "../nearest.js";

export interface Module<Bytes> {
  path: string;
  code: Bytes;
}

export type Side = "server" | "client";

/** The name of a script from outside the game. No file has it, so that script can still `require("main")`. */
export const SCRIPT_MODULE = "";

/** The scripts that one side can `require`, by name. Its own come before those in `shared/`. */
export class Modules<Bytes> {
  private readonly byName = new Map<string, Module<Bytes>>();

  constructor(
    files: ReadonlyMap<string, Bytes>,
    private readonly side: Side,
    script?: Module<Bytes>,
  ) {
    if (script !== undefined) this.byName.set(SCRIPT_MODULE, script);
    for (const folder of ["shared/", `${side}/`]) {
      // As in Lua's own search path, `a.lua` comes before `a/init.lua`.
      for (const ending of ["/init.lua", ".lua"]) {
        for (const [path, code] of files) {
          if (!path.startsWith(folder) || !path.toLowerCase().endsWith(ending)) continue;
          this.byName.set(normalise(path.slice(folder.length, path.length - ending.length)), { path, code });
        }
      }
    }
  }

  find(name: string): Module<Bytes> | undefined {
    return this.byName.get(name) ?? this.byName.get(normalise(name));
  }

  /** The lines that `require` adds to "module not found". Letter case counts, on every file system. */
  explainMissing(name: string): string {
    const file = `${normalise(name).replaceAll(".", "/")}.lua`;
    return `no file '${this.side}/${file}' or 'shared/${file}'${didYouMean(name, [...this.byName.keys()])}`;
  }
}

/** Lua turns each dot into a slash, and a file system ignores repeated slashes. So `./a`, `/a` and `a` are one file. */
function normalise(name: string): string {
  const parts = name.replaceAll("/", ".").replaceAll("\\", ".").split(".");
  const joined = parts.filter((part) => part !== "").join(".");
  return joined === SCRIPT_MODULE ? name : joined;
}
