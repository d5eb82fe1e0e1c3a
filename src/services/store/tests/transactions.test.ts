import { expect, it, vi } from "vitest";
import { RequestError } from "../../../core/js/typed.js";
import { describeDatabases, luaProcess, PROFILES, runSql, typescriptProcess } from "./rig.js";

describeDatabases((create, dialect) => {
  it("saves an update for another process, and gives a missing document its default", async () => {
    const location = await create();
    const { run } = await luaProcess(location);
    const buy = `Profiles:Update(7, function(profile)
      if profile.gold < 60 then profile.gold = 0 return 3, "poor" end
      profile.gold = profile.gold - 60
      return nil, profile.gold
    end)`;
    expect(await run(`print(Profiles:Get(7).gold) print(${buy}) print(${buy})`)).toEqual([
      "100",
      "0\t40",
      "3\tpoor",
    ]);
    await run("Profiles:Update(8, function(profile) profile.gold = 0 end)");
    const other = await luaProcess(location);
    expect(
      await other.run('print(Profiles:Get(7).gold, Profiles:Get("7").gold, Profiles:Get(8).gold)'),
    ).toEqual(["40\t40\t0"]);
  });

  it("writes all of a transaction or none of it", async () => {
    const { run } = await luaProcess(await create());
    const trade = (ending: string) => `print(pcall(DS.Store.Transact, DS.Store, function(tx)
      local seller, buyer = tx:Get(Profiles, 1), tx:Get(Profiles, 2)
      seller.gold, buyer.gold = seller.gold + 5, buyer.gold - 5
      assert(tx:Get(Profiles, "1") == seller)
      ${ending}
    end)) print(Profiles:Get(1).gold, Profiles:Get(2).gold)`;
    expect(await run(trade('error("no")'))).toEqual(["false\ttest:5: no", "100\t100"]);
    expect(await run(trade("buyer.glod = 1"))).toEqual([
      expect.stringMatching(/^false\ttest:1: profiles: Profile.glod: Profile has no such field.*gold/),
      "100\t100",
    ]);
    expect(await run(trade("return 9"))).toEqual(["true\t9", "100\t100"]);
    expect(await run(trade(""))).toEqual(["true\t0", "105\t95"]);
  });

  it("deletes and lists, and stores no document that a transaction has only read", async () => {
    const { run } = await luaProcess(await create());
    const printed = await run(`
      for _, key in ipairs({ "guild/b", "guild/a", "guild/é", "guilds", 12, math.mininteger, "13" }) do
        Profiles:Update(key, function() end)
      end
      DS.Store:Transact(function(tx)
        tx:Get(Profiles, "only read")
        tx:Get(Profiles, "guilds").gold = 1
        tx:Delete(Profiles, "guilds")
        tx:Get(Profiles, "guild/a").gold = 1
        tx:Delete(Profiles, "guild/a")
        tx:Get(Profiles, "guild/a").name = "new"
      end)
      local function show(options)
        local keys = {}
        for index, item in ipairs(Profiles:List(options)) do keys[index] = ("%q"):format(item.Key) .. item.Value.name end
        print(table.concat(keys, " "))
      end
      show() show({ Prefix = "guild/" }) show({ Prefix = "guild/", After = "guild/a", Most = 1 }) show({ After = 12, Most = 1 })
      print(Profiles:Delete(12), Profiles:Delete(12), #Profiles:List({}), Profiles:Get("guild/a").gold)`);
    expect(printed).toEqual([
      '0x8000000000000000 12 "13" "guild/a"new "guild/b" "guild/é"',
      '"guild/a"new "guild/b" "guild/é"',
      '"guild/b"',
      '"13"',
      "0\t0\t5\t100",
    ]);
  });

  it("checks a stale cache before a commit, a refusal and an error", async () => {
    const location = await create();
    const [first, second] = [await luaProcess(location), await luaProcess(location)];
    const set = (gold: number) =>
      second.run(`Profiles:Update(1, function(profile) profile.gold = ${gold} end)`);
    const spend = (failure: string) =>
      first.run(`print(Profiles:Update(1, function(profile)
        if profile.gold < 100 then ${failure} end
        profile.gold = profile.gold - 100
        return 0, profile.gold
      end))`);
    expect(await spend("return 1")).toEqual(["0\t0"]);
    await set(101);
    expect(await spend("return 1")).toEqual(["0\t1"]);
    await set(302);
    expect(await spend("error('poor')")).toEqual(["0\t202"]);
    await set(3);
    expect(await spend("return 1")).toEqual(["1"]);
  });

  it("takes a document that was deleted and made again for another one", async () => {
    const location = await create();
    const [first, second] = [await typescriptProcess(location), await typescriptProcess(location)];
    await first.profiles.update(1, (profile) => (profile.gold = 1n));
    await second.profiles.delete(1);
    await second.profiles.update(1, (profile) => (profile.gold = 50n));
    expect(await first.profiles.update(1, (profile) => ++profile.gold)).toBe(51n);
  });

  it("lets no two transactions each write what the other has found missing or unchanged", async () => {
    const location = await create();
    const processes = [await typescriptProcess(location), await typescriptProcess(location)];
    const claim = (own: number, round: number) =>
      processes[own].room.store.transact((tx) => {
        const { profiles } = processes[own];
        const [mine, theirs] = [own, 1 - own].map((side) => tx.get(profiles, `${round % 30}/${side}`));
        if (theirs.name !== `${round}`) mine.name = `${round}`;
        return mine.name === `${round}`;
      });
    for (let round = 0; round < 60; round++)
      expect((await Promise.all([claim(0, round), claim(1, round)])).filter(Boolean)).toEqual([true]);
  });

  it("starves nobody on keys that three processes write without a pause", async () => {
    const location = await create();
    const processes = await Promise.all([0, 1, 2].map(() => typescriptProcess(location)));
    const conflicts: number[] = [];
    processes[2].store.observers.push((report) => conflicts.push(report.conflicts));
    const counts = [0, 0];
    const state = { isOver: false };
    const writers = [0, 1].flatMap((side) =>
      Array.from({ length: 20 }, async () => {
        for (; !state.isOver; counts[side]++)
          await processes[side].profiles.update(side, (profile) => profile.gold++);
      }),
    );
    await vi.waitUntil(() => counts.every((count) => count > 100), 20_000);
    const { room, profiles } = processes[2];
    for (let round = 0; round < 20; round++)
      await room.store.transact((tx) => [0, 1].forEach((key) => (tx.get(profiles, key).gold += 1_000_000n)));
    state.isOver = true;
    await Promise.all(writers);
    expect([(await profiles.get(0)).gold, (await profiles.get(1)).gold]).toEqual(
      counts.map((count) => BigInt(20_000_100 + count)),
    );
    expect(Math.max(...conflicts)).toBeGreaterThan(0);
    expect(Math.max(...conflicts)).toBeLessThan(30);
  });

  it("commits many writers of one key together, without a conflict", async () => {
    const { profiles, store } = await typescriptProcess(await create());
    const commit = vi.spyOn(await store.open(), "commit");
    const results = await Promise.all(
      Array.from({ length: 200 }, () => profiles.update(1, (own) => ++own.gold)),
    );
    expect(results).toEqual(Array.from({ length: 200 }, (_, index) => BigInt(101 + index)));
    expect(commit).toHaveBeenCalledTimes(1);
  });

  it("runs a Once key's function once in all processes, and records no refusal", async () => {
    const location = await create();
    const processes = [await luaProcess(location), await luaProcess(location)];
    const pay = (code: number) => `print(Profiles:Update(1, function(profile)
      profile.gold = profile.gold + 1
      return ${code}, profile.gold, nil, "\\0", 2.0
    end, { Once = "order/1" }))`;
    expect(await processes[0].run(pay(4))).toEqual(["4\t101\tnil\t\0\t2.0"]);
    const paid = ["0\t101\tnil\t\0\t2.0"];
    expect(await Promise.all(processes.map(({ run }) => run(pay(0))))).toEqual([paid, paid]);
    expect(await processes[1].run('print(DS.Store:Transact(error, { Once = "order/1" }))')).toEqual(paid);
    expect(await processes[0].run("print(Profiles:Get(1).gold)")).toEqual(["101"]);
    const cached = ["profiles 1", "$once order/1"].map(
      (id) => processes[0].store.cache.get(id) !== undefined,
    );
    expect(cached).toEqual([true, false]);
  });

  it("gives a TypeScript room the same calls, where a throw refuses", async () => {
    const { room, profiles } = await typescriptProcess(await create());
    const trade = (price: bigint, once?: string) =>
      room.store.transact(
        (tx) => {
          const [seller, buyer] = [tx.get(profiles, 1), tx.get(profiles, 2n)];
          [seller.gold, buyer.gold] = [seller.gold + price, buyer.gold - price];
          if (buyer.gold < 0) throw new RequestError(5);
          return new Map([["left", buyer.gold]]);
        },
        { once },
      );
    await expect(trade(101n, "a")).rejects.toMatchObject({ code: 5 });
    const left = new Map([["left", 70n]]);
    expect(await Promise.all([trade(30n, "a"), trade(30n, "a")])).toEqual([left, left]);
    expect((await profiles.list()).map(({ key, value }) => [key, value.gold])).toEqual([
      [1, 130n],
      [2, 70n],
    ]);
    await expect(profiles.update(1, async () => 1)).rejects.toThrow("must not be async");
    await expect(profiles.update(1, () => room.broadcast("E_PROFILE", {}))).rejects.toThrow(
      "not allowed in a transaction",
    );
    await expect(profiles.update(1, () => room.lock())).rejects.toThrow(
      "lock is not allowed in a transaction",
    );
    await expect(profiles.update(1, () => void profiles.get(2))).rejects.toThrow(
      "not allowed in a transaction",
    );
    await expect(profiles.get(1.5)).rejects.toThrow("an integer or a string");
  });

  it("stores JSON that an operator can read and edit, with exact integers and bytes", async () => {
    const location = await create();
    const { run } = await luaProcess(location);
    await run(`Profiles:Update(1, function(profile) profile.items[1] = { id = 3 } profile.name = "\\"龙\\"" end)
      Profiles:Update(2, function(profile) profile.gold, profile.blob = math.maxinteger - 1, "\\0\\255" end)`);
    const select =
      "SELECT key, value ->> 'name' AS name, value FROM tidewire_documents WHERE collection = 'profiles'";
    expect(await runSql(location, `${select} ORDER BY key`)).toEqual([
      {
        key: "1",
        name: '"龙"',
        value: '{"gold":100,"items":[{"id":3,"count":0}],"name":"\\"龙\\"","blob":""}',
      },
      { key: "2", name: "", value: '{"gold":"9223372036854775806","items":[],"name":"","blob":"AP8="}' },
    ]);
    const fresh = await luaProcess(location);
    expect(
      await fresh.run("local profile = Profiles:Get(2) print(profile.gold, profile.blob:byte(1, -1))"),
    ).toEqual(["9223372036854775806\t0\t255"]);

    const edit = (json: string) =>
      runSql(location, `UPDATE tidewire_documents SET value = '${json}' WHERE key = '1'`);
    const add =
      "print(Profiles:Update(1, function(profile) profile.gold = profile.gold + 1 return 0, profile.gold end))";
    await edit('{\n "gold": 500 }');
    expect(await run(add)).toEqual(["0\t501"]);
    await edit('{ "gold": "lots" }');
    expect(await run(add)).toEqual([
      expect.stringMatching(/^test:1: the document "1" of profiles cannot be read: Profile.gold: expected/),
    ]);
  });

  it("takes a document of 4 MB, as bytes or as small items", async () => {
    const location = await create();
    const items = dialect === "sqlite" ? 450_000 : 20_000;
    const { run } = await luaProcess(location);
    expect(
      await run(`Profiles:Update(1, function(profile) profile.blob = ("\\255"):rep(4 << 20) end)
      local items = {}
      for id = 1, ${items} do items[id] = { id = id, count = 200 } if id % 50000 == 0 then Wait(0) end end
      Profiles:Update(2, function(profile) profile.items = items end)
      Profiles:Update(3, function(profile) profile.blob = ("a"):rep(9 << 20) end)`),
    ).toEqual([
      expect.stringMatching(/^test:5: profiles: Profile: the message is larger than the limit of 8388608/),
    ]);
    const fresh = await luaProcess(location, PROFILES);
    expect(
      await fresh.run(`print(DS.Store:Transact(function(tx)
        local first, second = tx:Get(Profiles, 1), tx:Get(Profiles, 2)
        first.gold, second.gold = 1, 2
        return 0, #first.blob, second.items[${items}].id
      end))`),
    ).toEqual([`0\t4194304\t${items}`]);
  });
});
