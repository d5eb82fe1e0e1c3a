import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, it } from "vitest";
import { load, writeFolder } from "../fixtures/game.js";
import { typescriptTypes } from "../index.js";

const fixture = (name: string) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url));

const GAME = `
import type * as P from "./protocol.js";
declare function send<K extends keyof P.Protocol>(id: K, message: P.Protocol[K]["write"]): void;
declare function read<K extends keyof P.Protocol>(id: K): P.Protocol[K]["read"];

send("E_BUY_REQ", {});
send("E_BUY_REQ", { item: { rarity: "RARE", serial: 1n }, extras: [{ rarity: 7, serial: 1 }], gold: 1 });
send("E_BUY_REQ", { prices: { axe: 1 }, slots: new Map([[1n, { name: "axe" }]]) });
send("E_BUY_REQ", read("E_BUY_REQ"));
send("E_PING", read("E_PING"));
send("E_VOICE", read("E_VOICE").subarray(1));
const request = read("E_BUY_REQ");
const present: [number, bigint, Map<string, bigint>] = [request.count, request.extras[0].serial, request.prices];
const chosen: "gold" | "coupon" | undefined = request.payment;
const save: P.SaveInit_ = { slot: 1 };
declare const saved: P.Save;
const always: number[] = [saved.slot, saved.lives];
const odd: [P.Map_Init, P.class_Init, P.awkward_Twice, P.other_Twice] = [{}, { new: 1 }, {}, {}];

send("E_SELL_REQ", {}); // wrong
send("E_BUY_REQ", { cuont: 1 }); // wrong
send("E_BUY_REQ", { count: 1n }); // wrong
send("E_BUY_REQ", { item: { rarity: "EPIC" } }); // wrong
send("E_BUY_REQ", { extras: [{ nmae: "axe" }] }); // wrong
send("E_BUY_REQ", { slots: { 1: {} } }); // wrong
send("E_PING", { count: 1 }); // wrong
send("E_VOICE", "text"); // wrong
read("E_PING").count; // wrong
request.item.name; // wrong
request.note.length; // wrong
request.gold.toFixed(); // wrong
saved.score.toFixed(); // wrong
const unsaved: P.SaveInit_ = {}; // wrong
`;

it("tsc flags the wrong lines and no others", () => {
  const schema = load({
    "proto/shop.proto": fixture("shop.proto"),
    "proto/awkward.proto": fixture("awkward.proto"),
    "proto/other.proto": "package other; message Twice {}",
  });
  const folder = writeFolder({ "protocol.d.ts": typescriptTypes(schema), "game.ts": GAME });
  const program = ts.createProgram([join(folder, "game.ts")], {
    strict: true,
    lib: ["lib.es2020.d.ts"],
    types: [],
  });
  const flagged = ts
    .getPreEmitDiagnostics(program)
    .map(({ file, start = 0 }) => file?.text.split("\n")[file.getLineAndCharacterOfPosition(start).line]);
  expect(flagged).toEqual(GAME.split("\n").filter((line) => line.endsWith("// wrong")));
});
