// What Lua hands to the page. Lengths are in metres.

import { type FromLua, list } from "tidewire/host";

const BOX = { x: "number", z: "number", width: "number", depth: "number" } as const;
const POSE = { x: "number", z: "number", heading: "number", isAlly: "boolean" } as const;

export const MAP = { width: "number", depth: "number", walls: list(BOX), bushes: list(BOX) } as const;
export const RULES = {
  RADIUS: "number",
  HEALTH: "integer",
  AMMO: "integer",
  ROCKETS: "integer",
  DASH_COOLDOWN: "number",
} as const;
export const THING = { ...POSE, kind: "string" } as const;
export const HERO = {
  ...POSE,
  name: "string",
  hat: "string",
  isOwn: "boolean",
  state: {
    seat: "integer",
    health: "integer",
    hidden: "boolean",
    shielded: "boolean",
    dashing: "boolean",
    ammo: "integer",
    rockets: "integer",
    dash: "number",
  },
} as const;
export const MATCH = {
  ours: "integer",
  theirs: "integer",
  goal: "integer",
  seconds: "integer",
  isOver: "boolean",
  seats: list({
    seat: { name: "string", kills: "integer", deaths: "integer", coins: "integer" },
    isAlly: "boolean",
    isOwn: "boolean",
  }),
} as const;
export const PROFILE = {
  coins: "integer",
  kills: "integer",
  wins: "integer",
  rating: "integer",
  hats: list("string"),
  hat: "string",
} as const;
export const HAT = { name: "string", price: "integer" } as const;

export type Box = FromLua<typeof BOX>;
export type ArenaMap = FromLua<typeof MAP>;
export type Rules = FromLua<typeof RULES>;
export type Thing = FromLua<typeof THING>;
export type Hero = FromLua<typeof HERO>;
export type Match = FromLua<typeof MATCH>;
export type Profile = FromLua<typeof PROFILE>;
export type Hat = FromLua<typeof HAT>;
