import { describe, expect, it } from "vitest";
import { parseSettings } from "./settings.js";

const parse = (text: string) => parseSettings(Buffer.from(text));

describe("tidewire.json", () => {
  it("is optional, and so is each setting", () => {
    expect(parseSettings(undefined)).toEqual(parse("{}"));
    expect(parse('{ "limits": { "depth": 5 } }').limits).toMatchObject({
      depth: 5,
      upBytes: 262_144,
      upNested: 20_000,
      downBytes: 1_048_576,
    });
  });

  it("may have a byte-order mark, CRLF, comments and trailing commas", () => {
    expect(parse('\uFEFF{\r\n  // 每秒\r\n  "tickRate": 5,\r\n}\r\n')).toEqual(parse('{"tickRate":5}'));
  });

  it.each([
    [
      '{\n"tickRate": 5\n"autoJoin": true}',
      'tidewire.json:3: this is not JSON: a comma is missing before "autoJoin"',
    ],
    ['{ "tickRate"：5 }', 'tidewire.json:1: this is not JSON: there is a mistake at "：5"'],
    ["{\0}\0", "this is not JSON in UTF-8"],
    ['{ "limits": { "depth": 5 },\n"limits": {} }', 'tidewire.json:2: "limits" is set twice'],
    ['{ "limits": { "depth": 5, "depth": 6 } }', '"limits.depth" is set twice'],
    ['{ "tickrate": 5 }', 'there is no setting "tickrate"; did you mean "tickRate"?'],
    ['{ "limits": { "upByte": 5 } }', 'there is no setting "limits.upByte"; did you mean "upBytes"?'],
    ['{ "requestTimeout": "10" }', '"requestTimeout": Invalid input: expected number'],
    ['{ "maxInFlight": -1 }', '"maxInFlight": Too small'],
    ["[]", "expected object"],
  ])("says what is wrong with %s", (text, error) => {
    expect(() => parse(text)).toThrow(error);
  });
});
