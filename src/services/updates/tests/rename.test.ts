import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { tempFolder } from "../../../../test/support/games.js";
import { replaceFile } from "../devices/replace-file.js";
import { FolderStore } from "../devices/folder-store.js";

/** The codes with which the next renames fail. */
const failures = vi.hoisted((): string[] => []);

function failOnce(): void {
  const code = failures.shift();
  if (code !== undefined) throw Object.assign(new Error(code), { code });
}

vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  return { ...fs, renameSync: (from: string, to: string) => (failOnce(), fs.renameSync(from, to)) };
});

vi.mock("node:fs/promises", async (original) => {
  const fs = await original<typeof import("node:fs/promises")>();
  return { ...fs, rename: async (from: string, to: string) => (failOnce(), fs.rename(from, to)) };
});

it.each([
  ["the publisher", async (folder: string, text: string) => replaceFile(join(folder, "files/a"), text)],
  ["a device", (folder: string, text: string) => new FolderStore(folder).write("a", Buffer.from(text))],
])("%s retries a rename while another program has the file open, and at no other error", async (_, write) => {
  const folder = tempFolder();
  failures.push("EPERM", "EBUSY", "EACCES");
  await write(folder, "first");
  failures.push("ENOSPC");
  await expect(write(folder, "second")).rejects.toThrow("ENOSPC");
  expect(readFileSync(join(folder, "files/a"), "utf8")).toBe("first");
});
