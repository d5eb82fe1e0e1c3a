import { didYouMean } from "../core/nearest.js";

export interface Module {
  path: string;
  code: Uint8Array;
}

export type Side = "server" | "client";

/** The scripts that one side can `require`, by name. Its own come before those in `shared/`. */
export class Modules {
  private readonly byName = new Map<string, Module>();

  constructor(
    files: ReadonlyMap<string, Uint8Array>,
    private readonly side: Side,
  ) {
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

  add(name: string, module: Module): void {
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

function normalise(name: string): string {
  return name.replaceAll("/", ".");
}
