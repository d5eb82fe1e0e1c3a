import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { readState } from "../../../core/update/state.js";
import { type Outcome, Updater } from "../../../core/update/updater.js";
import { FolderStore } from "../devices/folder-store.js";
import { createUpdateHost } from "../devices/host.js";
import { nodeDevice } from "../devices/node-device.js";
import { ReleaseFiles } from "../devices/release-files.js";
import { tempFolder, writeFiles } from "../../../../test/support/games.js";

/** Made by version 1 of the store, which later versions must still open. Never make it again. */
const VERSION_1 = join(import.meta.dirname, "fixtures/store-1");

async function startOn(folder: string, failed: number[] = []) {
  const device = nodeDevice(folder, () => undefined);
  const keys = [/^key (\w+)/m.exec(await device.store.readState())![1]];
  const info = { game: "game", order: 1, hostVersion: 1, manifest: "", keys };
  const updater = new Updater(createUpdateHost(device, ""), {
    info,
    manifest: { files: [], deltas: [] },
    failed,
  });
  const { version } = await new Promise<Outcome<Uint8Array>>((done) => updater.start(done));
  const files = await ReleaseFiles.open(device, version!);
  const close = () => new Promise<void>((done) => updater.close("closed", done));
  return { updater, close, text: (path: string) => files.get(path)?.toString(), files };
}

function copyOfVersion1(): string {
  const folder = tempFolder();
  cpSync(VERSION_1, folder, { recursive: true });
  return folder;
}

it("opens a store of version 1, with its release, its fallback and what it has refused", async () => {
  const folder = copyOfVersion1();
  const first = await startOn(folder);
  const state = readState(await new FolderStore(folder).readState());
  expect([first.updater.order, state]).toMatchObject([
    4,
    { cohort: 71, sequence: 3, rolledBack: [{ order: 3 }] },
  ]);
  expect([first.text("client/main.lua"), first.text("assets/word.txt")]).toEqual(["print(4)\n", "four\n"]);
  expect([...first.files.keys()]).toEqual(["client/main.lua"]);
  first.updater.failed();
  await first.close();
  expect((await startOn(folder, [4])).text("assets/word.txt")).toBe("two\n");
});

it("gives no asset whose bytes have changed on the disk", async () => {
  const folder = copyOfVersion1();
  const { files, text } = await startOn(folder);
  writeFiles(folder, { [`files/${files.urlOf("assets/word.txt")!.slice(-64)}`]: "other\n" });
  expect(() => text("assets/word.txt")).toThrow("the asset word.txt could not be read: its file is damaged");
});

it("sweeps away what a killed write has left, and nothing that is not its own", async () => {
  const folder = copyOfVersion1();
  const state = readFileSync(join(folder, "states/1.txt"), "utf8");
  writeFiles(folder, {
    "states/1.txt": state.replace("litter 0", "litter 1"),
    "files/draft.0a1b": "half",
    "files/notes.txt": "mine",
    "states/999.txt.0a1b": "half",
  });
  const { updater, close } = await startOn(folder);
  expect(updater.order).toBe(4);
  await close();
  expect(readdirSync(join(folder, "files")).filter((name) => name.includes("."))).toEqual(["notes.txt"]);
});

it("loses no change of the state among writers that race, and keeps few states", async () => {
  const folder = tempFolder();
  async function append(letter: string): Promise<void> {
    const store = new FolderStore(folder);
    for (let count = 0; count < 5;) {
      const [text, mark] = [await store.readState(), `${letter}${count} `];
      if (text.includes(mark) || (await store.swapState(text, text + mark))) count++;
    }
  }
  await Promise.all(["a", "b", "c", "d"].map(append));
  expect((await new FolderStore(folder).readState()).trim().split(" ")).toHaveLength(20);
  expect(readdirSync(join(folder, "states"))).toHaveLength(8);
});

it("takes a state of another version for none", () => {
  expect(readState("tidewire-store 2\ngame game\nend\n")).toBeUndefined();
  expect(readState("tidewire-store 1\ngame game\nlater addition\nend\n")).toMatchObject({ game: "game" });
});
