import { expect, it, onTestFinished } from "vitest";
import { exportStore, importStore } from "../backup.js";
import { locate } from "../database/location.js";
import { migrate, type TableSet } from "../database/table-set.js";
import { addressOf } from "../document.js";
import { erasePlayer, exportPlayer } from "../operator.js";
import { TABLE_SETS } from "../table-sets.js";
import { describeDatabases } from "./rig.js";

const both = (sql: string) => ({ sqlite: sql, postgres: sql });

const FIRST: TableSet = {
  name: "mail",
  migrations: [both("CREATE TABLE mail (uid integer PRIMARY KEY, body text NOT NULL)")],
  tables: [{ name: "mail", key: ["uid"], columns: ["body"] }],
  exportPlayer: (sql, uid) => sql.query("SELECT * FROM mail WHERE uid = $1", [uid]),
  erasePlayer: (database, uid) =>
    database.transaction(
      "write",
      async (sql) => void (await sql.query("DELETE FROM mail WHERE uid = $1", [uid])),
    ),
};

const SECOND: TableSet = {
  ...FIRST,
  migrations: [
    ...FIRST.migrations,
    both("ALTER TABLE mail ADD size integer; UPDATE mail SET size = length(body)"),
  ],
  tables: [{ name: "mail", key: ["uid"], columns: ["body", "size"] }],
};

async function open(location: string) {
  const database = await locate(".", location, () => undefined).open(20_000);
  onTestFinished(() => database.close());
  return database;
}

describeDatabases((create) => {
  it("migrates another service's tables, also in an older export, and has them export and erase a player", async () => {
    const [older, newer] = [FIRST, SECOND].map((set) => [...TABLE_SETS, set]);
    const [database, copy] = [await open(await create()), await open(await create())];
    await migrate(database, older);
    await database.transaction("write", (sql) =>
      sql.query("INSERT INTO mail VALUES ($1, $2), (8, '')", [7, "hello"]),
    );
    let text = "";
    await exportStore(database, older, async (lines) => void (text += lines));

    const broken = { ...SECOND, migrations: [...SECOND.migrations, both("no statement")] };
    await expect(migrate(database, [broken])).rejects.toThrow("syntax error");
    await migrate(database, newer);
    await expect(migrate(database, older)).rejects.toThrow('the tables of "mail" to version 2');
    await importStore(
      copy,
      newer,
      "export",
      (async function* () {
        yield* text.split("\n");
      })(),
    );
    for (const each of [database, copy]) {
      expect(await exportPlayer(each, 7, newer)).toEqual({
        store: [],
        accounts: [],
        admin: [],
        mail: [{ uid: 7, body: "hello", size: 5 }],
      });
      await erasePlayer(each, 7, newer);
      expect(await each.query("SELECT uid FROM mail")).toEqual([{ uid: 8 }]);
    }
  });

  it("commits nothing of a service's transaction in which a statement has failed", async () => {
    const database = await open(await create());
    await migrate(database, [FIRST]);
    const twice = database.transaction("write", async (sql) => {
      for (const uid of [1, 1, 2])
        await sql.query("INSERT INTO mail VALUES ($1, '')", [uid]).catch(() => undefined);
    });
    await expect(twice).rejects.toMatchObject({ kind: "permanent" });
    expect(await database.query("SELECT uid FROM mail")).toEqual([]);
  });

  it("lets one of two equally old groups through, and frees all that it has claimed", async () => {
    const location = await create();
    const sides = [await open(location), await open(location)];
    await migrate(sides[0], TABLE_SETS);
    async function passes(side: number, keys: string[], expected: number, startedAt = 5) {
      const changes = keys.map((key) => ({ address: addressOf("a", key), expected, next: undefined }));
      return (await sides[side].commit([{ changes, startedAt, claimMs: 3_600_000 }])).length === 0;
    }
    // A wrong version fails each group, which then claims its document.
    expect([await passes(0, ["x"], 1), await passes(1, ["y"], 1)]).toEqual([false, false]);
    expect([await passes(0, ["x", "y"], 0), await passes(1, ["x", "y"], 0)]).toContain(true);

    await passes(0, ["p", "q"], 1, 6);
    expect(await passes(1, ["q"], 0, 7)).toBe(false);
    expect([await passes(0, ["p"], 0, 6), await passes(1, ["q"], 0, 7)]).toEqual([true, true]);
  });
});
