// A recording is a line with the format's version, and then blocks. The first block is the header, and each of the
// others has whole steps. A step is one event that has reached the room, and the notes taken while the room handled it.

import { crc32 } from "node:zlib";
import type { ByteReader } from "../../core/js/byte-reader.js";
import type { ByteWriter } from "../../core/js/byte-writer.js";
import type { RoomLease } from "../cluster/store.js";
import type { RoomEvent } from "../room/events.js";
import { type Mask, readBytes, readValue, writeBytes, writeValue } from "./values.js";

export const FORMAT_VERSION = 1;
export const EXTENSION = ".recording";
export const FIRST_LINE_START = "tidewire recording ";

/** A block starts with its length, the checksum of its content, and the checksum of those eight bytes. */
export const BLOCK_HEAD_BYTES = 12;

/** Times are multiples of a 64th of a millisecond, which a double holds exactly. */
export const STEPS_PER_MS = 64;

/** A file is stored compressed. One that is left out has its SHA-256 as text, and one that an edit removes has nothing. */
export type FileChange = [path: string, content: Uint8Array | string | undefined];

export interface Header {
  /** The version of tidewire that made the recording, with a checksum of its Lua library after a `+`. */
  madeBy: string;
  lease: RoomLease;
  /** The Unix time, in milliseconds, at which the room's clock was 0. */
  origin: number;
  /** The room's clock as it opened. */
  openedAt: number;
  timeZone: string;
  isDev: boolean;
}

export type RecordedEvent =
  | Exclude<RoomEvent, { type: "prepareReload" | "start" }>
  | { type: "start"; seeds: number[]; settings: object; files: FileChange[] }
  | { type: "prepareReload"; files: FileChange[] }
  /** A service calls the function with this number, which a call has given it. */
  | { type: "callback"; id: number; values: unknown[] }
  /** A service tells the script of a declared event. */
  | { type: "emit"; name: string; args: unknown[]; isAwaited: boolean }
  /** The host has destroyed the object with this number. */
  | { type: "hostDestroy"; id: number }
  /** The last event. Without a reason, the room has closed. */
  | { type: "end"; reason: string | undefined };

/** What a call that has left the room gave back. */
export interface Answer {
  name: string;
  /** A checksum of the arguments, which are not stored. */
  args: number;
  result?: unknown;
  /** The error that it raised. */
  problem?: string;
  /** The numbers of the functions among its arguments, in their order. */
  callbacks?: number[];
  /** Its argument named `handle`, for which `result` events come later. */
  handle?: number;
  /** The number under which the result of a call that waits comes later. */
  wait?: number;
  /** The result of a call that waits, if that was there at once. */
  early?: unknown[];
}

/** What a step's checksums cover. These numbers are stored. */
export const enum Checked {
  Messages,
  Output,
  Entities,
}

export type Note =
  | [kind: "answer", answer: Answer]
  /** An event that has come while the room was in a call, or was sending for the nth time in this step. */
  | [kind: "event", event: RecordedEvent, during: string | number | undefined]
  /** The script's nth reading of the clock in this step has found it further on. */
  | [kind: "clock", reading: number, time: number]
  /** Something that the room reads from outside has a new value, from this step on. */
  | [kind: "state", key: string, value: unknown]
  /** The room had been waiting this long for the step's timer or tick. A punctual one has no such note. */
  | [kind: "waited", milliseconds: number]
  /** The declarations of `server/host.ts`. */
  | [kind: "host", description: unknown]
  | [kind: "error", text: string]
  | [kind: "guard", report: string]
  /** A secret has been masked for the first time. */
  | [kind: "masked"];

export interface Step {
  /** On the room's clock. */
  time: number;
  event: RecordedEvent;
  notes: Note[];
  /** Indexed by `Checked`. A checksum that is missing is 0. */
  checksums: number[];
}

/** These numbers are stored, so a new tag goes at the end. */
const enum Tag {
  Event = 1,
  Tick,
  Timer,
  Input,
  Message,
  Note,
  Checksum,
}

/** `elapsed` counts from the time of the step before, in 64ths of a millisecond. */
export function writeEvent(
  writer: ByteWriter,
  event: RecordedEvent,
  elapsed: number,
  tickSeconds: number,
  mask: Mask,
): void {
  if (event.type === "input") {
    writer.zigzag(Tag.Input, event.uid);
    writeBytes(writer, event.bytes);
  } else if (event.type === "message" && event.bytes !== undefined) {
    writer.zigzag(Tag.Message, event.uid);
    writer.zigzag(0, event.id);
    writer.zigzag(0, event.replyId);
    writeBytes(writer, mask.message(event.uid, event.bytes));
  } else if (event.type === "tick" && event.seconds === tickSeconds) writer.varint(0, Tag.Tick);
  else if (event.type === "timer") writer.varint(0, Tag.Timer);
  else {
    writer.varint(0, Tag.Event);
    writeValue(writer, event, "files" in event ? undefined : mask);
  }
  writeValue(writer, elapsed);
}

export function writeNote(writer: ByteWriter, note: Note, mask: Mask): void {
  writer.varint(0, Tag.Note);
  writeValue(writer, note, mask);
}

export function writeChecksum(writer: ByteWriter, checked: Checked, checksum: number): void {
  writer.varint(Tag.Checksum, checked);
  writer.fixed32(0, checksum);
}

function readEvent(reader: ByteReader, tag: Tag, tickSeconds: number): RecordedEvent {
  if (tag === Tag.Event) return readValue(reader) as RecordedEvent;
  if (tag === Tag.Tick) return { type: "tick", seconds: tickSeconds };
  if (tag === Tag.Timer) return { type: "timer" };
  const uid = reader.zigzag();
  if (tag === Tag.Input) return { type: "input", uid, bytes: readBytes(reader) };
  if (tag !== Tag.Message) throw new RangeError(`a step has the unknown tag ${String(tag)}`);
  return { type: "message", uid, id: reader.zigzag(), replyId: reader.zigzag(), bytes: readBytes(reader) };
}

/** Reads the next step of the block that `reader` has open. */
export function readStep(reader: ByteReader, timeBefore: number, tickSeconds: number): Step {
  const end = reader.bytes.length;
  const event = readEvent(reader, reader.varint(true), tickSeconds);
  const time = timeBefore + (readValue(reader) as number) / STEPS_PER_MS;
  const step: Step = { time, event, notes: [], checksums: [0, 0, 0] };
  for (;;) {
    if (reader.takeTag(Tag.Note, end)) step.notes.push(readValue(reader) as Note);
    else if (reader.takeTag(Tag.Checksum, end)) step.checksums[reader.varint(true)] = reader.fixed32(false);
    else if (reader.at > end) throw new RangeError("a step is longer than its block");
    else return step;
  }
}

export function toBlock(content: Uint8Array): Uint8Array {
  const block = Buffer.allocUnsafe(BLOCK_HEAD_BYTES + content.length);
  block.writeUInt32LE(content.length, 0);
  block.writeUInt32LE(crc32(content), 4);
  block.writeUInt32LE(crc32(block.subarray(0, 8)), 8);
  block.set(content, BLOCK_HEAD_BYTES);
  return block;
}
