import { join, resolve } from "node:path";

export interface RecordOptions {
  /** The kinds of Lua room that are recorded, or `["*"]` for all. */
  record?: string[];
  /** By default `.tidewire/recordings` in the game's folder. */
  recordDir?: string;
  /** The most that the recordings take together. By default 1,000. */
  recordMegabytes?: number;
  /** How long a recording is kept. By default 7. */
  recordDays?: number;
}

export function recordingsFolderOf(game: string, { recordDir }: RecordOptions): string {
  return resolve(recordDir ?? join(game, ".tidewire", "recordings"));
}
