import { Client, Predict, type Room } from "@colyseus/sdk";
import { HOST } from "../../lib/ports.js";
import { walkInTown } from "../rules.js";
import type { Join, SeatEvents } from "../system.js";
import { HeroInput, type TownState } from "./colyseus-state.js";

/** Returns the client's frame. */
function startPredicting(room: Room<unknown, TownState>, sample: SeatEvents["sample"]): () => void {
  const predict = Predict.get(room, { mode: "lerp", delay: 100 });
  const input = room.input<HeroInput>({ type: HeroInput });
  predict.reconciler(room.state.heroes.get(room.sessionId)!, {
    input,
    step: ({ dt }, hero, keys) => walkInTown(hero, keys, dt),
  });
  return () => {
    for (let due = predict.tick(performance.now()); due > 0; due--) {
      Object.assign(input.data, sample());
      input.send();
    }
  };
}

export const join: Join = async (port, kind, name, { sample, onUpdate, onMoved, onLost }) => {
  const client = new Client(`ws://${HOST}:${port}`);
  const room = await (name === undefined ? client.create<TownState>(kind) : client.joinById<TownState>(name));
  let patches = 0;
  let frame: (() => void) | undefined;
  room.reconnection.enabled = false;
  room.onStateChange(() => {
    if (kind === "town" && room.state.heroes?.has(room.sessionId)) frame ??= startPredicting(room, sample);
    onUpdate(++patches);
  });
  room.onMessage("moved", onMoved);
  room.onLeave((code: number) => onLost(`close code ${code}`));
  return {
    room: room.roomId,
    id: room.sessionId,
    act: kind === "town" ? () => frame?.() : () => room.send("input", sample()),
    move: (move) => room.send("move", move),
    hero: (id) => room.state.heroes?.get(id as string),
    places: () => [...room.state.heroes.values(), ...room.state.npcs.values()].map(({ x, z }) => ({ x, z })),
  };
};
