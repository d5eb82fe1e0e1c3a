import type { Writable } from "node:stream";
import fc from "fast-check";
import { expect, it } from "vitest";
import * as ws from "ws";
import { FrameDecoder, headerSize, Opcode, writeHeader } from "../websocket-frames.js";

// The frames come from, and go to, the `ws` package's own encoder and decoder, which its types leave out.
const { Sender, Receiver } = ws as unknown as {
  Sender: { frame(payload: Buffer, options: object): Buffer[] };
  Receiver: new (options: object) => Writable;
};

function clientFrame(opcode: number, payload: Uint8Array, options = {}): Buffer {
  const all = { opcode, fin: true, mask: true, readOnly: true, rsv1: false, ...options };
  return Buffer.concat(Sender.frame(Buffer.from(payload), all));
}

function decode(chunks: Buffer[]) {
  const [data, controls, violations]: [Buffer[], unknown[], string[]] = [[], [], []];
  const decoder = new FrameDecoder({
    onData: (bytes) => data.push(bytes),
    onControl: (opcode, payload) => controls.push([opcode, payload.toString("hex")]),
    onViolation: (reason) => violations.push(reason),
  });
  for (const chunk of chunks) decoder.read(Buffer.from(chunk));
  return { data: Buffer.concat(data).toString("hex"), controls, violations };
}

const payloadOf = (size: number): Buffer => Buffer.from(Uint8Array.from({ length: size }, (_, at) => at * 7));
const SIZES = [0, 1, 5, 125, 126, 300, 65_535, 65_536];

it("reads any messages, fragments and pings, wherever the stream is cut", () => {
  const fragment = fc.record({ size: fc.constantFrom(...SIZES), ping: fc.option(fc.nat(125)) });
  const messages = fc.array(fc.array(fragment, { minLength: 1, maxLength: 3 }), { maxLength: 3 });
  fc.assert(
    fc.property(messages, fc.array(fc.integer({ min: 1, max: 12 }), { maxLength: 60 }), (all, cuts) => {
      const frames = all.flatMap((fragments) =>
        fragments.flatMap(({ size, ping }, index) => [
          clientFrame(index === 0 ? 2 : 0, payloadOf(size), { fin: index === fragments.length - 1 }),
          ...(ping === null ? [] : [clientFrame(9, payloadOf(ping))]),
        ]),
      );
      const stream = Buffer.concat(frames);
      let at = 0;
      const chunks = [...cuts.map((size) => stream.subarray(at, (at += size))), stream.subarray(at)];
      expect(decode(chunks)).toEqual({
        data: Buffer.concat(all.flat().map(({ size }) => payloadOf(size))).toString("hex"),
        controls: all
          .flat()
          .flatMap(({ ping }) => (ping === null ? [] : [[9, payloadOf(ping).toString("hex")]])),
        violations: [],
      });
    }),
    { seed: 1, numRuns: 150 },
  );
});

const ONE = Uint8Array.of(1);

it.each([
  ["text", [clientFrame(1, ONE)], "must be binary"],
  ["no mask", [clientFrame(2, ONE, { mask: false })], "must mask"],
  ["compression", [clientFrame(2, ONE, { rsv1: true })], "reserved bit"],
  ["a continuation of nothing", [clientFrame(0, ONE)], "opcode 0"],
  [
    "a message inside another",
    [clientFrame(2, payloadOf(0), { fin: false }), clientFrame(2, ONE)],
    "opcode 2",
  ],
  ["an unknown opcode", [clientFrame(11, ONE)], "opcode 11"],
  ["a split ping", [clientFrame(9, ONE, { fin: false })], "control frame"],
  ["a long ping", [clientFrame(9, payloadOf(126))], "control frame"],
  ["a huge frame", [Buffer.from("82ffffffffffffffffff00000000", "hex")], "1 MiB"],
])("refuses %s, and reads no further", (_, frames, reason) => {
  const violations = [expect.stringContaining(reason)];
  expect(decode([...frames, clientFrame(2, ONE)])).toEqual({ data: "", controls: [], violations });
});

it("reads nothing after a Close", () => {
  const stream = Buffer.concat([clientFrame(8, Uint8Array.of(3, 232)), clientFrame(2, ONE)]);
  expect(decode([stream])).toEqual({ data: "", controls: [[8, "03e8"]], violations: [] });
});

it.each(SIZES)("writes the header of %d bytes", (size) => {
  const messages: Buffer[] = [];
  const receiver = new Receiver({ allowSynchronousEvents: true }).on("message", (bytes: Buffer) =>
    messages.push(bytes),
  );
  receiver.write(
    Buffer.concat([writeHeader(Buffer.alloc(headerSize(size)), Opcode.Binary, size), payloadOf(size)]),
  );
  expect(messages.map((bytes) => bytes.equals(payloadOf(size)))).toEqual([true]);
});
