import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { tempFolder, writeFiles } from "../../../../test/support/games.js";
import { ECHO, PROTO, recorder } from "../../../../test/support/stage.js";
import { InputError } from "../../../core/js/input-error.js";
import { RecordingFolder } from "../../../server/recording/folder.js";
import type { RecordOptions } from "../../../server/recording/options.js";
import { Stage } from "../../testing/stage.js";
import { RecordingFile } from "../recording-file.js";
import { openRecording, scanRecording } from "../recording.js";
import { Replay } from "../replay.js";
import { describeEnding } from "../report.js";
import { fileWith, gameWith, recordedStage, replayOf } from "./rig.js";

async function smallRecording() {
  const { stage, bytesOf } = recordedStage({ "server/main.lua": ECHO });
  const client = stage.addClient();
  for (let n = 0; n < 3; n++) {
    await stage.settle(client.request("E_ASK", { n }));
    bytesOf();
  }
  await stage.close();
  return bytesOf();
}

/** How many events a file has, or its error. */
function eventsIn(bytes: Buffer): number | string {
  try {
    return scanRecording(new RecordingFile("it", bytes)).events;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return error.message;
  }
}

describe("a file", () => {
  it("that is cut anywhere has its whole blocks, also if zeros follow", async () => {
    const bytes = await smallRecording();
    const outcomes = Array.from({ length: bytes.length + 1 }, (_, length) =>
      eventsIn(bytes.subarray(0, length)),
    );
    const counts = outcomes.filter((outcome) => typeof outcome === "number");
    expect(new Set(outcomes.slice(0, -counts.length))).toEqual(
      new Set(["it has nothing to replay: it ends before its room had started."]),
    );
    expect(counts).toEqual(counts.toSorted((first, second) => first - second));
    expect(new Set(counts).size).toBe(5);
    for (const cut of [1, 5, 40])
      expect(eventsIn(Buffer.concat([bytes.subarray(0, -cut - 1), Buffer.alloc(4096)]))).toBe(counts.at(-2));
    expect((await replayOf(bytes.subarray(0, -5))).replay.ending).toEqual({ kind: "cut" });
  });

  it("with any one byte changed gets a clear error", async () => {
    const bytes = await smallRecording();
    for (let at = 0; at < bytes.length; at++) {
      const damaged = Buffer.from(bytes);
      damaged[at] ^= 0x55;
      expect(eventsIn(damaged), `byte ${at}`).toMatch(/^it is (damaged: |not a recording)/);
    }
  });

  it("of a later format, or one that was copied as text, says so", async () => {
    const text = (await smallRecording()).toString("latin1");
    expect(eventsIn(Buffer.from(text.replace(" 1\n", " 2\n"), "latin1"))).toMatch(
      /format 2, which only a later version/,
    );
    expect(eventsIn(Buffer.from(text.replaceAll("\n", "\r\n"), "latin1"))).toMatch(/copied as text/);
  });

  it("takes a large asset from the game's folder, and says when that has another", async () => {
    const files = {
      "server/main.lua": 'print(Assets.Read("big.txt"):sub(1, 1))',
      "assets/big.txt": "a".repeat(3e6),
    };
    const file = fileWith(recordedStage(files).bytesOf());
    async function endingWith(asset: string) {
      const game = tempFolder({ ...files, "proto/game.proto": PROTO, "assets/big.txt": asset });
      const replay = new Replay(await openRecording(file, game), { output: recorder() });
      replay.runTo(Infinity);
      return describeEnding(replay);
    }
    expect(readFileSync(file).length).toBeLessThan(2000);
    expect(await endingWith(files["assets/big.txt"])).toMatch(/^The run equals/);
    expect(await endingWith("b")).toMatch(/parts from the record.*\n.*lacks assets\/big.txt/s);
  });
});

describe("the folder", () => {
  function recordInto(folder: string, options: RecordOptions, main = "") {
    const output = recorder();
    const game = gameWith({ "server/main.lua": main });
    const recordings = new RecordingFolder(
      "",
      game.settings,
      { record: ["main"], recordDir: folder, ...options },
      output.log,
    );
    onTestFinished(() => recordings.close());
    return { ...output, recordings, stage: new Stage(game, { output, record: recordings.record }) };
  }

  it("loses its oldest recordings and those past their age, and no other file", async () => {
    const folder = tempFolder();
    const own = (day: number) => `2030-01-0${day}_000000_main_abcdef.recording`;
    const ages = {
      [own(1)]: 9,
      [own(2)]: 3,
      [own(3)]: 2,
      [own(4)]: 1,
      "kept.recording": 30,
      "notes.txt": 30,
    };
    for (const [name, days] of Object.entries(ages)) {
      writeFileSync(join(folder, name), Buffer.alloc(days === 9 ? 10 : 400_000));
      utimesSync(join(folder, name), 0, Date.now() / 1000 - days * 86_400);
    }
    await recordInto(folder, { record: [] }).recordings.sweep();
    expect(readdirSync(folder).sort()).toEqual([own(2), own(3), own(4), "kept.recording", "notes.txt"]);
    await recordInto(folder, { record: [], recordMegabytes: 1 }).recordings.sweep();
    expect(readdirSync(folder).sort()).toEqual([own(3), own(4), "kept.recording", "notes.txt"]);
  });

  it("stops a recording at a quarter of its space, and the room goes on", async () => {
    const folder = tempFolder();
    const { stage, recordings, logs } = recordInto(folder, { recordMegabytes: 1 }, ECHO);
    const client = stage.addClient();
    for (let n = 0; n < 40; n++)
      await stage.settle(client.request("E_ASK", { blob: new Uint8Array(10_000) }));
    await recordings.close();
    const bytes = readFileSync(join(folder, readdirSync(folder)[0]));
    expect(logs).toEqual([
      expect.stringContaining("The recording of the room main has stopped: it has reached 0.3 MB"),
    ]);
    expect(bytes.length).toBeLessThan(330_000);
    expect((await replayOf(bytes)).ending).toMatch(
      /^The run equals the record.* was stopped there, since it has reached/,
    );
  });

  it("that cannot be made costs only the recording", async () => {
    const folder = tempFolder();
    writeFiles(folder, { file: "" });
    const { logs, printed } = recordInto(join(folder, "file/recordings"), {}, "print('runs')");
    expect([logs, printed]).toEqual([
      [expect.stringMatching(/^The room main is not recorded: ENOTDIR/)],
      ["runs"],
    ]);
  });

  it("is refused for a kind that the game lacks", () => {
    expect(() => recordInto(tempFolder(), { record: ["mian"] })).toThrow(/^--record: .*mian/);
  });
});
