import { InputError } from "../core/js/input-error.js";
import { loadGame } from "../game/game.js";
import { asLogText, standardLog, standardOutput } from "../script/node-output.js";
import { explainUnknownKind, findKind } from "../server/kinds.js";
import { Profile } from "../server/profiler/profile.js";
import type { Observe } from "../server/room/room.js";
import { RecordingFile } from "../tools/replay/recording-file.js";
import { openRecording, type Recording, scanRecording, withLevelOf } from "../tools/replay/recording.js";
import { Replay, type ReplayOptions } from "../tools/replay/replay.js";
import { describeEditedRun, describeEnding } from "../tools/replay/report.js";
import { openDebugger } from "./debug.js";
import { saveProfile } from "./profile.js";

interface ReplayFlags {
  with?: string;
  debugPort?: number;
  profile?: string;
}

/** An editor, and output that a slow reader has yet to take, get their turn after this many events. */
const EVENTS_IN_A_TURN = 2000;

async function loadEdited(folder: string, { header }: Recording): Promise<ReplayOptions["edited"]> {
  const game = loadGame(folder, standardLog);
  const { kind } = header.lease;
  if (findKind(game.settings, kind) === undefined)
    throw new InputError(explainUnknownKind(game.settings, kind));
  return withLevelOf(kind, game, undefined);
}

export async function run(file: string, game: string, flags: ReplayFlags): Promise<void> {
  const recording =
    flags.with === undefined
      ? await openRecording(file, game)
      : scanRecording(await RecordingFile.read(file));
  const edited = flags.with === undefined ? undefined : await loadEdited(flags.with, recording);
  // `os.date` gives local times.
  process.env.TZ = recording.header.timeZone;
  const debug = await openDebugger(flags.debugPort, flags.with ?? game, { waitsForEditor: true });
  const profile = flags.profile === undefined ? undefined : new Profile();
  const observers: Observe[] = [(room) => ({ onRuntime: () => profile?.watchRoom(room) })];
  if (debug !== undefined) observers.push(debug.observeReplay);
  const replay = new Replay(recording, { output: standardOutput, edited, observers });
  while (replay.step()) {
    if (replay.events % EVENTS_IN_A_TURN === 0)
      await new Promise((resolve) => process.stdout.write("", () => setImmediate(resolve)));
  }
  await debug?.close();
  if (profile !== undefined) saveProfile(profile, flags.profile!);
  console.error(asLogText(edited === undefined ? describeEnding(replay) : describeEditedRun(replay)));
  const hasFailed = edited === undefined ? replay.difference !== undefined : replay.errors > 0;
  process.exitCode = hasFailed ? 1 : 0;
}
