// The three games, as every server in JavaScript runs them. game/server has the same rules in Lua.

export const CAPACITY = { arena: 8, town: 100, table: 4 };

export type Kind = keyof typeof CAPACITY;

export const TICK_RATE = 20;
export const HERO_SPEED = 6;

export interface Place {
  x: number;
  z: number;
}

/** `x` and `z` are keys: -1, 0 or 1. The hero faces its `aim`. */
export interface Input extends Place {
  aim: number;
}

export const NO_INPUT: Input = { x: 0, z: 0, aim: 0 };

/** What to multiply an input's keys by, for the way that its hero walks in this time. */
export function stride({ x, z }: Place, seconds: number): number {
  return (HERO_SPEED * seconds) / Math.max(Math.sqrt(x * x + z * z), 1);
}

// In the arena, each player sends 20 inputs a second, and 24 characters chase the nearest hero. Everyone sees everything.

export const ARENA_HALF_SIDE = 15;
export const CHASERS = 24;
const CHASER_SPEED = 3;

export function chaserPlaces(): Place[] {
  return Array.from({ length: CHASERS }, (_, index) => ({
    x: ARENA_HALF_SIDE * Math.sin(index + 1),
    z: ARENA_HALF_SIDE * Math.cos(index + 1),
  }));
}

function clamp(value: number): number {
  return Math.max(-ARENA_HALF_SIDE, Math.min(value, ARENA_HALF_SIDE));
}

export function walkInArena(hero: Place, input: Input, seconds: number): void {
  const scale = stride(input, seconds);
  hero.x = clamp(hero.x + input.x * scale);
  hero.z = clamp(hero.z + input.z * scale);
}

export function chase(chaser: Place, heroes: readonly Place[], seconds: number): void {
  let least = Infinity;
  let towardsX = 0;
  let towardsZ = 0;
  for (const hero of heroes) {
    const x = hero.x - chaser.x;
    const z = hero.z - chaser.z;
    if (x * x + z * z >= least) continue;
    least = x * x + z * z;
    towardsX = x;
    towardsZ = z;
  }
  const scale = (CHASER_SPEED * seconds) / Math.max(Math.sqrt(least), 1);
  chaser.x += towardsX * scale;
  chaser.z += towardsZ * scale;
}

// In the town, each player has 60 inputs a second and predicts its hero, 200 characters walk, and a player sees what is near.

export const INPUT_RATE = 60;
export const TOWN_HALF_SIDE = 98;
const WALKERS = 200;
const WALKER_SPEED = 2;
const VIEW_RANGE = 50;

/** The servers that have no views of their own bring them up to date as often as tidewire does. */
export const VIEW_SECONDS = 0.2;

export interface Walker extends Place {
  speedX: number;
  speedZ: number;
}

/** Consecutive spots cover the town evenly. */
function spot(index: number): Place {
  const along = (step: number): number => (((index * step) % 1) * 2 - 1) * TOWN_HALF_SIDE;
  return { x: along(0.7548777), z: along(0.5698403) };
}

/** Heroes start in pairs, so that each has a rival in view. */
export function heroSpot(seat: number): Place {
  return spot(Math.floor(seat / 2));
}

export function newWalkers(): Walker[] {
  return Array.from({ length: WALKERS }, (_, index) => {
    const { x, z } = spot(1001 + index);
    return { x, z, speedX: WALKER_SPEED * Math.sin(index + 1), speedZ: WALKER_SPEED * Math.cos(index + 1) };
  });
}

export function stroll(walker: Walker, seconds: number): void {
  const x = walker.x + walker.speedX * seconds;
  const z = walker.z + walker.speedZ * seconds;
  if (Math.abs(x) > TOWN_HALF_SIDE || Math.abs(z) > TOWN_HALF_SIDE) {
    walker.speedX = -walker.speedX;
    walker.speedZ = -walker.speedZ;
  } else {
    walker.x = x;
    walker.z = z;
  }
}

export function walkInTown(hero: Place, input: Input, seconds: number): void {
  const scale = stride(input, seconds);
  hero.x += input.x * scale;
  hero.z += input.z * scale;
}

/** What is in view stays there until it is a tenth further away. */
export function isInView(viewer: Place, other: Place, wasInView: boolean): boolean {
  const range = wasInView ? VIEW_RANGE * 1.1 : VIEW_RANGE;
  return (other.x - viewer.x) ** 2 + (other.z - viewer.z) ** 2 <= range * range;
}

// At a table, the players take turns to lay a card, and all four are told of each move.

export const MOVE_SECONDS = 3;

export interface Move {
  turn: number;
  card: number;
}

export class Table<Player> {
  readonly seats: Player[] = [];
  private readonly pile: number[] = [];

  /** Returns whether the move is allowed. */
  play(player: Player, { turn, card }: Move): boolean {
    if (turn !== this.pile.length || this.seats[turn % this.seats.length] !== player) return false;
    this.pile.push(card);
    return true;
  }
}
