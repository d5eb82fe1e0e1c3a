import { createGame } from "../../src/game/game.js";
import { standardOutput } from "../../src/script/node-output.js";
import type { RoomEntity } from "../../src/server/index.js";
import { Stage } from "../../src/tools/testing/stage.js";
import type { Row } from "../lib/suite.js";
import { colyseusState } from "./colyseus.js";
import { ERRATIC, type Gait, JOSTLED, STRAIGHT, TICK_SECONDS, wander } from "./motion.js";

const ENTITIES = 200;
const SIDE = 100;
const WARM_UP_TICKS = 60;
const TICKS = 400;
const ONE_WAY_SECONDS = 0.05;
const PROTO = 'syntax = "proto3"; message Note {} message Packet { oneof payload { Note note = 1; } }';

/** Every byte on a real session's socket, both ways: frames, keyframes, both kinds of acknowledgement, and the clock. */
async function ours(gait: Gait): Promise<number> {
  const { walkers, step } = wander(ENTITIES, SIDE, gait);
  let entities: RoomEntity[] = [];
  const stage = new Stage(createGame(new Map([["proto/game.proto", Buffer.from(PROTO)]])), {
    output: standardOutput,
    delay: ONE_WAY_SECONDS,
    room({ world }) {
      entities = walkers.map(() => world.spawn({ kind: "npc" }));
      return {
        update() {
          step();
          entities.forEach((entity, index) => {
            entity.position = walkers[index];
            entity.heading = walkers[index].heading;
          });
        },
      };
    },
  });
  let bytes = 0;
  const dial = stage.dial;
  stage.dial = (listener) => {
    const socket = dial({ ...listener, receive: (data) => ((bytes += data.length), listener.receive(data)) });
    return { ...socket, send: (data) => ((bytes += data.length), socket.send(data)) };
  };
  const client = stage.addClient();
  await stage.advance(WARM_UP_TICKS * TICK_SECONDS);
  bytes = 0;
  await stage.advance(TICKS * TICK_SECONDS);
  for (const { id, position } of entities) {
    const shown = client.world.find(id)!.position;
    if (Math.hypot(shown.x - position.x, shown.z - position.z) > 1.5)
      throw new Error("The client fell behind");
  }
  return bytes / TICKS;
}

/** The patches alone, without framing. */
function colyseus(gait: Gait): number {
  const { walkers, step } = wander(ENTITIES, SIDE, gait);
  const { encoder, assign } = colyseusState(walkers, false);
  let bytes = 0;
  for (let tick = -WARM_UP_TICKS; tick < TICKS; tick++) {
    step();
    assign();
    const patch = encoder.encode();
    encoder.discardChanges();
    if (tick >= 0) bytes += patch.length;
  }
  return bytes / TICKS;
}

export async function stateBytesRows(): Promise<Row[]> {
  const gaits = { "state-bytes": JOSTLED, "state-bytes-straight": STRAIGHT, "state-bytes-erratic": ERRATIC };
  const rows: Row[] = [];
  for (const [name, gait] of Object.entries(gaits)) {
    const peers = { "@colyseus/schema": colyseus(gait) };
    rows.push({ name, unit: "bytes/tick", better: "lower", ours: await ours(gait), peers });
  }
  return rows;
}
