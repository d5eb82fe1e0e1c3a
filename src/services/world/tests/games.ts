import { createGame, type Game } from "../../../game/game.js";
import { withLevels } from "../game-levels.js";
import { Stage, type StageOptions } from "../../../tools/testing/stage.js";
import { type Files, toBytes } from "../../../../test/support/games.js";
import { recorder } from "../../../../test/support/stage.js";

export const PROTO = `syntax = "proto3";
  package game;
  message Item { string name = 1; int32 count = 2; repeated string tags = 3; }
  message Hero {
    int32 health = 1;
    Item weapon = 2;
    repeated Item items = 3;
    map<string, Item> slots = 4;
    int32 friend = 5;
    oneof mood { string song = 6; int32 rage = 7; }
    repeated float weights = 8;
  }
  message Packet { oneof payload { Hero news = 1; } }`;

/** A flat square, 40 m across, around the origin. */
export const FLOOR = {
  "tidewire.json": '{ "world": { "level": "assets/floor.obj" } }',
  "assets/floor.obj": "v -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\n",
};

export function gameOf(files: Files) {
  return createGame(toBytes({ "proto/game.proto": PROTO, ...files }));
}

/** A game with `PROTO` and its level, served in virtual time over a link of 0.02 s each way. */
export async function worldStage(files: Files, options: Partial<StageOptions> = {}, baked?: Game) {
  const server = recorder();
  const game = await withLevels(gameOf(files), undefined, () => undefined, baked);
  const stage = new Stage(game, { output: server, delay: 0.02, ...options });
  function addBot() {
    const output = recorder();
    return Object.assign(output, { bots: stage.addBot(output) });
  }
  return { stage, server, addBot };
}

/** Collects all that reaches the sockets of the clients that are added from now on. */
export function tapSockets(stage: Stage): Uint8Array[] {
  const received: Uint8Array[] = [];
  const { dial } = stage;
  stage.dial = (listener) =>
    dial({
      opened: () => listener.opened(),
      closed: (reason) => listener.closed(reason),
      receive(bytes) {
        received.push(bytes.slice());
        listener.receive(bytes);
      },
    });
  return received;
}
