import { schema, type SchemaType, t } from "@colyseus/schema";

export const HeroInput = schema({ x: t.int8(), z: t.int8(), aim: t.float32() }, "HeroInput");
export const Hero = schema({ x: t.float32(), z: t.float32(), heading: t.float32() }, "Hero");
export const Npc = schema({ x: t.float32(), z: t.float32() }, "Npc");
export const ArenaState = schema({ heroes: t.map(Hero), npcs: t.map(Npc) }, "ArenaState");
export const TownState = schema({ heroes: t.map(Hero).view(), npcs: t.map(Npc).view() }, "TownState");

export type HeroInput = SchemaType<typeof HeroInput>;
export type Hero = SchemaType<typeof Hero>;
export type Npc = SchemaType<typeof Npc>;
export type ArenaState = SchemaType<typeof ArenaState>;
export type TownState = SchemaType<typeof TownState>;
