import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { byteTools } from "../js/bytes.js";
import { memoryDial } from "../link/memory.js";
import type { Dial, Socket } from "../link/socket.js";
import { VirtualTime } from "../time/virtual-time.js";
import { type Accept, SimulatedNetwork } from "./network.js";
import type { NetworkProfile } from "./profiles.js";

type Network = SimulatedNetwork<Uint8Array>;
type Wrap = (network: Network, accept: Accept<Uint8Array>) => Dial<Uint8Array>;

const WRAPS: Record<string, Wrap> = {
  memoryDial: (network, accept) => network.memoryDial(0, accept),
  wrapDial: (network, accept) => network.wrapDial(memoryDial(network.scheduler, 0, accept)),
  wrapAccepted: (network, accept) =>
    memoryDial(network.scheduler, 0, (socket) => network.wrapAccepted(socket, accept)),
};

function connect(profile: NetworkProfile, seed = 1, wrap = WRAPS.memoryDial) {
  const time = new VirtualTime();
  const network = new SimulatedNetwork(time.scheduler, byteTools, profile, seed);
  const heard = { up: [] as [number | string, number][], down: [] as [number | string, number][] };
  const listener = (way: "up" | "down") => ({
    receive: (bytes: Uint8Array) => void heard[way].push([bytes[0], time.now]),
    closed: () => void heard[way].push(["closed", time.now]),
    violated() {},
    opened() {},
  });
  let server!: Socket<Uint8Array>;
  const client = wrap(network, (socket) => ((server = socket), listener("up")))(listener("down"));
  time.advance(0);
  return { time, network, client, server, heard };
}

const piece = (mark: number, size = 1) => new Uint8Array(size).fill(mark);

describe("a stream", () => {
  it.each(Object.keys(WRAPS))(
    "through %s delivers all, in order and as its seed says, then closes",
    (name) => {
      const share = fc.nat(50).map((percent) => percent / 100);
      const profiles = fc.record({
        delay: share,
        jitter: share,
        loss: share,
        reordering: share,
        bytesPerSecond: fc.integer({ min: 1000, max: 1e6 }),
        cuts: fc.record({ every: fc.integer({ min: 1, max: 5 }), lasting: share }),
      });
      const sizes = fc.array(fc.integer({ min: 1, max: 5000 }), { maxLength: 40 });
      fc.assert(
        fc.property(profiles, fc.nat(), sizes, (profile, seed, plan) => {
          function run() {
            const { time, client, server, heard } = connect(profile, seed, WRAPS[name]);
            for (const [mark, size] of plan.entries()) {
              for (const socket of [client, server]) socket.send(piece(mark, size));
              time.advance(0.02);
            }
            client.close();
            time.advance(1000);
            expect([client.unsent(), server.unsent()]).toEqual([0, 0]);
            return heard;
          }
          const { up, down } = run();
          expect(up.map(([mark]) => mark)).toEqual([...plan.keys(), "closed"]);
          expect(down.map(([mark]) => mark)).toEqual([...plan.keys()]);
          expect(run()).toEqual({ up, down });
        }),
        { seed: 1, numRuns: 30 },
      );
    },
  );

  it("holds what follows a lost packet until that has been sent again", () => {
    const { time, network, client, heard } = connect({ delay: 0.01, loss: 0.5 }, 3);
    for (let mark = 0; mark < 8; mark++) client.send(piece(mark));
    network.profile = { delay: 0.01 };
    client.send(piece(8));
    time.advance(200);
    expect(heard.up[8][1]).toBe(heard.up[7][1]);
    expect(heard.up[8][1]).toBeGreaterThan(210);
  });

  it("shows limited bandwidth in what is unsent, on both ends", () => {
    const { time, client, server, heard } = connect({ delay: 0.01, bytesPerSecond: 1000 });
    for (const socket of [client, server]) for (const mark of [0, 1]) socket.send(piece(mark, 500));
    expect([client.unsent(), server.unsent()]).toEqual([1000, 1000]);
    time.advance(0.6);
    expect([client.unsent(), server.unsent()]).toEqual([500, 500]);
    time.advance(1);
    expect(heard.down).toEqual([
      [0, 510],
      [1, 1010],
    ]);
  });

  it("stalls in a cut, and loses what has not arrived when it is aborted", () => {
    const { time, network, client, server, heard } = connect({ delay: 0.01 });
    for (const socket of [client, server]) socket.send(piece(0));
    network.cut(2);
    client.abort();
    time.advance(3);
    expect(heard).toEqual({ up: [["closed", 2010]], down: [[0, 2000]] });
  });
});

describe("datagrams", () => {
  /** One each 10 ms, for 20 s. */
  function arrivals(profile: NetworkProfile): number[] {
    const { time, network } = connect(profile);
    const heard: number[] = [];
    const send = network.datagrams("down", (bytes) => heard.push(bytes[0] * 256 + bytes[1]));
    for (let number = 0; number < 2000; number++) {
      send(Uint8Array.of(number >> 8, number));
      time.advance(0.01);
    }
    time.advance(5);
    return heard;
  }
  const passed = (heard: number[]) => heard.filter((number, index) => number < heard[index - 1]).length;

  it.each([
    ["loss", { loss: 0.1 }, 0.9],
    ["cuts", { cuts: { every: 4, lasting: 1 } }, 0.75],
    ["bandwidth", { bytesPerSecond: 100 }, 0.5],
  ])("are lost to %s, and the rest stay in order", (_, trouble, share) => {
    const heard = arrivals({ delay: 0.02, ...trouble });
    expect(heard.length / 2000).toBeCloseTo(share, 1);
    expect(passed(heard)).toBe(0);
  });

  it("are reordered without loss", () => {
    const heard = arrivals({ delay: 0.02, reordering: 0.2 });
    expect(new Set(heard).size).toBe(2000);
    expect(passed(heard)).toBeGreaterThan(250);
  });
});
