import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import type { Output } from "../../script/script.js";
import { explainUnknownKind, findKind } from "../../server/kinds.js";
import { RecordingFile } from "../replay/recording-file.js";
import { scanRecording } from "../replay/recording.js";
import { Replay } from "../replay/replay.js";
import type { Project } from "./project.js";
import type { RpcEndpoints } from "./rpc-endpoints.js";

/** While the test waits, its replay moves on in steps of this length. */
const STEP_SECONDS = 0.01;

interface ReplayContext {
  project: Project;
  endpoints: RpcEndpoints;
  scheduler: Scheduler;
  output: Output;
}

/** Plays a recording's players against the game's present scripts, up to a moment. The rest plays as the test's time passes. */
export function startReplay(
  { project, endpoints, scheduler, output }: ReplayContext,
  path: string,
  seconds: number | undefined,
): { address: number; name: string } {
  const recording = scanRecording(new RecordingFile(path, readFileSync(resolve(project.folder, path))));
  const { name, kind } = recording.header.lease;
  const { game } = project;
  if (findKind(game.settings, kind) === undefined)
    throw new InputError(explainUnknownKind(game.settings, kind));
  let address = 0;
  const replay = new Replay(recording, {
    output,
    // The game is copied, since the guard remembers runaways by the game object.
    edited: { ...game },
    observers: [
      (room) => ({
        onRuntime: () => ({ address } = endpoints.add(room.runtime.script!, `the replay of ${path}`, "room")),
      }),
    ],
  });
  const from = Math.max(seconds ?? recording.seconds, 0);
  const startedAt = scheduler.now();
  function play(): void {
    replay.runTo(from + (scheduler.now() - startedAt) / 1000);
    scheduler.after(STEP_SECONDS, play);
  }
  play();
  if (address === 0) throw new InputError(`the room of ${path} could not start`);
  return { address, name };
}
