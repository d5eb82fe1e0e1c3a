import { randomBytes } from "node:crypto";
import { link, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { DeviceStore } from "./device.js";
import { renameWithRetries } from "./rename.js";

/** Matches a file, a piece of a download, and a temporary file. Anything else in the folder is left alone. */
const OWN_NAME = /^([0-9a-f]{64}(\.\d+)?|draft\.[0-9a-f]+)$/;
/** Old states are kept, so that a slow writer cannot take a number that was used already without noticing the newer ones. */
const STATES_KEPT = 8;

function ifMissing<Value>(value: Value): (error: NodeJS.ErrnoException) => Value {
  return (error) => {
    if (error.code === "ENOENT") return value;
    throw error;
  };
}

/** Writes the bytes to a temporary file, to which `publish` gives its real name. */
async function viaTemporaryFile(
  temporary: string,
  bytes: Uint8Array | string,
  publish: () => Promise<void>,
): Promise<void> {
  await mkdir(dirname(temporary), { recursive: true });
  try {
    await writeFile(temporary, bytes, { flush: true });
    await publish();
  } finally {
    await rm(temporary, { force: true });
  }
}

function highest(stateNames: string[]): number {
  return Math.max(0, ...stateNames.filter((name) => name.endsWith(".txt")).map((name) => parseInt(name)));
}

const unique = (): string => randomBytes(8).toString("hex");

/** A store that processes share without locks, so that a killed one holds nothing up. */
export class FolderStore implements DeviceStore {
  private readonly files: string;
  private readonly states: string;

  constructor(folder: string) {
    this.files = join(folder, "files");
    this.states = join(folder, "states");
  }

  pathOf(name: string): string {
    return join(this.files, name);
  }

  read(name: string): Promise<Uint8Array | undefined> {
    return readFile(this.pathOf(name)).catch(ifMissing(undefined));
  }

  write(name: string, bytes: Uint8Array): Promise<void> {
    const temporary = this.pathOf(`draft.${unique()}`);
    return viaTemporaryFile(temporary, bytes, () => renameWithRetries(temporary, this.pathOf(name)));
  }

  remove(name: string): Promise<void> {
    return rm(this.pathOf(name), { force: true });
  }

  async list(): Promise<string[]> {
    return (await readdir(this.files).catch(ifMissing([]))).filter((name) => OWN_NAME.test(name));
  }

  async readState(): Promise<string> {
    return (await this.newestState()).text;
  }

  /** States are numbered, and `link` lets only one process take the next number. */
  async swapState(expected: string, next: string): Promise<boolean> {
    const newest = await this.newestState();
    if (newest.text !== expected) return false;
    const number = newest.number + 1;
    const path = join(this.states, `${number}.txt`);
    const temporary = `${path}.${unique()}`;
    try {
      await viaTemporaryFile(temporary, next, () => link(temporary, path));
    } catch (error) {
      if (["EEXIST", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) return false;
      throw error;
    }
    const names = await this.stateNames();
    const old = names.filter((name) => parseInt(name) <= number - STATES_KEPT);
    await Promise.all(old.map((name) => rm(join(this.states, name), { force: true })));
    return highest(names) < number + STATES_KEPT;
  }

  private async stateNames(): Promise<string[]> {
    return (await readdir(this.states).catch(ifMissing([]))).filter((name) =>
      /^[1-9]\d*\.txt(\.[0-9a-f]+)?$/.test(name),
    );
  }

  private async newestState(): Promise<{ number: number; text: string }> {
    for (let vanished = 0; ;) {
      const number = highest(await this.stateNames());
      if (number === vanished) return { number, text: "" };
      const text = await readFile(join(this.states, `${number}.txt`), "utf8").catch(ifMissing(undefined));
      if (text !== undefined) return { number, text };
      vanished = number;
    }
  }
}
