import { readFile, stat } from "node:fs/promises";
import { crc32 } from "node:zlib";
import { ByteReader } from "../../core/js/byte-reader.js";
import { InputError } from "../../core/js/input-error.js";
import {
  BLOCK_HEAD_BYTES,
  FIRST_LINE_START,
  FORMAT_VERSION,
  type Header,
  readStep,
  type Step,
} from "../../server/recording/format.js";
import { readValue } from "../../server/recording/values.js";

const FIRST_LINE = new RegExp(`^${FIRST_LINE_START}(\\d{1,6})\n`);
const LARGEST_BYTES = 1e9;
/** A whole block may end in a few zeros too. */
const LEAST_ZEROS = 16;
const COPY_AGAIN = "Copy it again, as binary data.";

/** A recording's bytes, whose checksums have been checked. A last block that was cut short is left out. */
export class RecordingFile {
  readonly header: Header;
  private readonly blocks: Buffer[] = [];

  static async read(path: string): Promise<RecordingFile> {
    const stats = await stat(path).catch(() => undefined);
    if (stats?.isFile() !== true)
      throw new InputError(
        `${path}: there is no such file. Name a recording, such as one in the game's .tidewire/recordings.`,
      );
    if (stats.size > LARGEST_BYTES) throw new InputError(`${path} is not a recording: none is that large.`);
    return new RecordingFile(path, await readFile(path));
  }

  /** `name` is for errors. */
  constructor(
    readonly name: string,
    bytes: Buffer,
  ) {
    for (let at = this.readFirstLine(bytes); at + BLOCK_HEAD_BYTES <= bytes.length;) {
      const end = at + BLOCK_HEAD_BYTES + bytes.readUInt32LE(at);
      const isHeadWhole = crc32(bytes.subarray(at, at + 8)) === bytes.readUInt32LE(at + 8);
      if (isHeadWhole && end > bytes.length) break;
      const block = bytes.subarray(at + BLOCK_HEAD_BYTES, end);
      if (!isHeadWhole || crc32(block) !== bytes.readUInt32LE(at + 4)) {
        // After a power cut, a file may end in zeros where its last writes should be.
        const zerosFrom = Math.min(
          isHeadWhole ? end - 1 : at + BLOCK_HEAD_BYTES - 1,
          bytes.length - LEAST_ZEROS,
        );
        if (bytes.subarray(zerosFrom).every((byte) => byte === 0)) break;
        throw new InputError(
          `${name} is damaged: the block at byte ${at} does not fit its checksum. ${COPY_AGAIN}`,
        );
      }
      this.blocks.push(block);
      at = end;
    }
    const first = this.blocks.shift();
    if (first === undefined) throw this.cutAtStart();
    const reader = new ByteReader();
    reader.open(first);
    this.header = this.decode(() => readValue(reader) as Header);
  }

  /** The step that has the game. */
  start(): Step & { event: { type: "start" } } {
    const [step] = this.steps(0);
    if ((step as Step | undefined)?.event.type !== "start") throw this.cutAtStart();
    return step as Step & { event: { type: "start" } };
  }

  *steps(tickSeconds: number): Generator<Step, undefined> {
    const reader = new ByteReader();
    let time = this.header.openedAt;
    const read = (): Step => readStep(reader, time, tickSeconds);
    for (const block of this.blocks) {
      // A plain view, since the room's code is quickest with one kind of array.
      for (
        const end = reader.open(new Uint8Array(block.buffer, block.byteOffset, block.length));
        reader.at < end;
      ) {
        const step = this.decode(read);
        time = step.time;
        yield step;
      }
    }
    return undefined;
  }

  /** Returns the line's length. */
  private readFirstLine(bytes: Buffer): number {
    const { name } = this;
    const start = bytes.toString("latin1", 0, 64);
    const found = FIRST_LINE.exec(start);
    if (found === null && `${FIRST_LINE_START}${FORMAT_VERSION}`.startsWith(start)) throw this.cutAtStart();
    if (found === null && start.replaceAll("\0", "").includes(FIRST_LINE_START))
      throw new InputError(`${name} is damaged: it was saved or copied as text. ${COPY_AGAIN}`);
    if (found === null)
      throw new InputError(
        `${name} is not a recording. Name a file that \`tidewire dev\` or \`serve --record\` has written.`,
      );
    if (Number(found[1]) > FORMAT_VERSION)
      throw new InputError(
        `${name} has the format ${found[1]}, which only a later version of tidewire can open.`,
      );
    return found[0].length;
  }

  private cutAtStart(): InputError {
    return new InputError(`${this.name} has nothing to replay: it ends before its room had started.`);
  }

  private decode<Result>(read: () => Result): Result {
    try {
      return read();
    } catch (error) {
      throw new InputError(`${this.name} is damaged: ${(error as Error).message}.`);
    }
  }
}
