import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { describe, expect, it, vi } from "vitest";
import { toBytes } from "../../../test/support/games.js";
import { decodeTables } from "../../services/tables/typed-tables.js";
import { createGame } from "../game.js";
import { parseSettings } from "../settings.js";
import { compileTable, type TableSource } from "./compile.js";

const { protocol } = createGame(
  toBytes({
    "proto/a.proto": `syntax = "proto3";
      enum Rarity { RARITY_COMMON = 0; RARITY_RARE = 1; }
      message Drop { int32 item = 1; int32 count = 2; }
      message Item {
        int32 id = 1; string name = 2; int32 price = 3; double weight = 4; Rarity rarity = 5; repeated string tags = 6;
        bool tradable = 7; Drop reward = 8; repeated Drop drops = 9; map<string, int32> stats = 10; int64 big_id = 11;
        repeated double curve = 12; repeated int32 costs = 13;
      }
      message Packet { oneof payload { Item item = 1; } }`,
  }),
);

/** LibreOffice saved both. */
const fixture = (name: string) => readFileSync(join(import.meta.dirname, "fixtures", name));

function compile(file: string, text: string | Uint8Array, more: Partial<TableSource> = {}) {
  return compileTable(
    { name: "items", file, type: "Item", key: "id", bytes: Buffer.from(text), ...more },
    protocol,
  );
}

const open = (bytes: Uint8Array) => decodeTables([["tidewire/tables/items", bytes]], protocol).items;
const rowsOf = async (...args: Parameters<typeof compile>) => [...open(await compile(...args)).values()];
const problemOf = (...args: Parameters<typeof compile>) =>
  compile(...args).then(String, (error: Error) => error.message);

const SHOP = [
  {
    id: 1001,
    name: "Sword",
    price: 100,
    weight: 0.3,
    tags: ["sharp", "metal"],
    tradable: true,
    reward: { count: 2 },
  },
  { id: 7, name: "Épée 剑", price: 110, weight: 1.5, tags: ["light", "thin"], tradable: false },
  { id: 2000, name: "404", price: 210, weight: 0, tags: [], tradable: true },
];

describe("a workbook", () => {
  it("is read under its title, with its formulas' values and its merged cells", async () => {
    const rows = await rowsOf("shop.xlsx", fixture("shop.xlsx"));
    expect(rows).toMatchObject(SHOP);
    expect(rows.map(({ rarity }) => rarity)).toEqual(["RARITY_RARE", "RARITY_RARE", "RARITY_COMMON"]);
  });

  it("has each mistake reported with its cell", async () => {
    expect((await problemOf("shop.xlsx", fixture("shop.xlsx"), { sheet: "broken" })).split("\n")).toEqual(
      [
        "row 3, column D (price): this formula gives the error #DIV/0!",
        "row 4, column D (price): expected a number, got a date. If the spreadsheet made one of your text, format the cell as text",
        "row 5, column D (price): expected a whole number (int32), got 2.5",
        "row 6, column C (name): this formula gives the error #N/A",
        "row 7, column C (name): a spreadsheet keeps only 15 digits of a number. Format the cell as text, and type it again",
      ].map((text) => `shop.xlsx, sheet "Broken", ${text}`),
    );
  });

  it("may have merged cells that are empty, beside its rows", async () => {
    const parts = unzipSync(fixture("shop.xlsx"));
    const path = "xl/worksheets/sheet1.xml";
    parts[path] = strToU8(
      strFromU8(parts[path]).replace("<mergeCell ", '<mergeCell ref="Z5:Z9"/><mergeCell '),
    );
    expect(await rowsOf("a.xlsx", zipSync(parts))).toMatchObject(SHOP);
  });

  it("is refused if a formula has no value, if the sheet is in doubt, or if it is no workbook", async () => {
    const parts = unzipSync(fixture("shop.xlsx"));
    const path = "xl/worksheets/sheet1.xml";
    parts[path] = strToU8(strFromU8(parts[path]).replace("<v>210</v>", "<v></v>"));
    expect(await problemOf("a.xlsx", zipSync(parts))).toContain(
      "row 9, column C (price): this formula has no stored",
    );
    expect(await problemOf("a.xlsx", fixture("shop.xlsx"), { name: "goods" })).toBe(
      'a.xlsx has the sheets "Items", "Broken", "Read me". Set "tables.goods.sheet" to one of them.',
    );
    expect(await problemOf("a.xlsx", "id,name")).toMatch(/^a.xlsx cannot be read: .*Save it as .xlsx/);
  });
});

describe("a CSV file", () => {
  it("is read as LibreOffice saves it", async () => {
    expect(await rowsOf("shop.csv", fixture("shop.csv"))).toMatchObject(SHOP);
  });

  it.each([
    ["id,price,weight\n1,5.000,0.250", [{ price: 5, weight: 0.25 }]],
    ["\uFEFFsep=;\r\nID;Weight\r\n1;1,5\r\n2;1.234\r\n", [{ weight: 1.5 }, { weight: 1234 }]],
    [
      'id,price,weight\n1,"1,200",1.234\n2,1 200,15%',
      [
        { price: 1200, weight: 1.234 },
        { price: 1200, weight: 0.15 },
      ],
    ],
    ["id\tname\tBig ID\n1\t\t9007199254740993", [{ name: "", big_id: 9007199254740993n }]],
    ["Id,Name\nid,name\n#int,string\n1,a\n// 2,b\nid,name\n3,c", [{ id: 1 }, { id: 3 }]],
    [",id,name\n,# Potions\n,1,a", [{ id: 1 }]],
    ["name,id\n#ff0000,1\n# colours\n#,2", [{ name: "#ff0000" }]],
    [
      "id,tags,tags,rarity\n1,a,,1\n2,b,c,rare",
      [{ tags: ["a"], rarity: "RARITY_RARE" }, { tags: ["b", "c"] }],
    ],
    [
      "id,drops,stats\n1,7:2 | 8,hp: 5; mp=6",
      [
        {
          drops: [{ item: 7, count: 2 }, { item: 8 }],
          stats: new Map([
            ["hp", 5],
            ["mp", 6],
          ]),
        },
      ],
    ],
    ['id,drops,costs\n1,"[{""item"": 7}]","1,20,300"', [{ drops: [{ item: 7 }], costs: [1, 20, 300] }]],
  ])("%j is read", async (text, rows) => {
    expect(await rowsOf("a.csv", text)).toMatchObject(rows);
  });

  it.each([
    ["id,name,nace\n1,a,2", 'has no field "nace"; did you mean "price"?'],
    ["id,prise\n1,2", 'a.csv, row 1, column B: Item has no field "prise"; did you mean "price"?'],
    ["\nid,price\n\n1,2\n1,3", "a.csv, row 5, column A (id): row 4 has the key 1 already"],
    ["id,price\n,2", "row 2, column A (id): the key is missing"],
    ["id,name\n1,Sword, long", "row 2: column C has a value and no heading"],
    ["id,price,Price\n1,2,3", "column C: column B has this field already"],
    [
      "id;weight\n1;1.234",
      'row 2, column B (weight): "1.234" could have a thousands separator or a decimal mark. Write 1234 or 1.2340',
    ],
    ["id,price\n1,1.000", '"1.000" could have a thousands separator or a decimal mark. Write 1000 or'],
    ["id;curve\n1;1,5", "a comma could be part of a number"],
    ["id;costs\n1;1,000", "a comma could be part of a number"],
    ["id,big_id\n1,1.23457E+11", "has lost digits"],
    ["id,price\n1,3000000000", "3000000000 does not fit the type int32"],
    ["id,rarity\n1,Rar", 'is not in the enum Rarity; did you mean "RARITY_RARE"?'],
    ["id,drops\n1,7:2|8:x", 'column B (drops[2].count): expected a number, got "x"'],
    ["id,price\n#REF!,1", "column A (id): this formula gives the error #REF!"],
    ['id,name\n1,a\n2,"b\n3,c', "a.csv, row 3: a quote is never closed"],
    ["1,Sword", "a.csv has no header"],
    [Buffer.from("id,name\n1,Épée", "latin1"), "a.csv is not text in UTF-8"],
  ])("%j is refused", async (text, problem) => {
    expect(await problemOf("a.csv", text)).toContain(problem);
  });

  it("may have any other column once each field has one", async () => {
    const rows = await rowsOf("a.csv", "item,Remarks,count\n1,ask,2", { type: "Drop", key: "item" });
    expect(rows).toEqual([{ item: 1, count: 2 }]);
  });

  it("gives back any rows, in their order, whatever its delimiter", async () => {
    const name = fc
      .string({ unit: fc.constantFrom(...'aé剑 ,;|"\n\t#'.split("")) })
      .map((text) => text.trim());
    const row = fc.record({ id: fc.integer(), name, price: fc.integer() });
    const rows = fc.uniqueArray(row, { selector: ({ id }) => id });
    await fc.assert(
      fc.asyncProperty(rows, fc.constantFrom(",", ";", "\t", "|"), async (given, delimiter) => {
        const lines = given.map((each) => [each.id, `"${each.name.replaceAll('"', '""')}"`, each.price]);
        const text = [["id", "name", "price"], ...lines].map((cells) => cells.join(delimiter)).join("\r\n");
        expect(await rowsOf("a.csv", text)).toMatchObject(given);
      }),
      { seed: 1 },
    );
  });
});

describe("a JSON or Lua file", () => {
  it.each([
    [
      "a.json",
      '[{ "id": 2, "bigId": 9007199254740993, "name": null }, // a note\n{ "id": "1" },]',
      [{ id: 2, big_id: 9007199254740993n }, { id: 1 }],
    ],
    [
      "a.json",
      '{ "20": { "name": "a" }, "10": { "stats": { "hp": 1 } } }',
      [{ id: 20 }, { id: 10, stats: new Map([["hp", 1]]) }],
    ],
    ["a.json", '{ "version": 3, "items": [{ "id": 1 }] }', [{ id: 1 }]],
    [
      "a.lua",
      'return { [20] = { name = "a\\n", weight = 0.1 }, [10] = { tags = { "b" }, stats = {} } }',
      [
        { id: 10, tags: ["b"] },
        { id: 20, name: "a\n", weight: 0.1 },
      ],
    ],
    ["a.lua", "return { { price = 2 ^ 4 }, { id = 5 } }", [{ id: 1, price: 16 }, { id: 5 }]],
  ])("%s %j is read", async (file, text, rows) => {
    expect(await rowsOf(file, text)).toMatchObject(rows);
  });

  it("gives the same rows whenever it is compiled, since each worker compiles it", async () => {
    const code = `local rows = {}
      for name in pairs({ a = 1, b = 1, c = 1, d = 1, e = 1 }) do rows[#rows + 1] = { name = name, price = math.random(1e6) } end
      return rows`;
    const first = await rowsOf("a.lua", code);
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
    expect(await rowsOf("a.lua", code).finally(() => clock.mockRestore())).toEqual(first);
  });

  it.each([
    [
      "a.json",
      '[{ "id": 1 },\n{ "id": 2, "reward": { "count": true } }]',
      "a.json, line 2, row 2, field reward.count: expected a number, got true",
    ],
    ["a.json", '{ "1": { "id": 2 } }', "field id: this differs from the row's key, 1"],
    ["a.json", '[{ "id": 1 }\n{}]', "a.json:2: this is not JSON: a comma is missing"],
    ["a.lua", "return { [7] = { name = type } }", "a.lua, row 7.name: expected plain data, got function"],
    ["a.lua", "\nreturn { x = }", "a.lua:2: unexpected symbol"],
    ["a.lua", "Items = {}", "a.lua, its result: expected plain data, got nil"],
  ])("%s %j is refused", async (file, text, problem) => {
    expect(await problemOf(file, text)).toContain(problem);
  });
});

it("reads and writes the first format of a compiled table", async () => {
  const bytes = Buffer.from("01044974656d026964010137050807120161", "hex");
  expect(open(bytes).get(7)).toMatchObject({ id: 7, name: "a" });
  expect(Buffer.from(await compile("a.csv", "id,name\n7,a"))).toEqual(bytes);
});

it.each([
  [{ file: "assets/a.csv" }, "players get every file in that folder"],
  [{ file: "design/../Shared/a.lua" }, "players get every file in that folder"],
  [{ file: "../a.csv" }, "inside the game's folder"],
  [{ file: "a.xls" }, "it must name a .xlsx"],
  [{ file: "a.csv", client: true }, 'there is no setting "tables.items.client"; did you mean "clients"?'],
])("refuses the setting %j", (setting, problem) => {
  const text = JSON.stringify({ tables: { items: { type: "Item", ...setting } } });
  expect(() => parseSettings(Buffer.from(text))).toThrow(problem);
});
