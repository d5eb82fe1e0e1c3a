import { readdirSync } from "node:fs";
import { join } from "node:path";
import { startTicker } from "../../src/core/time/ticker.js";
import { loadGame } from "../../src/game/game.js";
import { standardOutput } from "../../src/script/node-output.js";
import { RecordingFolder } from "../../src/server/recording/folder.js";
import { openRecording } from "../../src/tools/replay/recording.js";
import { Replay } from "../../src/tools/replay/replay.js";
import { describeEnding } from "../../src/tools/replay/report.js";
import { Stage } from "../../src/tools/testing/stage.js";
import { CAPACITY, TICK_RATE } from "../game/rules.js";
import { GAME, type Protocol } from "../game/systems/tidewire-game.js";

/** Records a full room of the arena, in which each player sends an input at every tick. Returns the file's path. */
export async function recordMatch(folder: string, seconds: number): Promise<string> {
  const { log } = standardOutput;
  const game = loadGame(GAME, log);
  const recordings = new RecordingFolder(GAME, game.settings, { record: ["arena"], recordDir: folder }, log);
  const stage = new Stage(game, { output: standardOutput, delay: 0.02, record: recordings.record });
  const { scheduler } = stage.time;
  for (let player = 0; player < CAPACITY.arena; player++) {
    const client = stage.addClient<Protocol>({ room: "match", kind: "arena" });
    await stage.settle(client.joined);
    startTicker(scheduler, TICK_RATE, () => {
      const angle = Math.floor(scheduler.now() / 1000) + player;
      client.send("E_INPUT", {
        x: Math.round(Math.sin(angle)),
        z: Math.round(Math.cos(angle)),
        aim: scheduler.now() / 1000,
      });
    });
  }
  stage.time.advance(seconds);
  await stage.close();
  await recordings.close();
  return join(folder, readdirSync(folder)[0]);
}

/** The seconds that it takes to open a recording and to go to its end, which is the furthest moment. */
export async function timeReplay(file: string): Promise<number> {
  const startedAt = performance.now();
  const replay = new Replay(await openRecording(file), { output: standardOutput });
  replay.runTo(Infinity);
  if (replay.ending?.kind !== "closed") throw new Error(describeEnding(replay));
  return (performance.now() - startedAt) / 1000;
}
