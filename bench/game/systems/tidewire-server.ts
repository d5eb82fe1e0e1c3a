import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type GameRoom, serve } from "../../../src/server/index.js";
import { Profile } from "../../../src/server/profiler/profile.js";
import type { Observe } from "../../../src/server/room/room.js";
import { serveObserved } from "../../../src/server/serve.js";
import type { RoomEntity } from "../../../src/services/world/typed-entity.js";
import { HOST } from "../../lib/ports.js";
import * as rules from "../rules.js";
import type { Listen } from "../system.js";
import { GAME, HERO, type Protocol } from "./tidewire-game.js";

type Room = GameRoom<Protocol>;

function pointOf({ x, z }: rules.Place) {
  return { x, y: 0, z };
}

function arena(room: Room) {
  const heroes: (rules.Place & { input: rules.Input; entity: RoomEntity })[] = [];
  const heroOf = new Map<number, (typeof heroes)[number]>();
  const chasers = rules.chaserPlaces().map((place) => ({
    place,
    entity: room.world.spawn({ kind: "npc", position: pointOf(place) }),
  }));
  room.handle("E_INPUT", (input, { uid }) => {
    const hero = heroOf.get(uid)!;
    hero.input = input;
    hero.entity.heading = input.aim;
  });
  return {
    onPlayerJoin(owner: number) {
      const hero = { x: 0, z: 0, input: rules.NO_INPUT, entity: room.world.spawn({ kind: "hero", owner }) };
      heroes.push(hero);
      heroOf.set(owner, hero);
    },
    update(seconds: number) {
      for (const hero of heroes) {
        rules.walkInArena(hero, hero.input, seconds);
        hero.entity.position = pointOf(hero);
      }
      for (const { place, entity } of chasers) {
        rules.chase(place, heroes, seconds);
        entity.position = pointOf(place);
      }
    },
  };
}

function town(room: Room) {
  let heroes = 0;
  const walkers = rules.newWalkers().map((walker) => ({
    walker,
    entity: room.world.spawn({ kind: "npc", position: pointOf(walker) }),
  }));
  room.predict("hero", HERO);
  return {
    onPlayerJoin(owner: number) {
      room.world.spawn({ kind: "hero", owner, position: pointOf(rules.heroSpot(heroes++)) });
    },
    update(seconds: number) {
      for (const { walker, entity } of walkers) {
        rules.stroll(walker, seconds);
        entity.position = pointOf(walker);
      }
    },
  };
}

function table(room: Room) {
  const game = new rules.Table<number>();
  room.handle("E_MOVE", (move, { uid }) => {
    if (game.play(uid, move)) room.broadcast("E_MOVED", move);
  });
  return { onPlayerJoin: (uid: number) => void game.seats.push(uid) };
}

const KINDS = { main: table, arena, town, table };

export const listenInTypeScript: Listen = async () => {
  const setUp = (room: Room) => KINDS[room.kind as keyof typeof KINDS](room);
  return (await serve<Protocol>({ game: GAME, host: HOST, port: 0, room: setUp })).port;
};

export const listenInLua: Listen = async () => (await serve({ game: GAME, host: HOST, port: 0 })).port;

export const listenRecorded: Listen = async () => {
  const recordDir = mkdtempSync(join(tmpdir(), "tidewire-recordings-"));
  process.once("exit", () => rmSync(recordDir, { recursive: true }));
  return (await serve({ game: GAME, host: HOST, port: 0, record: ["*"], recordDir })).port;
};

export const listenProfiled: Listen = async () => {
  const profile: Observe = (room) => ({ onRuntime: () => void new Profile().watchRoom(room) });
  return (await serveObserved({ game: GAME, host: HOST, port: 0 }, { observers: [profile] })).port;
};
