import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFile, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { benchPath } from "../lib/paths.js";
import { median } from "../lib/statistics.js";
import { openDisplay } from "./display.js";
import { startPipedHost } from "./piped-host.js";

type Frames = Record<
  "time" | "garbage" | "unreadTime" | "unreadGarbage" | "poseTime" | "poseGarbage",
  number
>;

type GuestFrames = Record<"load" | "time" | "garbage", number>;

const run = promisify(execFile);
const COMMAND = benchPath("../bin/tidewire.js");
const tidewire = (...args: string[]): Promise<unknown> => run(process.execPath, [COMMAND, ...args]);

/** The second `Update` comes once the first one's picture is on the screen. */
const FIRST_FRAME = `local frames = 0
function Update()
  frames = frames + 1
  if frames == 2 then print("shown") Window:close() end
end`;

/** Half are scripts of twenty functions, which main.lua all requires, and half are assets. */
function filesOf(count: number): Map<string, string> {
  const files = new Map([
    ["proto/game.proto", 'syntax = "proto3"; message A {} message Packet { oneof payload { A a = 1; } }'],
    ["tidewire.json", '{ "autoJoin": false }'],
    ["server/main.lua", ""],
    ["client/main.lua", `for index = 2, ${count / 2} do require("parts.part" .. index) end\n${FIRST_FRAME}`],
  ]);
  for (let index = 1; index <= count / 2; index++) {
    const method = (_: unknown, number: number): string =>
      `function Part:Step${number}(dt)\n  self.value = (self.value or ${index}) + dt * ${number}\n  return self.value\nend\n`;
    const code = `local Part = {}\n${Array.from({ length: 20 }, method).join("")}return Part\n`;
    if (index > 1) files.set(`client/parts/part${index}.lua`, code);
    files.set(`assets/piece${index}.bin`, code.toUpperCase());
  }
  return files;
}

async function firstLine(input: NodeJS.ReadableStream, pattern: RegExp): Promise<string> {
  for await (const line of createInterface(input)) {
    const match = pattern.exec(line);
    if (match !== null) return match[0];
  }
  throw new Error(`A process has ended without printing ${pattern}`);
}

/** Measures the reference host, as CMake builds it by default. */
export class HostBench {
  private program: Promise<string> | undefined;
  private readonly measured = new Map<number, Frames>();
  private readonly measuredGuests = new Map<string, GuestFrames>();

  constructor(
    private readonly folder: string,
    private readonly rounds: number,
    private readonly isQuick: boolean,
  ) {}

  async frames(entities: number): Promise<Frames> {
    const frames = this.measured.get(entities) ?? (await this.measureFrames(entities));
    this.measured.set(entities, frames);
    return frames;
  }

  /** From the program's start, on a device that has a release installed and finds no newer one. */
  async firstFrame(count: number): Promise<number> {
    const program = await this.built();
    const [game, key, installed, releases, data] = ["game", "key", "package", "releases", "data"].map(
      (name) => join(this.folder, `files-${count}`, name),
    );
    for (const [path, text] of filesOf(count)) {
      mkdirSync(dirname(join(game, path)), { recursive: true });
      writeFileSync(join(game, path), text);
    }
    const cdn = createServer(({ url }, response) =>
      readFile(join(releases, url!.replace(/\?.*/, "")), (error, bytes) =>
        response.writeHead(error === null ? 200 : 404).end(bytes),
      ),
    ).listen(0, "127.0.0.1");
    const [display] = await Promise.all([openDisplay(this.folder), once(cdn, "listening")]);
    try {
      const updates = ["--updates-url", `http://127.0.0.1:${(cdn.address() as AddressInfo).port}/`];
      await tidewire("keygen", game, "--out", key);
      await this.pack(game, installed, "tcp://127.0.0.1:7778", ...updates);
      writeFileSync(join(game, "assets/piece1.bin"), "changed");
      await tidewire("release", game, "--key", key, "--out", releases, "--first");
      const times: number[] = [];
      for (let round = 0; round <= this.rounds; round++) {
        const startedAt = performance.now();
        const host = spawn(program, [installed, "--data", data], {
          env: { ...process.env, DISPLAY: display.name },
          stdio: ["ignore", "pipe", "ignore"],
        });
        const ended = once(host, "exit");
        await firstLine(host.stdout, /shown/);
        times.push(performance.now() - startedAt);
        await ended;
      }
      // The first start installs the release.
      return median(times.slice(1));
    } finally {
      display.close();
      cdn.close();
    }
  }

  private built(): Promise<string> {
    const address = pathToFileURL(benchPath("../scripts/native-host.js")).href;
    const loading = import(address) as Promise<typeof import("../../scripts/native-host.js")>;
    return (this.program ??= loading.then(({ buildHost }) => buildHost("native")));
  }

  private pack(game: string, out: string, server: string, ...flags: string[]): Promise<unknown> {
    return tidewire("build", game, "--target", "native", "--out", out, "--server-url", server, ...flags);
  }

  /** What frames.lua prints, on a stock Lua. `command` is its program with its flags. */
  async guestFrames(command: string[]): Promise<GuestFrames> {
    const key = command.join(" ");
    const frames =
      this.measuredGuests.get(key) ??
      (await this.withCrowd(async (installed) => {
        const args = [benchPath("native/frames.lua"), installed, "200", this.isQuick ? "60" : "180"];
        const { exited, output } = startPipedHost(command, args, 1000 / 60);
        if ((await exited) !== 0) throw new Error(output.logged);
        return JSON.parse(output.printed) as GuestFrames;
      }));
    this.measuredGuests.set(key, frames);
    return frames;
  }

  /** Serves the game with the crowd while `play` plays its package. */
  private async withCrowd<Result>(play: (installed: string) => Promise<Result>): Promise<Result> {
    const [game, installed] = [benchPath("native/crowd"), join(this.folder, "crowd")];
    const server = spawn(process.execPath, [COMMAND, "serve", game, "--port", "0", "--tcp-port", "0"], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    try {
      await this.pack(game, installed, await firstLine(server.stdout, /tcp:\S+/));
      return await play(installed);
    } finally {
      server.kill();
    }
  }

  private async measureFrames(entities: number): Promise<Frames> {
    const program = await this.built();
    return this.withCrowd(async (installed) => {
      const flags = [
        installed,
        "--headless",
        "--room",
        String(entities),
        "--data",
        join(this.folder, "data"),
      ];
      const rounds: Frames[] = [];
      while (rounds.length < (this.isQuick ? 1 : this.rounds))
        rounds.push(JSON.parse((await run(program, flags)).stdout) as Frames);
      const of = (name: keyof Frames): number => median(rounds.map((round) => round[name]));
      return {
        time: of("time"),
        garbage: of("garbage"),
        poseTime: of("poseTime"),
        poseGarbage: of("poseGarbage"),
        unreadTime: of("unreadTime"),
        unreadGarbage: of("unreadGarbage"),
      };
    });
  }
}
