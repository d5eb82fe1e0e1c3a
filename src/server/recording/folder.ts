import { randomBytes } from "node:crypto";
import { createWriteStream, mkdirSync, type WriteStream, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import type { Settings } from "../../game/settings.js";
import { explainUnknownKind, findKind } from "../kinds.js";
import type { RoomOptions } from "../room/room.js";
import { EXTENSION } from "./format.js";
import { type ListedFile, listRecordings } from "./list.js";
import { type RecordOptions, recordingsFolderOf } from "./options.js";
import { Recorder } from "./recorder.js";

const ALL_KINDS = "*";
const DEFAULT_MEGABYTES = 1000;
const DEFAULT_DAYS = 7;
const MOST_FILES = 10_000;
/** One recording may take this share of the folder, and no more than a replay can hold in memory. */
const MOST_SHARE = 1 / 4;
const MOST_FILE_BYTES = 250e6;
/** The folder is cleared when this share of its space has been written, and otherwise once a minute. */
const SWEEP_SHARE = 1 / 20;
const SWEEP_MS = 60_000;
/** A process that is killed loses at most this much of each recording. */
const FLUSH_MS = 800;
const MOST_UNWRITTEN_BYTES = 32e6;
/** A full disk fails every room's recording. */
const QUIET_MS = 60_000;
const DAY_MS = 86_400_000;

/** Only files with such a name are ever deleted. A recording that was renamed is kept. */
const OWN_NAME = /^\d{4}-\d\d-\d\d_\d{6}_[\w-]*_[\da-f]{6}\.recording$/;

function nameFor(room: string): string {
  const time = new Date().toISOString().slice(0, 19).replace("T", "_").replaceAll(":", "");
  return `${time}_${room.replace(/\W+/g, "-").slice(0, 40)}_${randomBytes(3).toString("hex")}${EXTENSION}`;
}

/** The recordings of one process. It keeps their folder within its bounds. */
export class RecordingFolder {
  readonly path: string;
  private readonly kinds: string[];
  private readonly mostBytes: number;
  private readonly mostMs: number;
  private readonly open = new Map<string, Recorder>();
  private readonly streams = new Set<WriteStream>();
  private readonly timer = setInterval(() => this.flush(), FLUSH_MS).unref();
  private sweeping: Promise<void> | undefined;
  private sweptAt = -Infinity;
  private unsweptBytes = 0;
  private quietUntil = -Infinity;

  constructor(
    game: string,
    settings: Settings,
    private readonly options: RecordOptions,
    private readonly log: Log,
  ) {
    this.path = recordingsFolderOf(game, options);
    this.kinds = options.record ?? [];
    this.mostBytes = (options.recordMegabytes ?? DEFAULT_MEGABYTES) * 1e6;
    this.mostMs = (options.recordDays ?? DEFAULT_DAYS) * DAY_MS;
    const unknown = this.kinds.find((kind) => kind !== ALL_KINDS && findKind(settings, kind) === undefined);
    if (unknown !== undefined) throw new InputError(`--record: ${explainUnknownKind(settings, unknown)}`);
  }

  /** Gives a room of a recorded kind its recorder. */
  readonly record = (options: RoomOptions): RoomOptions => {
    const { name: room, kind } = options.lease;
    if (!this.kinds.includes(kind) && !this.kinds.includes(ALL_KINDS)) return options;
    try {
      this.makeFolder();
    } catch (error) {
      this.warn(`The room ${room} is not recorded: ${(error as Error).message}`);
      return options;
    }
    const name = nameFor(room);
    const stream = createWriteStream(join(this.path, name), { flags: "wx", mode: 0o600 });
    const stop = (reason: string): void => this.open.get(name)?.stop(reason);
    let bytes = 0;
    this.streams.add(stream);
    stream.on("error", (error) => stop(error.message)).on("close", () => this.streams.delete(stream));
    const recorder = new Recorder(options, {
      write: (block) => {
        if (!stream.destroyed) stream.write(block);
        bytes += block.length;
        this.unsweptBytes += block.length;
        if (bytes > Math.min(this.mostBytes * MOST_SHARE, MOST_FILE_BYTES))
          stop(`it has reached ${(bytes / 1e6).toFixed(1)} MB, the most for one recording`);
        else if (stream.writableLength > MOST_UNWRITTEN_BYTES) stop("the disk does not keep up");
      },
      end: (reason) => {
        this.open.delete(name);
        stream.end();
        if (reason !== undefined) this.warn(`The recording of the room ${room} has stopped: ${reason}`);
      },
    });
    this.open.set(name, recorder);
    return recorder.options;
  };

  /** Resolves once all that was recorded is written. */
  async close(): Promise<void> {
    clearInterval(this.timer);
    for (const recorder of this.open.values()) recorder.stop("the server has stopped");
    const closed = [...this.streams].map((stream) => new Promise<void>((done) => stream.once("close", done)));
    await Promise.all([...closed, this.sweeping]);
  }

  /** Deletes the oldest recordings, until the rest are within the bounds. */
  async sweep(): Promise<void> {
    const oldest = Date.now() - this.mostMs;
    const files = (await listRecordings(this.path)).filter(({ name }) => OWN_NAME.test(name));
    const isOpen = ({ name }: ListedFile): boolean => this.open.has(name);
    let [bytes, count] = [0, 0];
    for (const file of [...files.filter(isOpen), ...files.filter((each) => !isOpen(each))]) {
      bytes += file.bytes;
      const isWithinBounds = bytes <= this.mostBytes * (1 - SWEEP_SHARE) && ++count <= MOST_FILES;
      if (isOpen(file)) {
        if (!isWithinBounds) this.open.get(file.name)!.stop("the open recordings fill their folder");
      } else if (!isWithinBounds || file.changedAt < oldest)
        await rm(join(this.path, file.name), { force: true });
    }
  }

  private makeFolder(): void {
    const isNew = mkdirSync(this.path, { recursive: true, mode: 0o700 }) !== undefined;
    if (isNew && this.options.recordDir === undefined) writeFileSync(join(this.path, ".gitignore"), "*\n");
  }

  private flush(): void {
    for (const { steps } of this.open.values()) steps.flush();
    const isDue =
      performance.now() - this.sweptAt > SWEEP_MS || this.unsweptBytes > this.mostBytes * SWEEP_SHARE;
    if (!isDue || this.sweeping !== undefined) return;
    this.sweptAt = performance.now();
    this.unsweptBytes = 0;
    this.sweeping = this.sweep()
      .catch((error: Error) => this.warn(`Old recordings could not be deleted: ${error.message}`))
      .finally(() => (this.sweeping = undefined));
  }

  private warn(text: string): void {
    if (performance.now() < this.quietUntil) return;
    this.quietUntil = performance.now() + QUIET_MS;
    this.log("warn", text);
  }
}
