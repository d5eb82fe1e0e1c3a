import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { POINTER_PATH } from "../../../core/update/format.js";
import type { Outcome } from "../../../core/update/updater.js";
import { sha256 } from "../../../tools/publish/content.js";
import { publicKeyOf } from "../../../tools/publish/keys.js";
import type { Files } from "../../../../test/support/games.js";
import { Cdn, newKey, noise, pathOf } from "./cdn.js";
import { type Answer, SimulatedDevice } from "./simulated-device.js";

const LONG_SCRIPT = noise(10_000, 1).toString("hex");
const BIG = noise(700_000, 2);
const PAGE = Buffer.from("<html>Please sign in to the hotel's network</html>");

const game = (number: number, extra: Files = {}): Files => ({
  "client/main.lua": `${LONG_SCRIPT} ${number}`,
  "shared/same.lua": "return 1",
  [`assets/only-in-${number}.txt`]: `asset ${number}`,
  ...extra,
});

const asText = (files: Files) =>
  Object.fromEntries(
    Object.entries(files).map(([path, bytes]) => [path, Buffer.from(bytes).toString("latin1")]),
  );

/** A device with package 1, and release 2 on offer. */
function setUp(extra: Files = {}, seed = 1) {
  const cdn = new Cdn();
  const device = new SimulatedDevice(cdn, cdn.packageOf(1, game(1)), seed);
  cdn.release(2, game(2, extra));
  return { cdn, device };
}

function withBig(tamper: (answer: Answer, from: number, path: string) => Answer) {
  const { cdn, device } = setUp({ "assets/big.bin": BIG });
  device.tamper = (answer, { path, from }) =>
    path.startsWith(pathOf(BIG)) ? tamper(answer, from, path) : answer;
  const starts = () =>
    device.requests.filter(({ path }) => path.startsWith(pathOf(BIG))).map(({ from }) => from);
  return { cdn, device, starts };
}

const cut = (answer: Answer, size: number): Answer =>
  answer.body.length > size ? { ...answer, body: answer.body.subarray(0, size), fault: "cut" } : answer;

describe("an update", () => {
  it("fetches only what has changed, by deltas, and hides what the manifest does not name", () => {
    const { device } = setUp();
    expect(device.play()).toEqual({ order: 2, files: asText(game(2)), rolledBack: 0 });
    expect(device.downloaded).toBeLessThan(1500);
    expect(device.disk.has(sha256(Buffer.from("return 1")))).toBe(false);
  });

  it("finds that there is none with one request", () => {
    const { device } = setUp();
    device.play();
    device.requests.length = 0;
    expect([device.play().order, device.requests.length]).toEqual([2, 1]);
  });

  it("fetches six files at a time however many there are, and counts its bytes", () => {
    const { device } = setUp(
      Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`assets/${n}`, noise(1000, n + 5)])),
    );
    device.play();
    const received = device.progress.map(([bytes]) => bytes);
    const totals = new Set(device.progress.map(([, total]) => total));
    expect([device.mostAtOnce, received, [...totals]]).toEqual([
      6,
      received.toSorted((a, b) => a - b),
      [received.at(-1)],
    ]);
    expect(received.at(-1)).toBeGreaterThan(40_000);
  });

  it("takes the whole file when its delta is gone", () => {
    const { cdn, device } = setUp();
    const kept = Object.values(game(2)).map((bytes) => pathOf(bytes));
    for (const path of cdn.files.keys())
      if (![...kept, POINTER_PATH].includes(path) && !path.endsWith(cdn.pointer.releases[0].manifest.hash))
        cdn.files.delete(path);
    expect(device.play().files).toEqual(asText(game(2)));
  });

  it("repairs a stored file that is damaged or lost", () => {
    const { device } = setUp();
    device.play();
    device.disk.set(sha256(Buffer.from(game(2)["client/main.lua"])), Buffer.from("damaged"));
    expect(device.play().files).toEqual(asText(game(2)));
    device.disk.delete(sha256(Buffer.from("asset 2")));
    expect(device.play().files).toEqual(asText(game(2)));
    device.state = device.state.slice(0, 40);
    expect(device.play().files).toEqual(asText(game(2)));
  });

  it("follows the rollout, the same way each time, unless the release is required", () => {
    const { cdn, device } = setUp();
    device.play();
    cdn.release(3, game(3), { rollout: device.stored.cohort });
    expect([device.play().order, device.play().order]).toEqual([2, 2]);
    cdn.release(4, game(4), { rollout: device.stored.cohort + 1 });
    expect(device.play().order).toBe(4);
    cdn.release(5, game(5), { rollout: 0 });
    cdn.sign({ required: 5 });
    expect(device.play().order).toBe(5);
  });

  it("passes over a release for a newer host", () => {
    const { cdn, device } = setUp();
    cdn.release(3, game(3), { leastHost: 2 });
    expect(device.play().order).toBe(2);
    cdn.sign({ required: 3 });
    expect(device.play()).toMatchObject({
      order: undefined,
      problem: expect.stringMatching(/newer version of the app/),
    });
  });

  it("passes over a release that needs more of the library than the package has", () => {
    const { cdn, device } = setUp();
    cdn.release(3, game(3), { features: ["Predict", "Tables"] });
    device.installed.info.features = ["Predict"];
    expect(device.play().order).toBe(2);
    device.installed.info.features.push("Tables");
    expect(device.play().order).toBe(3);
  });
});

describe("a required release", () => {
  const unavailable = (answer: Answer): Answer => ({ ...answer, status: 503 });

  it("keeps an older version from playing until it has come, even when the pointer cannot be had", () => {
    const { cdn, device } = setUp();
    cdn.sign({ required: 2 });
    device.tamper = (answer, { path }) => (path.startsWith(POINTER_PATH) ? answer : unavailable(answer));
    const refusal = { order: undefined, problem: expect.stringMatching(/status 503/) };
    expect(device.play()).toMatchObject(refusal);
    device.tamper = unavailable;
    expect(device.play()).toMatchObject(refusal);
    device.tamper = (answer) => answer;
    expect(device.play().order).toBe(2);
    device.tamper = unavailable;
    expect(device.play().order).toBe(2);
  });

  it("gives a new player no later release that is paused, or outside its rollout", () => {
    const { cdn, device } = setUp();
    cdn.release(3, game(3), { rollout: 1 });
    cdn.release(4, game(4), { rollout: 0 });
    cdn.sign({ required: 2 });
    expect([device.play().order, device.stored.cohort > 0]).toEqual([2, true]);
  });

  it("is tried again at each visit after it has failed, and a paused release does not replace it", () => {
    const { cdn, device } = setUp();
    cdn.release(3, game(3), { rollout: 0 });
    cdn.sign({ required: 2 });
    expect(device.play("error").order).toBe(2);
    expect(device.play("well", [2])).toMatchObject({
      order: undefined,
      problem: expect.stringMatching(/did not start/),
    });
    expect(device.play().order).toBe(2);
  });
});

describe("trust", () => {
  const forge = (cdn: Cdn) =>
    cdn.files.set(
      POINTER_PATH,
      Buffer.from(cdn.files.get(POINTER_PATH)!.toString().replace("release 2", "release 3")),
    );

  it.each<[string, (cdn: Cdn) => unknown, RegExp]>([
    ["a stranger's key", (cdn) => cdn.sign({}, newKey()), /not signed/],
    ["a changed pointer", forge, /not signed/],
    ["another game's pointer", (cdn) => cdn.sign({ game: "other" }), /another game's/],
    ["an expired pointer", (cdn) => cdn.sign({ expires: 5 }), /expired/],
    ["an error page as the pointer", (cdn) => cdn.files.set(POINTER_PATH, PAGE), /not signed/],
    ["an endless pointer", (cdn) => cdn.files.set(POINTER_PATH, new Uint8Array(2 ** 21)), /too large/],
  ])("refuses %s, and fetches nothing else", (_, spoil, problem) => {
    const { cdn, device } = setUp();
    spoil(cdn);
    expect(device.play()).toMatchObject({ order: 1, problem: expect.stringMatching(problem) });
    expect(device.requests.filter(({ path }) => !path.startsWith(POINTER_PATH))).toEqual([]);
  });

  it.each([["asset X"], ["asset 2 and more"], ["asset"]])("refuses %j in place of a file", (wrong) => {
    const { cdn, device } = setUp();
    cdn.files.set(pathOf("asset 2"), Buffer.from(wrong));
    expect(device.play()).toMatchObject({
      files: asText(game(1)),
      problem: expect.stringMatching(/not the one/),
    });
  });

  it("refuses an old pointer that is played again, and an older release", () => {
    const { cdn, device } = setUp();
    const old = cdn.files.get(POINTER_PATH)!;
    cdn.release(3, game(3));
    device.play();
    cdn.files.set(POINTER_PATH, old);
    expect(device.play()).toMatchObject({ order: 3, problem: expect.stringMatching(/older/) });
    cdn.sign({ releases: cdn.pointer.releases.slice(1) });
    expect(device.play().order).toBe(3);
  });

  it("takes any of several keys, and drops what a key signed once the package no longer trusts it", () => {
    const { cdn, device } = setUp();
    const other = publicKeyOf(newKey());
    device.installed.info.keys.unshift(other);
    expect(device.play().order).toBe(2);
    device.installed = cdn.packageOf(1, game(1), { keys: [other] });
    expect(device.play().order).toBe(1);
  });

  it("neither asks nor writes without a key", () => {
    const { device } = setUp();
    device.installed.info.keys = [];
    expect([device.play().order, device.requests, device.state]).toEqual([1, [], ""]);
  });
});

describe("ordinary failures", () => {
  it.each(["cut", "silence"] as const)("starts promptly on what it has after a %s", (fault) => {
    const { cdn, device } = setUp();
    device.play();
    cdn.release(3, game(3));
    device.tamper = () => ({ status: 200, body: new Uint8Array(), fault });
    const before = device.time.now;
    expect(device.play().order).toBe(2);
    expect(device.time.now - before).toBeLessThan(2500);
  });

  it("gives up on a server that falls silent after the pointer", () => {
    const { device, starts } = withBig((answer) => ({ ...answer, body: new Uint8Array(), fault: "silence" }));
    expect([device.play().order, starts()]).toEqual([1, [0, 0]]);
  });

  it("resumes for as long as each try brings something", () => {
    const { device, starts } = withBig((answer) => cut(answer, 100_000));
    expect([device.play().order, starts()]).toEqual([2, [0, 1, 2, 3, 4, 5, 6].map((n) => n * 100_000)]);
  });

  it("resumes at the next start", () => {
    const { device, starts } = withBig((answer, from) => cut(answer, 400_000 - from));
    expect(device.play().order).toBe(1);
    device.tamper = (answer) => answer;
    device.requests.length = 0;
    expect([device.play().files!["assets/big.bin"] === BIG.toString("latin1"), starts()]).toEqual([
      true,
      [400_000],
    ]);
    expect([...device.disk.keys()].filter((name) => name.includes("."))).toEqual([]);
  });

  it("starts over with a server that ignores Range", () => {
    const { device, starts } = withBig((answer, from) =>
      from === 0 ? cut(answer, 300_000) : { status: 200, body: BIG },
    );
    expect([device.play().order, starts()]).toEqual([2, [0, 300_000]]);
  });

  it("ends with a server that ignores Range and is always cut off", () => {
    const { device } = withBig(() => cut({ status: 200, body: BIG }, 300_000));
    expect(device.play()).toMatchObject({
      order: 1,
      problem: expect.stringMatching(/^the download has failed \(/),
    });
  });

  it("starts over with a server that refuses the range", () => {
    let tries = 0;
    const { device } = withBig((answer, from) =>
      tries++ === 0 ? cut(answer, 9) : from > 0 ? { status: 416, body: PAGE } : answer,
    );
    expect(device.play().order).toBe(2);
  });

  it.each([200, 503])("gets past a cached error page with status %i", (status) => {
    const { device } = withBig((answer, _, path) => (path.includes("?") ? answer : { status, body: PAGE }));
    expect(device.play().order).toBe(2);
  });

  it("gets past a cache that holds the last pointer", () => {
    const { cdn, device } = setUp();
    const cache = new Map<string, Answer>();
    device.tamper = (answer, { path }) => cache.get(path) ?? cache.set(path, answer).get(path)!;
    device.play();
    cdn.release(3, game(3));
    expect(device.play().order).toBe(3);
  });

  it("never splices a fragment of a file with its next version", () => {
    const { cdn, device } = withBig((answer, from) => cut(answer, 400_000 - from));
    device.play();
    const next = game(3, { "assets/big.bin": noise(700_000, 3) });
    cdn.release(3, next);
    expect(device.play().files).toEqual(asText(next));
    expect([...device.disk.keys()].filter((name) => name.startsWith(sha256(BIG)))).toEqual([]);
  });

  it.each([
    ["whole", BIG, []],
    ["too long", Buffer.concat([BIG, PAGE]), [0]],
    ["wrong", noise(1000, 9), [1000, 0]],
  ])("deals with an unrecorded download that is %s", (_, piece, expected) => {
    const { device, starts } = withBig((answer) => answer);
    device.disk.set(`${sha256(BIG)}.0`, piece);
    expect([device.play().order, starts()]).toEqual([2, expected]);
  });

  it("runs what it has while the disk is full, and updates when there is room", () => {
    const { device } = withBig((answer) => answer);
    device.room = 500_000;
    expect(device.play()).toMatchObject({
      files: asText(game(1)),
      problem: expect.stringMatching(/no space/),
    });
    device.room = 750_000;
    expect(device.play().order).toBe(2);
  });

  it("runs, and rolls back, where nothing can be written", () => {
    const { cdn, device } = setUp();
    device.play();
    cdn.release(3, game(3));
    device.isReadOnly = true;
    expect(device.play()).toMatchObject({ order: 2, problem: expect.stringMatching(/cannot be stored/) });
    expect(device.wait<Outcome<Uint8Array>>((done) => device.open([2]).start(done)).version!.order).toBe(1);
  });
});

describe("a kill", () => {
  it.each(["well", "error"] as const)(
    "at any write leaves one whole release, when the start ends %s",
    (ending) => {
      const next = game(4, { "assets/big.bin": BIG.subarray(0, 300_000) });
      const wholes: Record<number, unknown> = { 3: asText(game(3)), 4: asText(next) };
      const seen = new Set<number>();
      for (let writes = 0, wasKilled = true; wasKilled; writes++) {
        const { cdn, device } = setUp();
        device.play();
        cdn.release(3, game(3));
        device.play();
        cdn.release(4, next);
        device.writesLeft = writes;
        device.play(ending);
        wasKilled = device.writesLeft < 0;
        device.writesLeft = Infinity;
        device.tamper = (answer) => ({ ...answer, status: 503 });
        const { order, files, rolledBack } = device.play();
        expect(files).toEqual(wholes[order!]);
        seen.add(order!);
        device.tamper = (answer) => answer;
        expect(device.play().files).toEqual(wholes[rolledBack === 4 ? 3 : 4]);
        expect([device.stored.runs, [...device.disk.keys()].filter((name) => name.includes("."))]).toEqual([
          [],
          [],
        ]);
      }
      expect(seen).toEqual(new Set([3, 4]));
    },
  );
});

describe("rollback", () => {
  function withRelease3() {
    const { cdn, device } = setUp();
    device.play();
    cdn.release(3, game(3));
    return { cdn, device };
  }

  it("follows an error, and a later release is taken", () => {
    const { cdn, device } = withRelease3();
    expect(device.play("error").order).toBe(3);
    for (const _ of [1, 2])
      expect(device.play()).toEqual({ order: 2, files: asText(game(2)), rolledBack: 3 });
    cdn.release(4, game(4));
    expect(device.play()).toMatchObject({ order: 4, rolledBack: 0 });
  });

  it("goes back as far as the package, which always starts", () => {
    const { device } = withRelease3();
    expect([[], [3], [3, 2], [3, 2]].map((failed) => device.play("error", failed).order)).toEqual([
      3, 2, 1, 1,
    ]);
  });

  it("lasts one visit for a release that has started well before, which needs no new download", () => {
    const { device } = withRelease3();
    device.play();
    device.tamper = (answer) => ({ ...answer, status: 503 });
    for (const _ of [1, 2, 3, 4]) {
      expect(device.play("error").order).toBe(3);
      expect(device.play("well", [3])).toMatchObject({ order: 2, rolledBack: 3 });
    }
    expect(device.play()).toMatchObject({ files: asText(game(3)), rolledBack: 0 });
  });

  it("ends after a quarter of an hour, then ever later, and is forgotten after a good start", () => {
    const { device } = withRelease3();
    for (const minutes of [15, 60, 240, 960, 1440, 1440]) {
      expect(device.play("error").order).toBe(3);
      device.letMinutesPass(minutes - 1);
      expect(device.play().order).toBe(2);
      device.letMinutesPass(1);
    }
    expect([device.play().order, device.stored.rolledBack]).toEqual([3, []]);
  });

  it("goes to the release that was taken live, and from there to the last that started well", () => {
    const { cdn, device } = setUp();
    const running = device.open();
    device.wait((done) => running.start(() => running.started(() => done(0))));
    cdn.release(3, game(3));
    device.wait((done) =>
      running.check(0, () => (running.applied(3), running.close("closed", () => done(0)))),
    );
    cdn.release(4, game(4));
    cdn.sign({ releases: cdn.pointer.releases.slice(0, 1) });
    expect([1, 2, 3].map(() => device.play("error").order)).toEqual([4, 3, 2]);
  });

  it("follows three unfinished starts in a row", () => {
    const { device } = withRelease3();
    const endings = ["crashed", "crashed", "well", "crashed", "crashed", "crashed", "well", "well"] as const;
    expect(endings.map((ending) => device.play(ending).order)).toEqual([3, 3, 3, 3, 3, 3, 2, 2]);
  });

  it.each(["closed", "running"] as const)("does not count starts in tabs that are %s", (status) => {
    const { device } = withRelease3();
    expect([1, 2, 3, 4, 5].map(() => device.play(status).order)).toEqual([3, 3, 3, 3, 3]);
  });
});

describe("the store", () => {
  it("gives way to a newer package, and is emptied", () => {
    const { cdn, device } = setUp();
    device.play();
    device.installed = cdn.packageOf(3, game(3));
    expect([device.play().files, device.disk.size]).toEqual([asText(game(3)), 0]);
  });

  it("fetches what a release needed from the package that has been replaced", () => {
    const { cdn, device } = setUp();
    cdn.release(5, game(5));
    device.play();
    device.installed = cdn.packageOf(3, game(3, { "shared/same.lua": "return 3" }));
    expect(device.play().files).toEqual(asText(game(5)));
  });

  it("keeps two releases, and the one that another tab still runs", () => {
    const { cdn, device } = setUp();
    const tab = device.open();
    const { version } = device.wait<Outcome<Uint8Array>>((done) => tab.start(done));
    for (let order = 3; order < 15; order++) {
      cdn.release(order, game(order));
      device.play();
      expect(device.disk.size).toBeLessThanOrEqual(9);
    }
    expect(device.contents(version!)).toEqual(asText(game(2)));
    tab.end("closed");
    device.play("well");
    expect(device.disk.size).toBe(6);
    device.tamper = (answer) => ({ ...answer, status: 503 });
    device.play("error");
    expect(device.play("well", [14]).files).toEqual(asText(game(13)));
  });

  it("is safe for tabs that start, update and sweep at once", () => {
    const delays = fc.array(fc.nat(600), { minLength: 3, maxLength: 8 });
    fc.assert(
      fc.property(fc.integer({ min: 1, max: 1e9 }), delays, (seed, moments) => {
        const { cdn, device } = setUp({}, seed);
        // Files come back, so that one tab may count on what another is sweeping.
        const contentOf = (order: number) => game(2 + (order % 3));
        cdn.release(3, contentOf(3));
        let finished = 0;
        device.wait(() => {
          for (const moment of moments) {
            device.time.scheduler.after(moment / 1000, () => {
              const order = cdn.pointer.releases[0].order + 1;
              cdn.release(order, contentOf(order));
              const tab = device.open();
              tab.start(({ version }) =>
                tab.started(() => {
                  expect(version!.order).toBeGreaterThanOrEqual(order);
                  expect(device.contents(version!)).toEqual(asText(contentOf(version!.order)));
                  tab.close("closed", () => finished++);
                }),
              );
            });
          }
        });
        const newest = cdn.pointer.releases[0].order;
        device.tamper = (answer) => ({ ...answer, status: 503 });
        expect([finished, device.play().files]).toEqual([moments.length, asText(contentOf(newest))]);
      }),
      { seed: 8, numRuns: 40 },
    );
  });
});
