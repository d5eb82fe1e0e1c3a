import { describe, expect, test } from "vitest";
import { createCodec } from "../../../src/core/codec/codec.js";
import { Protocol } from "../../../src/core/codec/protocol.js";
import { objectAdapter } from "../../../src/core/js/object-adapter.js";
import { luaModule } from "../../../src/vm/node.js";
import { Vm } from "../../../src/vm/vm.js";
import { lua, ROOMY } from "./hosts/host.js";
import { onEachHost } from "./hosts/index.js";
import { stackHost } from "./hosts/stack.js";
import { type Message, oracleEncode } from "./oracle.js";
import { schema, typeIndex } from "./protos.js";
import { concat, delimited, fromHex, hex } from "./wire.js";

const TOO_LARGE = /^too-large [\w.]+: the message is larger than the limit of 1048576 bytes$/;

function chain(levels: number, wrap: (inner: Message) => Message): Message {
  return levels === 0 ? {} : wrap(chain(levels - 1, wrap));
}

onEachHost((host) => {
  /** The same value in either language, for those that have no literal. */
  const either = (code: string, make: () => unknown) => (host.language === "Lua" ? lua(code) : make());

  async function expectEdge(name: string, message: Message, limit: string, edge: number, reason: string) {
    const bytes = oracleEncode(name, message);
    expect(await host.encode(name, message, { [limit]: edge })).toEqual(bytes);
    expect(await host.decode(name, bytes, { [limit]: edge })).toBeTypeOf("object");
    const refusal = `too-large ${name}: the message ${reason}`;
    expect(await host.encode(name, message, { [limit]: edge - 1 })).toBe(refusal);
    expect(await host.decode(name, bytes, { [limit]: edge - 1 })).toBe(refusal);
  }

  test.each<Message>([
    { slots: 300 },
    { coupon: "潮".repeat(50) },
    { icon: new Uint8Array(200) },
    { numbers: Array(200).fill(1) },
    { best: { name: "a".repeat(200) } },
    { prices: new Map([[1, 2]]) },
  ])("the limit on bytes is exact (%#)", async (message) => {
    const { length } = oracleEncode("Bag", message);
    await expectEdge("Bag", message, "bytes", length, `is larger than the limit of ${length - 1} bytes`);
  });

  test("a raw message has the same limit", async () => {
    expect(await host.encode(undefined, fromHex("0102"), { bytes: 2 })).toEqual(fromHex("0102"));
    expect(await host.encode(undefined, fromHex("0102"), { bytes: 1 })).toMatch(/^too-large /);
  });

  test("the limit on nested messages counts those in lists, maps and groups", async () => {
    const reason = "holds more than the limit of 3 nested messages";
    await expectEdge("Bag", { best: {}, items: [{}, {}], named: new Map([["a", {}]]) }, "nested", 4, reason);
    await expectEdge("two.Nest", { twig: [{ tip: {} }, { tip: {} }] }, "nested", 4, reason);
    expect(await host.decode("Bag", fromHex("1a00".repeat(4)), { nested: 3 })).toMatch(reason);
  });

  test("the limit on depth counts messages, lists, maps and groups alike", async () => {
    const reason = "is nested deeper than the limit of 39 levels";
    await expectEdge(
      "Node",
      chain(40, (next) => ({ next })),
      "depth",
      40,
      reason,
    );
    await expectEdge(
      "Node",
      chain(40, (next) => ({ children: [next] })),
      "depth",
      40,
      reason,
    );
    await expectEdge(
      "Node",
      chain(40, (next) => ({ named: new Map([["a", next]]) })),
      "depth",
      40,
      reason,
    );
    await expectEdge(
      "edition.All",
      chain(40, (part) => ({ part })),
      "depth",
      40,
      reason,
    );
  });

  test("the greatest depth that can be set overflows no stack", async () => {
    const code = "local node = {} for _ = 1, 1000 do node = { named = { a = node } } end return node";
    const deep = either(code, () => chain(1000, (a) => ({ named: { a } })));
    const bytes = (await host.encode("Node", deep, { depth: 1000 })) as Uint8Array;
    expect(await host.decode("Node", delimited(2, bytes), { depth: 1000 })).toMatch("limit of 1000 levels");
  });

  test("unknown groups count towards the limits", async () => {
    expect(await host.decode("Item", new Uint8Array(100_000).fill(0x2b))).toMatch("limit of 100 levels");
    expect(await host.decode("Item", fromHex("2b2c".repeat(4)), { nested: 3 })).toMatch("limit of 3 nested");
  });

  describe.each([0, 600_000])("a message of %d bytes that contains itself", (size) => {
    test.each<[string, string, (node: Message) => Message]>([
      ["next", "node.next = node", (node) => ({ next: node })],
      ["next.next", "node.next = { next = node }", (node) => ({ next: { next: node } })],
      ["children[FIRST]", "node.children = { node, node }", (node) => ({ children: [node, node] })],
      ['named["a"]', "node.named = { a = node }", (node) => ({ named: { a: node } })],
    ])("at %s is a mistake, and not too large", async (path, code, links) => {
      const message = either(
        `local node = { before = ("x"):rep(${size}) } ${code} return { next = node }`,
        () => {
          const node = { before: new Uint8Array(size) };
          return { next: Object.assign(node, links(node)) };
        },
      );
      expect(await host.encode("Node", message)).toBe(
        `invalid Node.next.${path.replace("FIRST", host.language === "Lua" ? "1" : "0")}: this message contains itself`,
      );
    });
  });

  test("a table may be used twice, but one that doubles at each level stops at the limit", async () => {
    const doubling = (levels: number) =>
      either(
        `local node = {} for _ = 1, ${levels} do node = { children = { node, node } } end return node`,
        () => chain(levels, (node) => ({ children: [node, node] })),
      );
    expect(await host.encode("Node", doubling(2))).toEqual(fromHex("1a041a001a00".repeat(2)));
    expect(await host.encode("Node", doubling(90), { bytes: 50_000 })).toMatch("limit of 50000 bytes");
  });

  test("groups that share a long list stop at the limit", async () => {
    const code = `local twig, twigs = { numbers = {} }, {}
      for index = 1, 100000 do twig.numbers[index], twigs[index] = -1, twig end
      return { twig = twigs }`;
    const twig = { numbers: Array(100_000).fill(-1) };
    const message = either(code, () => ({ twig: Array.from({ length: 100_000 }, () => twig) }));
    expect(await host.encode("two.Nest", message)).toMatch(TOO_LARGE);
  });

  test("a list without end stops at the limit", async () => {
    const code = `return { numbers = setmetatable({}, {
      __len = function() return math.maxinteger or 2^53 end,
      __index = function() return 1 end,
    }) }`;
    const endless = new Proxy([], { get: (_, key) => (key === "length" ? 2 ** 32 - 1 : 1) });
    expect(
      await host.encode(
        "Bag",
        either(code, () => ({ numbers: endless })),
      ),
    ).toMatch(TOO_LARGE);
  });
});

test.each([
  ["a sub-message in many parts", "Node", "1200"],
  ["two lists in turns", "Bag", "2801 1200"],
  ["a oneof that keeps changing", "Bag", "4200 3001"],
  ["one map key again and again", "Bag", "1a030a0161 2801"],
  ["parts that lack a required field", "two.Login", "1a021a00"],
  ["fields in descending order", "three.All", "f8ffffff0f00 900101 0801"],
])("the work of decoding %s is linear", (_, name, digits) => {
  const type = new Protocol(schema).messageType(typeIndex(name));
  function steps(repeats: number): number {
    let count = 0;
    const counted = <Part extends object>(part: Part): Part =>
      Object.fromEntries(
        Object.entries(part).map(([key, value]) => [
          key,
          typeof value === "function" ? (...args: unknown[]) => (count++, value(...args)) : value,
        ]),
      ) as Part;
    const { tools, source, sink } = objectAdapter;
    const adapter = {
      tools,
      source: counted(source),
      sink: counted({ ...sink, reader: counted(sink.reader) }),
    };
    createCodec(adapter, "error", () => {}).decode(type, fromHex(digits.repeat(repeats)), ROOMY);
    return count;
  }
  expect(steps(1000)).toBeGreaterThan(1000);
  expect(steps(4000)).toBeLessThanOrEqual(4 * steps(1000));
});

describe("a WebAssembly memory that grows in the middle of a message", () => {
  function watchedHost() {
    const vm = new Vm(luaModule());
    return { host: stackHost(vm), size: () => vm.api.memory.buffer.byteLength };
  }

  test("while it is decoded", async () => {
    const { host, size } = watchedHost();
    const node = concat([delimited(1, fromHex("00ff")), delimited(4, delimited(1, Buffer.from("潮汐")))]);
    const bytes = concat(
      Array(60_000)
        .fill(delimited(3, node.subarray(0, 4)))
        .concat(delimited(3, node)),
    );
    const before = size();
    const again = (await host.resend("Node", bytes)) as Uint8Array;
    expect(size()).toBeGreaterThan(before);
    expect(hex(again.subarray(0, 360_000)) === hex(bytes.subarray(0, 360_000))).toBe(true);
    expect(again.subarray(360_000)).toEqual(
      oracleEncode("Node", { children: [{ before: fromHex("00ff"), named: new Map([["潮汐", {}]]) }] }),
    );
  });

  test("while it is encoded", async () => {
    const { host, size } = watchedHost();
    const code = `local kept = {}
      local item = setmetatable({}, { __index = function(_, key)
        kept[#kept + 1] = ("x"):rep(8 << 20)
        return key == "name" and "潮汐" or nil
      end })
      return { best = { name = "a" }, items = { item }, icon = "\\0" }`;
    const before = size();
    expect(await host.encode("Bag", lua(code))).toEqual(
      oracleEncode("Bag", { best: { name: "a" }, items: [{ name: "潮汐" }], icon: fromHex("00") }),
    );
    expect(size()).toBeGreaterThan(before);
  });
});
