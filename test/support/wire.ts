import { BinaryReader, BinaryWriter } from "@bufbuild/protobuf/wire";

// The frames of docs/wire-format.md, written from that page and with none of our own code.

type Part = "uint32" | "sint32" | "string" | "rest";

const LAYOUTS = {
  hello: [1, "uint32", "string", "string", "string", "string"],
  welcome: [2, "sint32", "string", "string", ...Array<Part>(9).fill("uint32")],
  close: [3, "string", "uint32"],
  request: [4, "sint32", "uint32", "rest"],
  reply: [5, "sint32", "uint32", "sint32", "rest"],
  push: [6, "sint32", "rest"],
  unreliablePush: [7, "sint32", "rest"],
  reload: [8, "rest"],
  reloadFailed: [9, "string"],
  resume: [10, "uint32", "string", "uint32"],
  resumed: [11, "uint32"],
  ack: [12, "uint32", "uint32"],
  probe: [13, "rest"],
  signal: [14, "string"],
  errorReport: [16, "string", "uint32"],
} satisfies Record<string, [number, ...Part[]]>;

export type Frame = [keyof typeof LAYOUTS, ...(number | string | Uint8Array)[]];

export const HELLO: Frame = ["hello", 1, "", "", "", ""];
const LIMITS = [262_144, 20_000, 1_048_576, 100, 65_536, 33_554_432, 33_554_432];
export const WELCOME: Frame = ["welcome", 77, "main", "key", 30_000, 10_000, ...LIMITS];

export function writeBatch(...frames: Frame[]): Uint8Array {
  const writer = new BinaryWriter();
  for (const [name, ...values] of frames) {
    const [type, ...parts] = LAYOUTS[name];
    writer.fork().uint32(type);
    for (const [index, value] of values.entries()) {
      const part = parts[index] ?? "rest";
      if (part === "rest") writer.raw(value as Uint8Array);
      else writer[part](value as never);
    }
    writer.join();
  }
  return writer.finish();
}

export function readBatch(batch: Uint8Array): Frame[] {
  const frames: Frame[] = [];
  for (const outer = new BinaryReader(batch); outer.pos < outer.len;) {
    const body = outer.bytes();
    const reader = new BinaryReader(body);
    const type = reader.uint32();
    const [name, [, ...parts]] = Object.entries(LAYOUTS).find(([, layout]) => layout[0] === type)!;
    const values = parts.map((part) =>
      part === "rest" ? new Uint8Array(body.subarray(reader.pos)) : reader[part](),
    );
    frames.push([name as Frame[0], ...values]);
  }
  return frames;
}

/** Returns a function that takes a stream's pieces, and gives the frames that they complete, but for heartbeats and probes. */
export function messageReader(): (piece: Uint8Array) => Frame[] {
  let unread = Buffer.alloc(0);
  return (piece) => {
    unread = Buffer.concat([unread, piece]);
    const reader = new BinaryReader(unread);
    let whole = 0;
    try {
      for (; whole < unread.length; whole = reader.pos) reader.bytes();
    } catch {
      // The last frame has not all come yet.
    }
    const frames = readBatch(unread.subarray(0, whole));
    unread = unread.subarray(whole);
    return frames.filter(([type]) => type !== "ack" && type !== "probe");
  };
}
