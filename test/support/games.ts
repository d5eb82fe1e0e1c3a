import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";

export const ROOT = join(import.meta.dirname, "../..");

/** For type-checking code as a user's project would. */
export const STRICT_TSCONFIG = JSON.stringify({
  compilerOptions: {
    strict: true,
    noEmit: true,
    module: "nodenext",
    skipLibCheck: true,
    types: ["node"],
    typeRoots: [join(ROOT, "node_modules/@types")],
  },
});

export type Files = Record<string, string | Uint8Array>;

export function toBytes(files: Files): Map<string, Uint8Array> {
  return new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(content)]));
}

export function writeFiles(folder: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** A folder with these files, removed when the test ends. */
export function tempFolder(files: Files = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "tidewire 游戏 "));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export interface Running {
  child: ChildProcess;
  stdout: string;
  stderr: string;
  /** Resolves with the exit status. */
  exited: Promise<number | null>;
  /** Resolves once either stream has matched. */
  waitFor(pattern: RegExp): Promise<RegExpMatchArray>;
}

export function whenMatched(running: Running, pattern: RegExp): Promise<RegExpMatchArray> {
  return vi.waitFor(
    () => {
      const output = running.stdout + running.stderr;
      const match = output.match(pattern);
      if (match === null) throw new Error(`No match for ${pattern} in:\n${output}`);
      return match;
    },
    { timeout: 30_000, interval: 20 },
  );
}

/** Waits for a program to succeed, and resolves with its standard output. */
export async function printedBy(running: Running): Promise<string> {
  expect(await running.exited, running.stdout + running.stderr).toBe(0);
  return running.stdout;
}

/** Starts a program, which is killed when the test ends. */
export function start(command: string, args: string[], cwd = ROOT): Running {
  const child = spawn(command, args, { cwd, stdio: ["ignore", "pipe", "pipe"] });
  const running: Running = {
    child,
    stdout: "",
    stderr: "",
    exited: new Promise((resolve) => child.on("close", resolve)),
    waitFor: (pattern) => whenMatched(running, pattern),
  };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (running.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (running.stderr += text));
  onTestFinished(() => void child.kill("SIGKILL"));
  return running;
}

export function tidewire(...args: string[]): Running {
  return start(process.execPath, [join(ROOT, "bin/tidewire.js"), ...args]);
}

/** Runs `tidewire serve`, on a free port unless the flags name one. */
export function serveGame(folder: string, ...flags: string[]): Promise<Running & { url: string }> {
  return whenListening(tidewire("serve", folder, "--port", "0", ...flags));
}

export async function whenListening(server: Running): Promise<Running & { url: string }> {
  const [url] = await server.waitFor(/wss?:\/\/\S+/);
  return Object.assign(server, { url });
}
