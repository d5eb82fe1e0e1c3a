import fc from "fast-check";
import { expect, it } from "vitest";
import { NO_LIMITS } from "../../../core/codec/codec.js";
import { ByteReader } from "../../../core/js/byte-reader.js";
import { byteTools } from "../../../core/js/bytes.js";
import { objectCodec } from "../../../core/js/typed.js";
import { DEFAULT_SETTINGS } from "../../../core/settings.js";
import { InputBuffer } from "../input-buffer.js";
import { InputFormat } from "../input-format.js";
import { InputSender } from "../portable/input-sender.js";
import { gameOf } from "./rig.js";

const codec = objectCodec(DEFAULT_SETTINGS, () => undefined);
const typeOf = async (fields: string) =>
  (
    await gameOf({
      "proto/input.proto": `syntax = "proto3"; enum Pose { STAND = 0; SIT = 1; } message Point { float X = 1; double Y = 2; } message Wide { ${fields} }`,
    })
  ).protocol.messageNamed("Wide")!;

const finite = { noNaN: true, noDefaultInfinity: true };
const oftenSame = <Value>(values: fc.Arbitrary<Value>, usual: Value) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 3 }, values);
const INPUT = fc.record({
  a: fc.integer(),
  b: oftenSame(fc.integer({ min: 0, max: 2 ** 32 - 1 }), 0),
  c: oftenSame(fc.integer(), -1),
  d: oftenSame(fc.option(fc.boolean(), { nil: undefined }), false),
  e: oftenSame(
    fc.option(fc.record({ X: fc.float(finite), Y: fc.double(finite) }), { nil: undefined }),
    undefined,
  ),
  f: oftenSame(fc.string(), ""),
  g: oftenSame(fc.array(fc.integer(), { maxLength: 3 }), []),
  h: oftenSame(fc.constantFrom("STAND", "SIT"), "SIT"),
  i: oftenSame(fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }), 0n),
});

it("gives the server each input as it decodes, through datagrams that are lost, repeated and reordered", async () => {
  const type = await typeOf(
    "int32 a = 1; uint32 b = 2; sint32 c = 3; optional bool d = 4; Point e = 5; string f = 6; repeated int32 g = 7; Pose h = 8; sfixed64 i = 9;",
  );
  const format = InputFormat.of(type);
  const turn = fc.record({
    input: INPUT,
    repeats: fc.constantFrom(1, 1, 1, 2, 7),
    fate: fc.constantFrom("lost", "late", "comes", "acknowledged"),
  });
  fc.assert(
    fc.property(fc.array(turn, { maxLength: 16 }), fc.constantFrom(0.5, 1, 2.4, 3), (turns, perTick) => {
      const sender = new InputSender(format.layout, 1, perTick, byteTools);
      const buffer = new InputBuffer(format, 60, 20);
      const [expected, late]: [unknown[], Uint8Array[]] = [[], []];
      const reader = new ByteReader();
      function deliver(packet: Uint8Array): void {
        const end = reader.open(packet);
        const [, , last] = [reader.varint(true), reader.varint(true), reader.varint(true)];
        expect(buffer.receive(reader, end, last, 0)).toBe(true);
      }
      for (const { input, repeats, fate } of turns) {
        const bytes = codec.encode(type, input, NO_LIMITS)!;
        for (let count = 0; count < repeats; count++) {
          sender.add(format.layout.split(bytes, 0));
          expected.push(codec.decode(type, bytes, NO_LIMITS));
        }
        const packet = sender.nextPacket(true, false, false);
        if (packet === undefined || fate === "lost") continue;
        late.push(packet);
        if (fate !== "late") [packet, ...late.splice(0)].forEach(deliver);
        if (fate === "acknowledged") sender.acknowledge(buffer.received, 1);
      }
      sender.repeat(false);
      [sender.nextPacket(true, false, false) ?? [], late].flat().forEach(deliver);
      const stepped: unknown[] = [];
      for (let tick = 0; stepped.length < buffer.received; tick++) {
        buffer.beginTick(tick * 50, 0.05);
        for (let input = buffer.take(); input !== undefined; input = buffer.take())
          stepped.push(codec.decode(type, input.bytes!, NO_LIMITS));
      }
      expect(expected.length - stepped.length).toBeLessThan(3);
      expect(stepped).toEqual(expected.slice(0, stepped.length));
    }),
    { seed: 1, numRuns: 200 },
  );
});

it("carries more fields than a mask has bits for, and refuses a NaN in any of them", async () => {
  const names = Array.from({ length: 40 }, (_, index) => `f${index}`);
  const type = await typeOf(names.map((name, index) => `optional float ${name} = ${index + 1};`).join(" "));
  const format = InputFormat.of(type);
  const through = (input: object) => {
    const writer = byteTools.newWriter();
    const mask = format.layout.writeChange(
      writer,
      format.layout.empty,
      format.layout.split(codec.encode(type, input, NO_LIMITS)!, 5),
    );
    const reader = new ByteReader();
    reader.open(writer.finish());
    expect(mask).toBeLessThan(2 ** 29);
    const bytes = format.encode(format.layout.readChange(reader, mask, format.layout.empty));
    return bytes && codec.decode(type, bytes, NO_LIMITS);
  };
  const input = Object.fromEntries(names.map((name, index) => [name, index]));
  expect([through(input), through({ f0: NaN }), through({ f39: Infinity })]).toEqual([
    input,
    undefined,
    undefined,
  ]);
});

it("writes the packets of the wire format's example", async () => {
  const type = await typeOf("sint32 x = 1; bool fire = 2;");
  const { layout } = InputFormat.of(type);
  const sender = new InputSender(layout, 1, 3, byteTools);
  const packets = [
    {},
    { x: 1 },
    { x: 1 },
    { x: 1, fire: true },
    { x: 2, fire: true },
    { x: 4, fire: true },
    { x: 7, fire: true },
    { x: 7, fire: true },
    { x: 7, fire: true },
    { x: 7, fire: true },
  ].flatMap((input) => {
    sender.add(layout.split(codec.encode(type, input, NO_LIMITS)!, 0));
    const packet = sender.nextPacket(false, true, false);
    return packet === undefined ? [] : Buffer.from(packet).toString("hex");
  });
  expect(packets).toEqual(["030101", "04030a0211", "0e020406", ""]);
});
