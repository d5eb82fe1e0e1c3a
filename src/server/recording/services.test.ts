import { expect, it } from "vitest";
import type { Declaration } from "../../api/declare.js";
import { unwrap } from "../../api/read-declaration.js";
import * as services from "../../services/room.js";
import { outsideCallsOf } from "./services.js";

const declarations = Object.entries(services).map(([name, service]): [string, Declaration] => [
  name,
  service.declaration,
]);

it("records a call unless its declaration says that a replay can make it again", () => {
  const waits = { effect: "waits" } as const;
  const internal = { plain: {}, pure: { isPure: true }, local: { isLocal: true }, waits } as const;
  expect([...outsideCallsOf({ internal }).keys()]).toEqual(["plain", "waits"]);
  expect([...outsideCallsOf({ internal, isLocal: true }).keys()]).toEqual(["waits"]);
});

// A replay does not make these calls, so it would not touch Lua's stack as the room did.
it.each(declarations)("finds only plain data in the calls of %s that leave the room", (_, declaration) => {
  const withMessages = [...outsideCallsOf(declaration)].filter(([, { parameters = [], results = [] }]) =>
    [...parameters, ...results].some(([, type]) => unwrap(type).type === "message"),
  );
  expect(withMessages.map(([key]) => key)).toEqual([]);
  expect(declaration.isLocal === true ? [] : (declaration.handWritten ?? [])).toEqual([]);
});
