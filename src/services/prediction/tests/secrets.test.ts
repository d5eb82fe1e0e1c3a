import { expect, it } from "vitest";
import { tapSockets } from "../../world/tests/games.js";
import { play, steering, walk } from "./rig.js";

const at = (x: number, z = 0) => ({ x, y: 0, z });

/** Both players steer and fire. Only `secret` differs between two runs: it is the seed of all that the spy may not see. */
async function duel(secret: number) {
  const game = await play({
    network: "120ms",
    step(hero, input, seconds) {
      walk(hero, input, seconds);
      hero.state.ammo += hero.owner === spy.client.uid ? 1 : secret;
      if (!input.fire) return;
      game.room.world.trace(hero.position, at(1), 30, { asSeenBy: hero.owner, ignore: hero });
      hero
        .launch({ kind: `mine${secret}`, velocity: at(secret), radius: 1 })
        .setVisibleTo([rival.client.uid]);
    },
  });
  function addPlayer(seed: number) {
    const { dial } = game.stage;
    const received = tapSockets(game.stage);
    const steer = steering(seed);
    let inputs = 0;
    const sample = () => (isPlaying ? { ...steer(), fire: ++inputs % 30 === 0 } : {});
    const player = game.addPlayer(sample, { ownStep: walk, log() {} });
    game.stage.dial = dial;
    return { client: player.client, truth: player.truth, received };
  }
  let isPlaying = false;
  const [spy, rival] = [addPlayer(1), addPlayer(secret)];
  game.time.advance(1);
  rival.truth().setVisibleTo([]);
  game.time.advance(1);
  // A Welcome has a random key.
  spy.received.length = rival.received.length = 0;
  isPlaying = true;
  game.time.advance(3);
  expect(spy.client.world.entities().map(({ kind }) => kind)).toEqual(["hero"]);
  expect(rival.client.world.entities(`mine${secret}`).length).toBeGreaterThan(8);
  return [spy, rival].map(({ received }) => received.map((bytes) => Buffer.from(bytes).toString("hex")));
}

it("sends a predicting player the same bytes whatever a hidden rival and hidden projectiles do", async () => {
  const [[spy, rival], [spyAgain, rivalAgain]] = [await duel(2), await duel(3)];
  expect(spy.length).toBeGreaterThan(50);
  expect(spyAgain).toEqual(spy);
  expect(rivalAgain).not.toEqual(rival);
});

it("hits an entity that has just come into view where the screen shows it", async () => {
  const hits: boolean[] = [];
  const { time, room, addPlayer } = await play({
    network: "120ms",
    step(hero, { fire, x }) {
      if (fire)
        hits.push(
          room.world.trace(at(x), at(0, 1), 30, { asSeenBy: hero.owner, ignore: hero }) !== undefined,
        );
    },
  });
  const target = room.world.spawn({ kind: "target", position: at(5, 10), velocity: at(8), radius: 0.1 });
  target.setVisibleTo([]);
  const player = addPlayer(
    () => {
      const [seen] = player.client.world.entities("target");
      return seen && { fire: true, x: seen.position.x };
    },
    { ownStep() {} },
  );
  time.advance(3);
  target.setVisibleTo(undefined);
  time.advance(0.6);
  expect(hits.length).toBeGreaterThan(15);
  expect(hits).not.toContain(false);
});
