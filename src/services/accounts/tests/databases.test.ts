import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { printedBy, tempFolder, tidewire } from "../../../../test/support/games.js";
import { describeDatabases } from "../../store/tests/rig.js";
import { ANN, filesWith, newDevice, outcomeOf, realServer } from "./rig.js";

const fixture = (name: string) => join(import.meta.dirname, "fixtures", name);
const deviceOf = (name: string) => newDevice(readFileSync(fixture(name), "utf8"));

describeDatabases((create) => {
  it("gives a name, and a device's token, to one account when two processes are asked at once", async () => {
    const location = await create();
    const servers = [realServer(location), realServer(location)];
    const unknown = `tidewire account 1\n0\n\n\n${"a".repeat(32)}\n`;
    const twins = await Promise.all(servers.map((connect) => connect({ credentials: newDevice(unknown) })));
    expect([twins[0].uid > 0, twins[0].uid]).toEqual([true, twins[1].uid]);
    const outcomes = await Promise.all(
      twins.map((client, index) => outcomeOf(client.signIn({ name: "李", password: `password ${index}` }))),
    );
    expect(outcomes.toSorted()).toEqual(["ok", "the password is wrong"]);
  });

  it("counts one address's new accounts over all processes", async () => {
    const location = await create();
    const servers = [realServer(location, { newPerHour: 3 }), realServer(location, { newPerHour: 3 })];
    const clients = await Promise.all(Array.from({ length: 8 }, (_, at) => servers[at % 2]({}, "school")));
    expect(clients.filter(({ uid }) => uid > 0)).toHaveLength(3);
  });

  it("opens version 1 of the tables and of a device's credential, and exports and erases a player", async () => {
    const [location, game] = [await create(), tempFolder(filesWith(true))];
    const run = (...args: string[]) => printedBy(tidewire("store", ...args, game, "--store", location));
    await run("import", fixture("export-1.jsonl"));
    const connect = realServer(location);
    for (const name of ["device-1.txt", "session-1.txt"]) {
      const credentials = deviceOf(name);
      expect((await connect({ credentials })).uid).toBe(Number(deviceOf(name).text!.split("\n")[1]));
    }
    const [ann, client] = [await connect({ credentials: deviceOf("session-1.txt") }), await connect()];
    await client.signIn({ ...ANN, create: false });
    expect(client.uid).toBe(ann.uid);

    const [data, all] = [join(game, "ann.json"), join(game, "all.jsonl")];
    await Promise.all([run("export", "--player", `${ann.uid}`, "--out", data), run("export", "--out", all)]);
    expect((JSON.parse(readFileSync(data, "utf8")) as { accounts: unknown }).accounts).toEqual([
      { createdAt: expect.any(String) },
      { kind: "name", name: "Ann" },
      { kind: "session" },
      { kind: "session" },
    ]);
    const exported = readFileSync(all, "utf8");
    expect(exported).toContain('"password_hash":"scrypt$32768$8$3$');
    for (const secret of [ANN.password, deviceOf("session-1.txt").text!.split("\n")[3]])
      expect(exported).not.toContain(secret);

    await run("erase", "--player", `${ann.uid}`, "--yes");
    expect(await outcomeOf(client.join())).toMatch("signed out");
    expect(await outcomeOf(client.signIn({ ...ANN, create: false }))).toBe("no account has that name");
  });
});
