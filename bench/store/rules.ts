export const PRICE = 5;
export const FIRST_GOLD = 2_000_000_000;
export const ITEMS = 20;

export interface Profile {
  gold: number;
  items: { id: number; count: number }[];
}

export interface Buy {
  key: string;
  slot: number;
}

export function newProfile(): Profile {
  const items = Array.from({ length: ITEMS }, (_, slot) => ({ id: 1001 + slot, count: 1 }));
  return { gold: FIRST_GOLD, items };
}

export function applyPurchase(profile: Profile, slot: number): void {
  if (profile.gold < PRICE) throw new Error("The player has too little gold");
  profile.gold -= PRICE;
  profile.items[slot].count++;
}

/** The keys are from 0 to `count - 1`. The factor shares no divisor with a power of ten, so each has another rank. */
export function rankOf(key: number, count: number): number {
  return ((key * 7919) % count) + 1;
}
