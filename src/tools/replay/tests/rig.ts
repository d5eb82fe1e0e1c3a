import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Files, tempFolder, toBytes } from "../../../../test/support/games.js";
import { PROTO, recorder } from "../../../../test/support/stage.js";
import { createGame, type Game } from "../../../game/game.js";
import { Recorder } from "../../../server/recording/recorder.js";
import type { RoomOptions } from "../../../server/room/room.js";
import { Stage, type StageOptions } from "../../testing/stage.js";
import { openRecording } from "../recording.js";
import { Replay } from "../replay.js";
import { describeEnding } from "../report.js";

export const gameWith = (files: Files, running?: Game) =>
  createGame(toBytes({ "proto/game.proto": PROTO, ...files }), running);

/** Records a stage's rooms in memory. */
export function memoryRecordings() {
  const rooms = new Map<string, { recorder: Recorder; blocks: Uint8Array[] }>();
  return {
    record: (options: RoomOptions): RoomOptions => {
      const blocks: Uint8Array[] = [];
      const own = new Recorder(options, { write: (block) => void blocks.push(block), end: () => undefined });
      if (!rooms.has(options.lease.name)) rooms.set(options.lease.name, { recorder: own, blocks });
      return own.options;
    },
    names: () => [...rooms.keys()],
    /** The recording of the first room with this name, as far as it has come. */
    bytesOf: (name = "main"): Buffer => {
      rooms.get(name)!.recorder.steps.flush();
      return Buffer.concat(rooms.get(name)!.blocks);
    },
  };
}

export function fileWith(bytes: Uint8Array): string {
  const path = join(tempFolder({}), "a.recording");
  writeFileSync(path, bytes);
  return path;
}

export async function replayOf(bytes: Uint8Array, edited?: Game) {
  const output = recorder();
  const replay = new Replay(await openRecording(fileWith(bytes)), { output, edited });
  while (replay.step());
  return { ...output, replay, ending: describeEnding(replay) };
}

export function recordedStage(files: Files, options: Partial<StageOptions> = {}, game = gameWith(files)) {
  const server = recorder();
  const { record, ...recordings } = memoryRecordings();
  const stage = new Stage(game, { output: server, delay: 0.05, record, ...options });
  return { stage, server, ...recordings };
}
