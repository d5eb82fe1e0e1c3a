import { readFileSync } from "node:fs";
import { createGame } from "../../src/game/game.js";
import type { RoomEntity } from "../../src/services/world/typed-entity.js";
import { Stage } from "../../src/tools/testing/stage.js";
import { benchPath } from "../lib/paths.js";
import type { Match, Player, Scenario, System } from "./match.js";
import { type Input, type Place, RADIUS, separated, walked } from "./rules.js";

/** The rest of that folder is the Lua game that `resimulation.ts` plays. */
const PROTO = "proto/game.proto";
const GAME = createGame(new Map([[PROTO, readFileSync(benchPath(`netcode/game/${PROTO}`))]]));

const RANGE = 100;

function moveTo(hero: Pick<RoomEntity, "position">, { x, z }: Place): void {
  hero.position = { x, y: 0, z };
}

function startStage(scenario: Scenario, time: Stage["time"], heroes: RoomEntity[]): Stage {
  const ignore = (): void => undefined;
  return new Stage(GAME, {
    time,
    output: {
      print: ignore,
      printError: console.error,
      log: (level, text) => void (level === "error" && console.error(text)),
    },
    network: scenario.link,
    datagrams: scenario.hasDatagrams,
    seed: scenario.seed,
    room(room) {
      room.predict<Input>("hero", {
        input: "HeroInput",
        step(hero, input, seconds) {
          if (input.fire) {
            const aim = { x: Math.sin(input.aim), y: 0, z: Math.cos(input.aim) };
            const hit = room.world.trace(hero.position, aim, RANGE, { asSeenBy: hero.owner, ignore: hero });
            scenario.onShot?.(hit !== undefined);
          }
          moveTo(hero, walked(hero.position, input, seconds));
          for (const other of scenario.hasPushes === true ? heroes : [])
            separated(hero.position, other.position)?.forEach((to, index) =>
              moveTo([hero, other][index], to),
            );
          scenario.onStep?.(heroes.indexOf(hero), input, hero.position);
        },
      });
      return {
        onPlayerJoin(owner) {
          const position = { ...scenario.players[heroes.length].start, y: 0 };
          heroes.push(room.world.spawn({ kind: "hero", owner, position, radius: RADIUS }));
        },
        update: () => scenario.onBroadcast?.(),
      };
    },
  });
}

function countSentBytes(stage: Stage, onSent: (bytes: number) => void): void {
  const { dial, openChannel } = stage;
  stage.dial = (listener) => {
    const socket = dial(listener);
    return { ...socket, send: (bytes) => (onSent(bytes.length), socket.send(bytes)) };
  };
  stage.openChannel &&= (listener) => {
    const channel = openChannel!(listener);
    return { ...channel, send: (bytes) => (onSent(bytes.length), channel.send(bytes)) };
  };
}

/** Returns the client's frame. An input answers the frame before its own, which is the one that the player has seen. */
async function join(stage: Stage, player: Player, heroes: RoomEntity[]): Promise<() => void> {
  const client = stage.addClient();
  let drawn: (Place | undefined)[] = [];
  client.predict<Input>("hero", {
    input: "HeroInput",
    sample: (hero) => player.sample(hero.position, (seat) => drawn[seat]),
    step: (hero, input, seconds) => moveTo(hero, walked(hero.position, input, seconds)),
  });
  await stage.settle(client.joined);
  return () => {
    client.beginFrame();
    drawn = heroes.map(({ id }) => client.world.find(id)?.position);
    player.onFrame?.((seat) => drawn[seat]);
  };
}

export const tidewire: System = {
  name: "tidewire",
  async start(scenario, time): Promise<Match> {
    const heroes: RoomEntity[] = [];
    const stage = startStage(scenario, time, heroes);
    countSentBytes(stage, (bytes) => scenario.onSent?.(bytes));
    const frames = [];
    for (const player of scenario.players) frames.push(await join(stage, player, heroes));
    return { frames, close: () => stage.close() };
  },
};
