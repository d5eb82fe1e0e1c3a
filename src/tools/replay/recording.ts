import { existsSync } from "node:fs";
import { inflateRawSync } from "node:zlib";
import { InputError } from "../../core/js/input-error.js";
import { readGameFolder } from "../../game/folder.js";
import { createGame, type Game } from "../../game/game.js";
import { type Settings, SETTINGS_FILE } from "../../game/settings.js";
import type { FileChange, Header, Step } from "../../server/recording/format.js";
import { hashOf } from "../../server/recording/game-files.js";
import { levelPathOf, withLevels } from "../../services/world/game-levels.js";
import type { Mark } from "./api.js";
import { RecordingFile } from "./recording-file.js";

/** A recording that is ready to be replayed, any number of times. */
export interface Recording {
  readonly header: Header;
  /** The game as the room started with it, and then as each edit that the room has tried. */
  readonly games: Game[];
  /** When the room has tried each edit, and whether it has taken it. */
  readonly edits: { seconds: number; files: FileChange[]; isTaken: boolean }[];
  readonly seconds: number;
  readonly events: number;
  readonly marks: Mark[];
  /** Assets that are neither in the recording nor, with the same content, in the game's folder. */
  readonly missingAssets: string[];
  steps(): Iterator<Step, undefined> & Iterable<Step>;
}

const FREQUENT = new Set(["input", "message", "tick", "timer"]);

/** Bakes the level of one kind of room. The others may be missing. */
export async function withLevelOf(
  kind: string,
  game: Game,
  folder: string | undefined,
  running?: Game,
): Promise<Game> {
  const { settings } = game;
  const own = { ...game, settings: { ...settings, rooms: { [kind]: settings.rooms[kind] } } };
  return { ...game, levels: (await withLevels(own, folder, () => undefined, running)).levels };
}

function marksOf({ event, notes }: Step, seconds: number): Mark[] {
  const marks: Mark[] = [];
  for (const each of [event, ...notes.flatMap((note) => (note[0] === "event" ? [note[1]] : []))]) {
    if (each.type === "join") marks.push({ seconds, kind: "join", uid: each.uid, text: "" });
    if (each.type === "leave") marks.push({ seconds, kind: "leave", uid: each.uid, text: each.reason });
    if (each.type === "finishReload" && each.takesEdit) marks.push({ seconds, kind: "reload", text: "" });
  }
  const isGuarded = notes.some(([kind]) => kind === "guard");
  for (const note of notes)
    if (note[0] === (isGuarded ? "guard" : "error")) marks.push({ seconds, kind: note[0], text: note[1] });
  return marks;
}

/** Puts together each version of a recording's game. */
class GameBuilder {
  readonly games: Game[] = [];
  readonly missing = new Set<string>();
  /** The last version that the room has taken. */
  private running: Game | undefined;
  private files: Map<string, Uint8Array>;
  private inFolder: Game["files"] | undefined;

  constructor(
    private readonly file: RecordingFile,
    settings: object,
    private readonly folder: string | undefined,
  ) {
    this.files = new Map([[SETTINGS_FILE, Buffer.from(JSON.stringify(settings))]]);
  }

  async add(changes: FileChange[], isTaken: boolean): Promise<void> {
    const { kind } = this.file.header.lease;
    const files = (this.files = new Map(this.files));
    for (const [path, content] of changes) {
      const bytes =
        typeof content === "string" ? this.findInFolder(path, content) : content && inflateRawSync(content);
      if (bytes === undefined) files.delete(path);
      else files.set(path, bytes);
    }
    const game = createGame(files, this.running);
    const level = levelPathOf(game, kind) ?? "";
    if (this.missing.has(level))
      throw new InputError(
        `${this.file.name} needs ${level}, which was too large to be recorded. After the recording, name the game's folder as it was then.`,
      );
    this.games.push(await withLevelOf(kind, game, undefined, this.running));
    if (isTaken) this.running = this.games.at(-1);
  }

  private findInFolder(path: string, hash: string): Uint8Array | undefined {
    const { folder } = this;
    if (folder !== undefined && existsSync(folder)) this.inFolder ??= readGameFolder(folder, () => undefined);
    const bytes = this.inFolder?.get(path);
    if (bytes !== undefined && hashOf(bytes) === hash) return bytes;
    this.missing.add(path);
    return undefined;
  }
}

/** Reads a recording without making its games, which a replay of edited scripts does not need. */
export function scanRecording(file: RecordingFile): Recording {
  const { header } = file;
  const { tickRate } = file.start().event.settings as Settings;
  const steps = (): Generator<Step, undefined> => file.steps(1 / tickRate);
  const marks: Mark[] = [];
  const edits: Recording["edits"] = [];
  let [seconds, events] = [0, 0];
  for (const step of steps()) {
    const { event, notes } = step;
    if (event.type === "end") break;
    events++;
    seconds = (step.time - header.openedAt) / 1000;
    if (event.type === "prepareReload") edits.push({ seconds, files: event.files, isTaken: false });
    if (event.type === "finishReload") edits.at(-1)!.isTaken = event.takesEdit;
    if (notes.length > 0 || !FREQUENT.has(event.type)) marks.push(...marksOf(step, seconds));
  }
  return { header, games: [], edits, seconds, events, marks, missingAssets: [], steps };
}

/** `game` is the game's folder, for the assets that a recording leaves out. */
export async function openRecording(path: string, game?: string): Promise<Recording> {
  const file = await RecordingFile.read(path);
  const recording = scanRecording(file);
  const start = file.start().event;
  const builder = new GameBuilder(file, start.settings, game);
  for (const { files, isTaken } of [{ ...start, isTaken: true }, ...recording.edits])
    await builder.add(files, isTaken);
  return { ...recording, games: builder.games, missingAssets: [...builder.missing] };
}

/** The version of the game that the room had at a moment. */
export function gameAt({ games, edits }: Recording, seconds: number): Game {
  return games[edits.findLastIndex((edit) => edit.isTaken && edit.seconds <= seconds) + 1];
}
