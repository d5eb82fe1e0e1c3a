import { type DBSchema, type IDBPDatabase, openDB } from "idb";
import type { DeviceStore } from "./device.js";

interface Layout extends DBSchema {
  /** A blob stays on the disk until it is read. Safari's private windows store no blobs, so they store bytes. */
  files: { key: string; value: Blob | Uint8Array<ArrayBuffer> };
  state: { key: "state"; value: string };
}

const LAYOUT_VERSION = 1;
/** Some browsers never answer a request to open a database. */
const OPEN_TIMEOUT_MS = 5000;

export class BrowserStore implements DeviceStore {
  private opening: Promise<IDBPDatabase<Layout>> | undefined;

  /** The store waits for `ready`, the registration of this tab. Other tabs would take an unregistered tab in the state for crashed. */
  constructor(
    private readonly name: string,
    private readonly ready: Promise<void>,
  ) {}

  async blob(name: string): Promise<Blob | undefined> {
    const stored = await (await this.open()).get("files", name);
    return stored instanceof Uint8Array ? new Blob([stored]) : stored;
  }

  async read(name: string): Promise<Uint8Array | undefined> {
    const blob = await this.blob(name);
    return blob && new Uint8Array(await blob.arrayBuffer());
  }

  /** `put` resolves when its transaction has committed, which is where a full disk shows. */
  async write(name: string, bytes: Uint8Array): Promise<void> {
    const database = await this.open();
    await database.put("files", new Blob([bytes as Uint8Array<ArrayBuffer>]), name).catch((error: Error) => {
      if (error.name === "QuotaExceededError") throw error;
      // A view would be stored with its whole buffer.
      return database.put("files", bytes.slice(), name);
    });
  }

  async remove(name: string): Promise<void> {
    await (await this.open()).delete("files", name);
  }

  async list(): Promise<string[]> {
    return (await this.open()).getAllKeys("files");
  }

  async readState(): Promise<string> {
    return (await (await this.open()).get("state", "state")) ?? "";
  }

  async swapState(expected: string, next: string): Promise<boolean> {
    const { store, done } = (await this.open()).transaction("state", "readwrite", { durability: "strict" });
    async function swap(): Promise<boolean> {
      if (((await store.get("state")) ?? "") !== expected) return false;
      await store.put(next, "state");
      return true;
    }
    return (await Promise.all([swap(), done]))[0];
  }

  private open(): Promise<IDBPDatabase<Layout>> {
    return (this.opening ??= new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error("IndexedDB does not answer")), OPEN_TIMEOUT_MS);
      this.ready
        .then(() =>
          openDB<Layout>(this.name, LAYOUT_VERSION, {
            upgrade(database) {
              database.createObjectStore("files");
              database.createObjectStore("state");
            },
            blocking: () => {
              void this.opening?.then((database) => database.close());
              this.opening = undefined;
            },
            terminated: () => (this.opening = undefined),
          }),
        )
        .then(resolve, reject);
    }));
  }
}
