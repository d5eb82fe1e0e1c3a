import { Encoder, schema, t } from "@colyseus/schema";
import type { Walker } from "./motion.js";

Encoder.BUFFER_SIZE = 4 * 1024 * 1024;

/** Centimetres and 256ths of a turn, as tidewire has them, in the narrowest fields that hold those. */
const coordinate = () => t.quantized({ min: -327.67, max: 327.67, bits: 16 });

const Character = schema(
  { kind: t.string(), x: coordinate(), y: coordinate(), z: coordinate(), heading: t.angle({ bits: 8 }) },
  "Character",
);
const SharedState = schema({ characters: t.map(Character) }, "SharedState");
const FilteredState = schema({ characters: t.map(Character).view() }, "FilteredState");

/** A Colyseus state that mirrors the walkers. */
export function colyseusState(walkers: Walker[], hasViews: boolean) {
  const state = hasViews ? new FilteredState() : new SharedState();
  const encoder = new Encoder(state);
  const characters = walkers.map((_, index) => {
    const character = new Character({ kind: "npc" });
    state.characters.set(String(index), character);
    return character;
  });

  function assign(): void {
    for (let index = 0; index < walkers.length; index++) {
      const character = characters[index];
      const walker = walkers[index];
      character.x = walker.x;
      character.y = walker.y;
      character.z = walker.z;
      character.heading = walker.heading;
    }
  }

  return { encoder, characters, assign };
}
