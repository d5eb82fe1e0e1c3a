import { toBytes, type Files } from "../../../../test/support/games.js";
import { recorder } from "../../../../test/support/stage.js";
import { Random } from "../../../core/sim/random.js";
import { createGame } from "../../../game/game.js";
import { Stage, type StageOptions } from "../../../tools/testing/stage.js";
import { withLevels } from "../../world/game-levels.js";

export const PROTO = `syntax = "proto3";
  message HeroInput { float x = 1; float z = 2; float aim = 3; bool fire = 4; }
  message Hero { int32 ammo = 1; float fall = 2; map<string, int32> bag = 3; string story = 4; }
  message Packet { oneof payload { Hero news = 1; } }`;

export const FRAME = 1 / 60;

export async function gameOf(files: Files) {
  return withLevels(createGame(toBytes({ "proto/game.proto": PROTO, ...files })), undefined, () => undefined);
}

/** Walks at 6 m/s. */
export function walk(hero, input, seconds: number): void {
  const size = Math.hypot(input.x, input.z) || 1;
  hero.heading = input.aim;
  hero.slide({ x: (input.x / size) * 6 * seconds, y: 0, z: (input.z / size) * 6 * seconds });
}

/** Inputs as a person gives them: keys that are held for a while, and a mouse that moves in strokes. */
export function steering(seed: number, hasMouse = true) {
  const random = new Random(seed);
  const input = { x: 0, z: 0, aim: 1, fire: false };
  let [keysLeft, strokeLeft, turn] = [0, 0, 0];
  const key = () => Math.floor(random.uniform(-1, 2));
  return () => {
    if (--keysLeft <= 0) {
      input[random.chance(0.5) ? "x" : "z"] = key();
      keysLeft = random.uniform(6, 30);
    }
    if (hasMouse && --strokeLeft <= 0)
      [strokeLeft, turn] = [random.uniform(8, 30), random.chance(0.5) ? random.uniform(-0.06, 0.06) : 0];
    input.aim = (input.aim + turn * random.fraction() + 2 * Math.PI) % (2 * Math.PI);
    return { ...input };
  };
}

interface PlayOptions extends Partial<StageOptions> {
  files?: Files;
  /** The room's step, and by default the clients' too. */
  step?: typeof walk;
  update?: (seconds: number) => void;
}

/** A TypeScript room that predicts the kind `hero`, and gives each player one. */
export async function play({ files = {}, step = walk, update, ...options }: PlayOptions = {}) {
  const server = recorder();
  const heroes = new Map();
  let room;
  const stage = new Stage(await gameOf(files), {
    output: server,
    room(own) {
      room = own;
      own.predict("hero", { input: "HeroInput", step });
      return {
        onPlayerJoin(uid) {
          const position = { x: heroes.size * 10, y: 0, z: 0 };
          heroes.set(
            uid,
            own.world.spawn({ kind: "hero", owner: uid, position, radius: 0.4, stateType: "Hero" }),
          );
        },
        ...(update && { update }),
      };
    },
    ...options,
  });
  const { time } = stage;

  /** A client that draws 60 frames a second, at a moment of its own that varies by a millisecond. */
  function addPlayer(
    sample,
    {
      ownStep = step,
      hasFrames = true,
      ...callbacks
    }: Record<string, unknown> & { ownStep?: typeof walk } = {},
  ) {
    const random = new Random(stage.random());
    const client = stage.addClient({ log: server.log, ...callbacks });
    const player = {
      client,
      isHidden: false,
      steps: 0,
      resimulated: 0,
      onFrame: (): void => undefined,
      hero: () => client.world.entities("hero").find(({ owner }) => owner === client.uid),
      truth: () => heroes.get(client.uid),
    };
    client.predict("hero", {
      input: "HeroInput",
      sample,
      step(hero, input, seconds, isResimulating) {
        player[isResimulating ? "resimulated" : "steps"]++;
        ownStep(hero, input, seconds);
      },
    });
    let due = time.now + random.uniform(0, 16);
    function frame(): void {
      due += FRAME * 1000;
      time.scheduler.at(due + random.fraction(), frame);
      if (player.isHidden) return;
      client.beginFrame();
      player.onFrame();
    }
    if (hasFrames === true) frame();
    return player;
  }

  return { stage, time, server, room, heroes, addPlayer };
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
}
