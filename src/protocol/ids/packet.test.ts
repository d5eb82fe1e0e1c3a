import { describe, expect, it } from "vitest";
import { load, refusal } from "../fixtures/game.js";

const game = (body: string, name = "game") => ({
  [`proto/${name}.proto`]: `syntax = "proto3"; package ${name}; enum E { Z = 0; } message A { message B {} }
    message Packet { ${body} }`,
});

describe("ids from Packet", () => {
  it("come from every oneof and nothing else, in ascending order", () => {
    const body = "int32 seq = 1; A head = 2; oneof up { A a = 9; bytes raw = 4; } oneof down { A.B b = 3; }";
    expect(load(game(body)).ids).toEqual([
      { id: 3, constant: "E_B", name: "A.B", message: 1 },
      { id: 4, constant: "E_RAW", name: "bytes" },
      { id: 9, constant: "E_A", name: "A", message: 0 },
    ]);
  });

  it.each([
    ["demo_req", "E_DEMO_REQ"],
    ["demoReq", "E_DEMO_REQ"],
    ["Demo_Req", "E_DEMO_REQ"],
    ["getHTTPUrl", "E_GET_HTTP_URL"],
    ["c2s_login", "E_C2S_LOGIN"],
    ["C2S_Login", "E_C2S_LOGIN"],
    ["vec3Update", "E_VEC3_UPDATE"],
  ])("name %s %s", (field, constant) => {
    expect(load(game(`oneof p { A ${field} = 1; }`)).ids[0].constant).toBe(constant);
  });

  it.each([
    ["oneof p { A a = 1; A b = 1; }", "as does a"],
    ["oneof p { A a = 0; }", "use one from 1"],
    ["oneof p { A a_b = 1; A aB = 2; }", "would both be E_A_B"],
    ["oneof p { A none = 1; }", "would both be E_NONE"],
    ["oneof p { string text = 1; }", "takes a message, or bytes"],
    ["oneof p { E e = 1; }", "takes a message, or bytes"],
    ["optional A a = 1;", "has no oneof"],
  ])("refuse %s", (body, advice) => {
    expect(refusal(game(body))).toMatch(new RegExp(`^proto/game.proto:2: .*${advice}`));
  });

  it("need a Packet", () => {
    expect(refusal({ "proto/a.proto": "message A { message Packet {} }" })).toMatch(
      /^proto\/a.proto:1: .*message Packet.*MessageEnum.lua/,
    );
  });

  it("take the package setting to choose between two", () => {
    const files = { ...game("oneof p { A a = 1; }", "one"), ...game("oneof p { A a = 2; }", "two") };
    expect(refusal(files)).toMatch(/^proto\/two.proto:2: Packet is ambiguous.*"one" or "two"/);
    expect(load(files, { package: "one" }).ids[0].id).toBe(1);
    expect(load(files, { package: "two" }).ids[0].id).toBe(2);
  });
});
