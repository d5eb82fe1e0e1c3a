import { describe, expect, it } from "vitest";
import type { SignIn } from "../../../api/host/index.js";
import type { Client } from "../../../client/typed-client.js";
import { parseSettings } from "../../../game/settings.js";
import { guestPassFor } from "../../../server/gateway/passes.js";
import { readName } from "../names.js";
import { ANN, newDevice, outcomeOf, virtualServer } from "./rig.js";

const BOB = { name: "Bob", password: "bob's secret" };
const GUESS = { ...ANN, password: "a wild guess" };
const WRONG = "the password is wrong";
const TOO_MANY = "there have been too many wrong passwords; try again in an hour";
const SIGNED_OUT = "could not join: sign-in was refused: this device has been signed out";

const ask = (client: Client, n = 0) =>
  client.request("E_ASK", { n }, { reply: "E_ANSWER" }) as Promise<{ text: string }>;

it("gives a device a lasting UID, which a name then leads to from another device", async () => {
  const server = virtualServer(true);
  const phone = newDevice();
  const first = await server.join({ credentials: phone });
  const { uid } = first;
  expect(String(uid)).toMatch(/^\d{9}$/);
  expect(await server.ask(first.linkAccount(ANN))).toBe("ok");
  expect([first.getAccount(), first.uid]).toEqual([{ uid, name: "Ann" }, uid]);
  expect((await server.join({ credentials: phone })).uid).toBe(uid);

  const laptop = await server.join();
  const own = laptop.uid;
  expect(own).not.toBe(uid);
  expect((await server.stage.settle(ask(laptop, uid))).text).toBe("Ann");
  expect([await server.ask(laptop.signIn(GUESS)), laptop.getAccount()]).toEqual([WRONG, { uid: own }]);
  expect([await server.ask(laptop.signIn({ ...ANN, name: " ＡＮＮ " })), laptop.uid]).toEqual(["ok", uid]);
  expect((await server.stage.settle(ask(laptop))).text).toBe('{"name":"Ann"}');
  expect([await server.ask(laptop.signIn({ device: true })), laptop.uid]).toEqual(["ok", own]);
  expect(await server.ask(laptop.linkAccount(ANN))).toBe("that name is taken");
  expect(await server.ask(laptop.signIn({ ...BOB, create: false }))).toBe("no account has that name");
  expect(await server.ask(laptop.signIn({ ...BOB, password: "short" }))).toMatch("8 to 256");
  expect([await server.ask(laptop.join()), laptop.uid, server.output.logs]).toEqual(["ok", own, []]);
});

it("revokes a token at a sign-out, and keeps an account that only its device leads to", async () => {
  const server = virtualServer(true);
  const phone = newDevice();
  const client = await server.join({ credentials: phone });
  const { uid } = client;
  expect([await server.ask(client.signOut()), client.getAccount()]).toEqual(["ok", undefined]);
  expect([await server.ask(client.join()), client.uid]).toEqual(["ok", uid]);

  await server.ask(client.linkAccount(ANN));
  const copy = newDevice(phone.text);
  await server.ask(client.signOut());
  const thief = server.connect({ credentials: copy });
  expect([await server.ask(thief.joined), thief.getAccount()]).toEqual([SIGNED_OUT, undefined]);
  await server.ask(client.join());
  expect(client.uid).not.toBe(uid);
});

it("signs other devices out when asked to, even one that is playing, and after a new password", async () => {
  const server = virtualServer({ device: false });
  const [phone, laptop] = [await server.join(), await server.join()];
  for (const client of [phone, laptop]) await server.ask(client.signIn(ANN));
  expect(await server.ask(phone.signOut({ everywhere: true }))).toBe("ok");
  expect(await server.stage.settle(laptop.closed)).toMatch("somewhere else");
  expect(await server.ask(laptop.join())).toBe(SIGNED_OUT);

  for (const client of [phone, laptop]) await server.ask(client.signIn(ANN));
  expect(await server.ask(laptop.linkAccount(BOB))).toMatch("give its old password");
  expect(await server.ask(laptop.linkAccount(GUESS))).toBe(WRONG);
  expect(await server.ask(laptop.linkAccount({ ...BOB, oldPassword: GUESS.password }))).toBe(WRONG);
  expect(await server.ask(laptop.linkAccount({ ...BOB, oldPassword: ANN.password }))).toBe("ok");
  expect([await server.ask(phone.join()), await server.ask(laptop.join())]).toEqual([SIGNED_OUT, "ok"]);
  expect([await server.ask(phone.signIn({ ...BOB, create: false })), phone.uid]).toEqual(["ok", laptop.uid]);
});

it("does not report other devices as signed out to one that could not sign them out", async () => {
  const server = virtualServer(true);
  const [phone, laptop] = [await server.join(), await server.join()];
  expect(await server.ask(phone.signOut({ everywhere: true }))).toBe("ok");
  for (const client of [phone, laptop]) await server.ask(client.signIn(ANN));
  await server.ask(laptop.linkAccount({ ...BOB, oldPassword: ANN.password }));
  // The phone's token has been revoked at the first try, and at the second it has none.
  for (let tries = 0; tries < 2; tries++)
    expect(await server.ask(phone.signOut({ everywhere: true }))).toMatch("sign in with the password");
  expect([await server.ask(phone.signOut()), await server.ask(laptop.join())]).toEqual(["ok", "ok"]);
});

it("keeps a device signed in if the answer to its link was lost, and lets it link again", async () => {
  const server = virtualServer(true);
  const phone = newDevice();
  const client = await server.join({ credentials: phone });
  const before = phone.text;
  await server.ask(client.linkAccount(ANN));
  const unaware = await server.join({ credentials: newDevice(before) });
  expect(unaware.getAccount()).toEqual({ uid: client.uid, name: "Ann" });
  expect(await server.ask(unaware.linkAccount(ANN))).toBe("ok");
});

it("ends a session that has not been used for sessionDays, but never a device's account", async () => {
  const server = virtualServer({ sessionDays: 0.001 });
  const [named, device] = [await server.join(), await server.join()];
  const { uid } = device;
  await server.ask(named.signIn(ANN));
  for (const seconds of [60, 60]) {
    await server.stage.advance(seconds);
    expect(await server.ask(named.join())).toBe("ok");
  }
  await server.stage.advance(90);
  expect([await server.ask(named.join()), await server.ask(device.join()), device.uid]).toEqual([
    SIGNED_OUT,
    "ok",
    uid,
  ]);
});

it("limits wrong passwords by address and by account, also when they come at once, for an hour", async () => {
  const server = virtualServer({ device: false, guests: false, wrongPasswordsPerHour: 3 });
  const attempt = (options: typeof ANN, address: string) => {
    const client = server.connect({}, address);
    return outcomeOf(client.signIn(options).then(() => client.close()));
  };
  const all = (attempts: Promise<string>[]) => server.stage.settle(Promise.all(attempts));
  const ann = await server.join();
  await server.ask(ann.signIn(ANN));
  await server.ask(ann.close());

  const together = await all(Array.from({ length: 5 }, () => attempt(GUESS, "eve")));
  expect(together).toEqual([WRONG, WRONG, WRONG, TOO_MANY, TOO_MANY]);
  expect(await all([attempt(ANN, "eve"), attempt(ANN, "home")])).toEqual([TOO_MANY, "ok"]);
  const spread = await all(Array.from({ length: 13 }, (_, index) => attempt(GUESS, `eve ${index}`)));
  expect(spread.filter((outcome) => outcome !== WRONG)).toEqual([TOO_MANY]);
  expect([await all([attempt(ANN, "home")]), await server.ask(ann.join())]).toEqual([[TOO_MANY], "ok"]);
  await server.ask(ann.close());
  await server.stage.advance(3601);
  expect(await all([attempt(ANN, "eve")])).toEqual(["ok"]);
});

it("limits an address's new accounts, and not its old ones", async () => {
  const server = virtualServer({ newPerHour: 2 });
  const [first] = [await server.join({}, "school"), await server.join({}, "school")];
  expect(await server.ask(server.connect({}, "school").joined)).toMatch("too many accounts");
  expect(await server.ask(first.signIn(ANN))).toMatch("too many accounts");
  expect([await server.ask(first.join()), await server.ask(server.connect({}, "home").joined)]).toEqual([
    "ok",
    "ok",
  ]);
  expect(server.output.logs).toEqual([expect.stringContaining("accounts.newPerHour")]);
});

it("gives no guest an account's UID, even with a pass from before there were accounts", async () => {
  const server = virtualServer({ device: false });
  const ann = await server.join();
  await server.ask(ann.signIn(ANN));
  const guest = await server.join();
  (guest as unknown as { session: { pass: string } }).session.pass = guestPassFor(
    ann.uid,
    server.stage.rooms.directory.secret,
  );
  await server.ask(guest.join());
  const { uid } = guest;
  expect(uid).toBeGreaterThanOrEqual(1e9);
  expect([await server.ask(guest.join({ room: "b" })), guest.uid]).toEqual(["ok", uid]);
  expect((await server.stage.settle(ask(guest))).text).toBe('"guest"');
  expect(await server.ask(guest.linkAccount(BOB))).toBe("this device has no account yet");
});

it("refuses what the settings have turned off, and opens no store for a game without accounts", async () => {
  const closed = virtualServer({ device: false, passwords: false, guests: false });
  const client = closed.connect();
  expect(await closed.ask(client.joined)).toMatch("needs an account");
  expect(await closed.ask(client.signIn({ device: true }))).toMatch("no accounts for devices");
  expect(await closed.ask(client.signIn(ANN))).toMatch("no names and passwords");

  const [plain, device] = [virtualServer(false), newDevice()];
  const guest = await plain.join({ credentials: device });
  expect(await plain.ask(guest.signIn(ANN))).toBe("this game has no accounts");
  expect([device.text, plain.stage.rooms.store.exists()]).toEqual([undefined, false]);
});

it("names a mistake in the setting", () => {
  const parse = (accounts: unknown) => () => parseSettings(Buffer.from(JSON.stringify({ accounts })));
  expect(parse({ guest: false })).toThrow(/no setting "accounts.guest".*guests/);
  expect(parse({ sessionDays: "7" })).toThrow('"accounts.sessionDays"');
  expect(parse("yes")).toThrow("Expected true, false or an object");
});

describe("authenticate", () => {
  it("maps another service's id to an account, and needs its ticket only once", async () => {
    const tickets = new Map([
      ["a", "steam:1"],
      ["b", "steam:1"],
      ["c", "steam:2"],
    ]);
    const server = virtualServer(true, ({ token, previous }) => {
      const id = tickets.get(token);
      tickets.delete(token);
      return previous ?? (id === undefined ? undefined : { id });
    });
    const first = await server.join({ token: "a" });
    const { uid } = first;
    expect([await server.ask(first.join({ room: "b" })), first.getAccount()]).toEqual(["ok", { uid }]);
    expect(await server.ask(server.connect({ token: "a" }).joined)).toMatch("sign-in was refused");
    expect(await server.ask(first.linkAccount(ANN))).toBe("ok");
    const [again, other] = [await server.join({ token: "b" }), await server.join({ token: "c" })];
    expect([again.getAccount(), other.uid === uid]).toEqual([{ uid, name: "Ann" }, false]);
    expect([await server.ask(other.signIn(ANN)), other.uid]).toEqual(["ok", uid]);
  });

  it("tells a login from a change of room, also without accounts", async () => {
    const attempts: SignIn[] = [];
    const server = virtualServer(false, (attempt) => (attempts.push(attempt), { uid: 7 }));
    const client = await server.join({ token: "a" });
    for (const options of [{ room: "b" }, { token: "b" }]) await server.ask(client.join(options));
    expect(attempts.map(({ isLogin, previous }) => [isLogin, previous])).toEqual([
      [true, undefined],
      [false, { uid: 7 }],
      [true, undefined],
    ]);
  });

  it("keeps the UIDs that it gave before there were accounts, but cannot give an account's", async () => {
    const server = virtualServer(true, ({ token }) => ({ uid: Number(token) }));
    expect((await server.join({ token: "7" })).uid).toBe(7);
    expect(await server.ask(server.connect({ token: "123456789" }).joined)).toMatch("sign-in has failed");
    expect(server.output.logs).toEqual([expect.stringContaining("nine digits")]);
  });
});

describe("a name", () => {
  it.each([
    "李",
    "さくら・ユイ",
    "Мария_7",
    "Ἀθηνᾶ",
    "محمد",
    "می\u200cخواهم",
    "अर्जुन",
    "น้ำ",
    "김철수",
    "O'Neil Jr.",
    "Nguyễn",
  ])("may be %s, however it is composed", (name) => {
    expect(readName(name.normalize("NFD"))).toEqual(readName(name));
  });

  it.each([
    ["Straße", "STRASSE"],
    ["ΟΔΟΣ", "οδοσ"],
    ["a  b", "A b "],
    ["ab", "a\u200db"],
    ["O’Neil", "o'neil"],
  ])("is the same as %s and as %s", (one, other) => {
    expect(readName(one).key).toBe(readName(other).key);
  });

  it.each([
    "",
    " ",
    "a".repeat(33),
    "a\nb",
    "a\0",
    "<b>",
    "a\u202eb",
    "\u3164",
    "a\u200bb",
    "Ann \u200d",
    "a \u200c b",
    "Аnn",
    `a${"\u0316".repeat(9)}`,
  ])("may not be %j", (name) => {
    expect(() => readName(name)).toThrow(/^a name /);
  });
});
