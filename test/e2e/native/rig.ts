import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { openDisplay } from "../../../bench/native/display.js";
import { type Files, type Running, start, tempFolder, tidewire } from "../../support/games.js";
import { programs } from "../../support/programs.js";
import { openRelay } from "../../support/relay.js";
import { openProject } from "../../../src/services/updates/tests/project.js";

export const POLLING = { timeout: 40_000, interval: 100 };

export async function serve(command: "serve" | "dev", game: string, ...flags: string[]) {
  const server = tidewire(command, game, "--port", "0", "--tcp-port", "0", ...flags);
  const [, url, tcpUrl] = await server.waitFor(/Listening on (\S+) and (\S+)/);
  return Object.assign(server, { url, tcpUrl });
}

/** A game with a key, its native package, a writable folder, and a relay where the package expects its server. */
export async function install(files: Files) {
  const [project, relay] = await Promise.all([openProject(files), openRelay()]);
  const folder = tempFolder();
  const [installed, data] = [join(folder, "package"), join(folder, "data")];
  const updatesUrl = `http://127.0.0.1:${project.port}/releases/`;
  const addresses = ["--server-url", `tcp://${relay.address}`, "--updates-url", updatesUrl];
  await project.build("--target", "native", "--out", installed, ...addresses);
  return { ...project, relay, folder, installed, data, flags: [installed, "--data", data] };
}

/** AddressSanitizer ends the program with a report and another status, for a leak too. */
export async function expectCleanExit(host: Running, status = 0): Promise<void> {
  expect([await host.exited, host.stderr]).toEqual([status, expect.not.stringContaining("Sanitizer")]);
}

export async function quit(host: Running): Promise<void> {
  host.child.kill("SIGTERM");
  await expectCleanExit(host);
}

/** An X server for one test, and a player's hands and eyes. */
export async function openScreen(size?: string) {
  const folder = tempFolder();
  const display = await openDisplay(folder, size);
  onTestFinished(display.close);
  const env = { ...process.env, DISPLAY: display.name };
  const xdotool = (...args: string[]) =>
    execFileSync(programs.xdotool!, args, { env, encoding: "utf8" }).trim();
  const findWindow = () => xdotool("search", "--onlyvisible", "--name", "tidewire|Heist|Arena");
  return {
    xdotool,
    findWindow,
    async launch(program: string, flags: string[]): Promise<Running> {
      const host = start("env", [`DISPLAY=${display.name}`, program, ...flags]);
      const window = await vi.waitFor(findWindow, POLLING);
      xdotool("windowmove", window, "0", "0", "windowfocus", window);
      return host;
    },
    /** As `rrggbb`. Xvfb keeps its screen as an XWD file: a header, colours of 12 bytes each, and the pixels. */
    colorAt(x: number, y: number): string {
      const file = readFileSync(join(folder, "Xvfb_screen0"));
      const pixels = file.readUInt32BE(0) + 12 * file.readUInt32BE(76);
      const pixel = file.readUIntLE(pixels + y * file.readUInt32BE(48) + 4 * x, 3);
      return pixel.toString(16).padStart(6, "0");
    },
  };
}
