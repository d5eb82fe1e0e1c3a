// The floor: the rules, one read for each packet and one write for each player and tick, with no sessions, checks or limits.

import { createServer, type Socket } from "node:net";
import { HOST, portOf } from "../../lib/ports.js";
import { repeat } from "../repeat.js";
import * as rules from "../rules.js";
import type { Listen } from "../system.js";
import { Frame, frameOf, KINDS, readFrames, STEPS_PER_METRE, STEPS_PER_RADIAN } from "./node-frames.js";

const TICK_SECONDS = 1 / rules.TICK_RATE;

/** Seats a player, and returns what takes that player's frames. */
type Room = (socket: Socket, seat: number) => (values: number[]) => void;

interface Hero extends rules.Place {
  socket: Socket;
  input: rules.Input;
}

function inputAt(values: number[], at: number): rules.Input {
  return { x: values[at], z: values[at + 1], aim: values[at + 2] / STEPS_PER_RADIAN };
}

/** Four numbers for each entity. */
function posesOf(heroes: Hero[], npcs: rules.Place[]): number[] {
  const values: number[] = [];
  const add = ({ x, z }: rules.Place, heading: number): number =>
    values.push(values.length / 4, x * STEPS_PER_METRE, z * STEPS_PER_METRE, heading * STEPS_PER_RADIAN);
  for (const hero of heroes) add(hero, hero.input.aim);
  for (const npc of npcs) add(npc, 0);
  return values;
}

function arena(): Room {
  const heroes: Hero[] = [];
  const chasers = rules.chaserPlaces();
  repeat(TICK_SECONDS, () => {
    for (const hero of heroes) rules.walkInArena(hero, hero.input, TICK_SECONDS);
    for (const chaser of chasers) rules.chase(chaser, heroes, TICK_SECONDS);
    const frame = frameOf([Frame.Poses, ...posesOf(heroes, chasers)]);
    for (const { socket } of heroes) socket.write(frame);
  });
  return (socket) => {
    const hero = { x: 0, z: 0, socket, input: rules.NO_INPUT };
    heroes.push(hero);
    return (values) => (hero.input = inputAt(values, 1));
  };
}

function town(): Room {
  const heroes: (Hero & { view: number[] })[] = [];
  const walkers = rules.newWalkers();
  let ticks = 0;

  function updateViews(): void {
    const all = [...heroes, ...walkers].map(({ x, z }) => ({ x, z }));
    for (const hero of heroes) {
      const before = new Set(hero.view);
      hero.view = [];
      for (let id = 0; id < all.length; id++)
        if (rules.isInView(hero, all[id], true) && rules.isInView(hero, all[id], before.has(id)))
          hero.view.push(id);
    }
  }

  repeat(TICK_SECONDS, () => {
    for (const walker of walkers) rules.stroll(walker, TICK_SECONDS);
    if (ticks++ % (rules.TICK_RATE * rules.VIEW_SECONDS) === 0) updateViews();
    const poses = posesOf(heroes, walkers);
    for (const { socket, view } of heroes) {
      const values = [Frame.Poses];
      for (const id of view) values.push(id, poses[4 * id + 1], poses[4 * id + 2], poses[4 * id + 3]);
      socket.write(frameOf(values));
    }
  });
  return (socket, seat) => {
    const { x, z } = rules.heroSpot(seat);
    const hero = { x, z, socket, input: rules.NO_INPUT, view: [] };
    heroes.push(hero);
    return (values) => {
      for (let at = 1; at < values.length; at += 3)
        rules.walkInTown(hero, (hero.input = inputAt(values, at)), 1 / rules.INPUT_RATE);
    };
  };
}

function table(): Room {
  const game = new rules.Table<Socket>();
  return (socket) => {
    game.seats.push(socket);
    return (values) => {
      if (!game.play(socket, { turn: values[1], card: values[2] })) return;
      const frame = frameOf(values);
      for (const seat of game.seats) seat.write(frame);
    };
  };
}

export const listen: Listen = () => {
  const rooms: { seat: Room; players: number }[] = [];
  const server = createServer((socket) => {
    let onFrame = ([, kind, number]: number[]): void => {
      const room = (rooms[number] ??= { seat: { arena, town, table }[KINDS[kind]](), players: 0 });
      socket.write(frameOf([Frame.Join, room.players]));
      onFrame = room.seat(socket, room.players++);
    };
    readFrames(socket, (values) => onFrame(values));
    socket.on("error", () => socket.destroy());
  });
  return portOf(server.listen(0, HOST));
};
