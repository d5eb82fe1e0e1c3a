import { expect, it, vi } from "vitest";
import { describeDatabases, openStore } from "../../../services/store/tests/rig.js";
import { type Owned, StoredEpochs } from "../stored-epochs.js";

describeDatabases((create) => {
  it("keeps the highest epoch of each room and player, whichever process writes last", async () => {
    const store = openStore(await create());
    await store.read((sql) => sql.query("SELECT 1", []));
    const [late, early] = [new StoredEpochs(store), new StoredEpochs(store)];
    const EPOCH = 18_000_000_000_000;
    const all = (epoch: number): Owned[] =>
      Array.from({ length: 600 }, (_, uid) => ({ type: "player", key: `${uid}`, epoch }));
    const superseded = (owned: Owned[]) =>
      new Promise<Owned[]>((resolve) => early.findSuperseded(owned, resolve));
    for (const owned of all(EPOCH + 1)) late.note(owned);
    await vi.waitFor(async () => expect(await superseded(all(EPOCH))).toHaveLength(600), { timeout: 20_000 });
    for (const owned of [...all(EPOCH), { type: "room", key: "7", epoch: 5 } as const]) early.note(owned);
    await vi.waitFor(
      async () => expect(await superseded([{ type: "room", key: "7", epoch: 4 }])).toHaveLength(1),
      { timeout: 20_000 },
    );
    expect(await superseded(all(EPOCH))).toHaveLength(600);
    expect(await superseded(all(EPOCH + 1))).toEqual([]);
  });
});
