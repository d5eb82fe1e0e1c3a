import { fetchSchema, type Schema } from "../../../src/client/node.js";
import { Client } from "../../../src/client/typed-client.js";
import {
  CHANGES_ID,
  POSES_ID,
  STEPS_PER_METRE,
  STEPS_PER_TURN,
  TURN,
} from "../../../src/core/replica/format.js";
import type { SeenEntity } from "../../../src/core/replica/seen-entity.js";
import { nodePlatform } from "../../../src/transport/node.js";
import { HOST } from "../../lib/ports.js";
import type { Join, Sighting } from "../system.js";
import { HERO, type Protocol } from "./tidewire-game.js";

/** `connect` would give each client one, and thousands of those fill a core. */
const scheduler = nodePlatform.createScheduler();

let schema: Promise<Schema> | undefined;
let rooms = 0;

function newestOf({ interpolationBuffer }: SeenEntity<Uint8Array>): Sighting {
  const { x, z, heading } = interpolationBuffer.samples.at(-1)!;
  return { x: x / STEPS_PER_METRE, z: z / STEPS_PER_METRE, heading: (heading * TURN) / STEPS_PER_TURN };
}

export const join: Join = async (
  port,
  kind,
  room = `room-${++rooms}`,
  { sample, onUpdate, onMoved, onLost },
) => {
  const address = `ws://${HOST}:${port}`;
  schema ??= fetchSchema(address);
  const client = new Client<Protocol>(await schema, scheduler, nodePlatform.dial(address), {
    room,
    kind,
    onAway: () => onLost("it went away"),
  });
  // A game sees only interpolated poses, and the benchmark needs the moment at which each arrives.
  const manager = client["manager"];
  const push = manager.push.bind(manager);
  manager.push = (id, bytes) => {
    push(id, bytes);
    if (id === POSES_ID || id === CHANGES_ID)
      onUpdate(new DataView(bytes.buffer, bytes.byteOffset).getFloat64(0, true));
  };
  const seen = () => manager.replica?.all() ?? [];
  let lastFound: SeenEntity<Uint8Array> | undefined;

  if (kind === "town") client.predict("hero", { ...HERO, sample });
  client.on("E_MOVED", onMoved);
  void client.closed.then(onLost);
  await client.joined;
  return {
    room,
    id: client.uid,
    act: kind === "town" ? () => client.beginFrame() : () => client.send("E_INPUT", sample()),
    move: (move) => client.send("E_MOVE", move),
    hero(id) {
      if (lastFound?.owner !== id) lastFound = seen().find(({ owner }) => owner === id);
      return lastFound && newestOf(lastFound);
    },
    places: () => seen().map(newestOf),
  };
};
