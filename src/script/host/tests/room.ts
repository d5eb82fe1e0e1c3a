import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { createGame } from "../../../game/game.js";
import type { Exposed } from "../../../api/host/index.js";
import { Stage } from "../../../tools/testing/stage.js";
import { type Files, toBytes } from "../../../../test/support/games.js";
import { PROTO, recorder } from "../../../../test/support/stage.js";

/** Prints the first line of the error that a function raises. */
export const TRY =
  'local function try(call) local ok, problem = pcall(call) print(ok and "no error" or problem:match("[^\\n]*")) end';

const filesOf = (files: Files) => toBytes({ "proto/game.proto": PROTO, ...files });

/** The room `main`, started with this script and these host objects. */
export function roomOf(expose: Exposed, main: string, others: Files = {}) {
  const output = recorder();
  const stage = new Stage(createGame(filesOf({ "server/main.lua": main, ...others })), {
    output,
    delay: 0.05,
    serverHost: { expose },
  });

  /** Resolves with the reason if the edit is refused. */
  async function reload(edited: string): Promise<string | undefined> {
    const game = createGame(filesOf({ "server/main.lua": edited, ...others }), stage.rooms.game);
    const result = new Promise<string | undefined>((resolve) => stage.rooms.reload(game, resolve));
    await stage.advance(0.2);
    return result;
  }

  async function close(): Promise<void> {
    const closed = new Promise<void>((resolve) => stage.rooms.close("the test is over", resolve));
    // A room gives an `OnStart` that is still waiting 3 s.
    await stage.advance(3.2);
    await closed;
  }

  return { ...output, stage, reload, close };
}

/** A bot that runs this script with these host objects. */
export function botOf(expose: Exposed, main: string) {
  const game = createGame(filesOf({ "server/main.lua": "", "client/main.lua": main }));
  const stage = new Stage(game, { output: recorder(), delay: 0.05, clientHost: { expose } });
  const output = recorder();
  stage.addBot(output);
  return { ...output, stage };
}

setFlagsFromString("--expose-gc");
export const gc = runInNewContext("gc") as () => void;

/** Collects JavaScript's garbage, and lets the finalizers run. */
export async function collect(): Promise<void> {
  for (let round = 0; round < 3; round++) {
    await nextTurn();
    gc();
  }
  await nextTurn();
}
