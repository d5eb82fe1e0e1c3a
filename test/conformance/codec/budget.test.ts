import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { expect, test } from "vitest";
import { mapHashOf } from "../../../src/core/js/map-hash.js";
import { stageOf } from "../../support/stage.js";
import { isMainHost, onEachHost } from "./hosts/index.js";
import { concat, delimited, fromHex } from "./wire.js";

const FROM_A_CLIENT = { bytes: 256 * 1024, nested: 20_000 };
const COLLIDING = /^too-large Index: .*too many keys of a map collide/;

const range = <Item>(length: number, make: (index: number) => Item) =>
  Array.from({ length }, (_, index) => make(index));

function entries(keys: (number | bigint)[], between = ""): Uint8Array {
  return concat(
    keys.flatMap((key) => {
      const writer = new BinaryWriter().tag(1, WireType.Varint);
      const isSmall = typeof key === "number";
      return [
        delimited(isSmall ? 1 : 2, (isSmall ? writer.int32(key) : writer.uint64(key)).finish()),
        fromHex(between),
      ];
    }),
  );
}

function collidingInV8<Key extends number | bigint>(
  make: (index: number) => Key,
  count: number,
  buckets: number,
): Key[] {
  const keys: Key[] = [];
  for (let index = 0; keys.length < count; index++)
    if (mapHashOf(make(index)) % buckets === 0) keys.push(make(index));
  return keys;
}

const double = new Float64Array(1);
const words = new Uint32Array(double.buffer);
const rotate = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));

/** A key's bucket among 2048, as ltable.c and lj_tab.h have it. */
const OLDER_HASHES: Record<string, (key: number) => number> = {
  "Lua 5.3": (key) => key % 2048,
  "Lua 5.1": (key) => ((double[0] = key), ((words[0] + words[1]) >>> 0) % 2047),
  LuaJIT(key) {
    double[0] = key;
    const high = rotate(words[1] << 1, 14);
    const low = (words[0] ^ (words[1] << 1)) - high;
    return ((rotate(high, 5) ^ low) - rotate(low, 13)) & 2047;
  },
};

onEachHost((host) => {
  const decode = (name: string, bytes: Uint8Array, limits = FROM_A_CLIENT) =>
    host.decode(name, bytes, limits);
  const isLua = host.language === "Lua";
  const colliding = () => (isLua ? range(4096, (n) => n * 4095) : collidingInV8(Number, 3000, 4096));
  const hashesAs54 = (host.lua?.version ?? 504) >= 504;

  test.runIf(!hashesAs54)("keys that collide in this Lua's tables are refused", async () => {
    const hash = OLDER_HASHES[host.lua!.name.replace(/ with.*/, "")];
    const keys: number[] = [];
    for (let key = 1; keys.length < 2000; key++) if (hash(key) === 0) keys.push(key);
    expect(await decode("Index", entries(keys))).toMatch(COLLIDING);
    expect(await decode("Index", entries(range(2000, (n) => n * 1001)))).toHaveProperty("small.size", 2000);
  });

  if (!isMainHost(host)) return;

  test.runIf(hashesAs54)("keys that collide are refused, however they are sent", async () => {
    const keys = colliding();
    const large = isLua
      ? range(4096, (n) => 2n ** 64n - BigInt(n) * 4095n * 2n ** 40n - 1n)
      : collidingInV8(BigInt, 2048, 1024);
    for (const bytes of [
      entries(keys),
      entries(large),
      entries(keys, "1801"),
      entries([...range(4500, (n) => n + 1), ...keys]),
      concat(range(8, () => delimited(4, entries(isLua ? range(1024, (n) => n * 1023) : keys)))),
    ])
      expect(await decode("Index", bytes)).toMatch(COLLIDING);
  });

  test.each<[string, (index: number) => number | bigint]>([
    ["that count up", (n) => n],
    ["that are negative", (n) => -n * 1000],
    ["that count in threes", (n) => n * 3],
    ["that count in fifteens", (n) => n * 15],
    ["that are hours", (n) => 1_700_000_000 + n * 3600],
    ["that are the cells of a grid", (n) => (n % 128) * 65_536 + (n >> 7)],
    ["that have a time in their upper bits", (n) => (BigInt(1e12 + n * 977) << 22n) + BigInt(n % 3)],
  ])("16,000 keys %s are read", async (_, key) => {
    const { small, large } = (await decode("Index", entries(range(16_000, key)))) as Record<
      string,
      Map<unknown, unknown>
    >;
    expect(small.size + large.size).toBe(16_000);
  });

  test("empty sub-messages with many lists are refused, unless the limit is raised", async () => {
    expect(await decode("three.Batch", fromHex("0a00".repeat(20_000)))).toMatch(
      /^too-large .*leave out too many fields/,
    );
    const bytes = fromHex("0a00".repeat(1000));
    expect(await decode("three.Batch", bytes)).toMatch(/^too-large /);
    expect(await decode("three.Batch", bytes, { ...FROM_A_CLIENT, nested: 100_000 })).toHaveProperty(
      "items.length",
      1000,
    );
  });

  test("the most sub-messages are read if they are of a usual width, and a low limit leaves room for wide ones", async () => {
    expect(await decode("Bag", fromHex("1200".repeat(20_000)))).toHaveProperty("items.length", 20_000);
    expect(await decode("three.Batch", fromHex("0a000a00"), { ...FROM_A_CLIENT, nested: 2 })).toHaveProperty(
      "items.length",
      2,
    );
  });
});

test("a message past the budget fails alone, and its room goes on", async () => {
  const { stage, server } = stageOf({
    "proto/game.proto": `syntax = "proto3"; message Note { map<int32, bool> keys = 1; }
      message Packet { oneof payload { Note ask = 1; } }`,
    "server/main.lua":
      "DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply) reply(0) end)",
  });
  const client = stage.addClient();
  await stage.advance(1);
  const requests = [16_383, 1].map((step) =>
    client.request("E_ASK", { keys: new Map(range(16_000, (n) => [n * step, true] as const)) }).then(
      () => 0,
      ({ code }) => code,
    ),
  );
  await stage.advance(1);
  expect(await Promise.all(requests)).toEqual([-1006, 0]);
  expect(server.logs).toEqual([expect.stringContaining("keys of a map collide")]);
});
