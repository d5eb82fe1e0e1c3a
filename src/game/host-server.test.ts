import { expect, it } from "vitest";
import { ROOT, start, tempFolder } from "../../test/support/games.js";

/** Loads a game's host, and then leaves the promise that `expression` gives unhandled. */
async function leaveUnhandled(expression: string) {
  const game = tempFolder({ "server/host.ts": "export default {};" });
  const script = `import { compileServerHost, loadServerHost } from "./dist/game/host-server.js";
    await loadServerHost(process.argv[1], (_, text) => console.log(text));
    setTimeout(${expression});`;
  const program = start(process.execPath, ["--input-type=module", "-e", script, game], ROOT);
  return [await program.exited, program.stdout];
}

it("logs a rejection of the game's that nobody awaits, and goes on", async () => {
  expect(await leaveUnhandled('async () => { throw new Error("forgotten"); }')).toEqual([
    0,
    expect.stringContaining("nothing awaited it: Error: forgotten"),
  ]);
});

it("ends the process for a rejection of tidewire's own", async () => {
  expect(await leaveUnhandled("compileServerHost")).toEqual([1, ""]);
});
