import type { Load } from "./calls.js";

/** Smaller differences in CPU are noise, so among such workers the number of rooms decides. */
const CPU_STEP = 0.1;
const LEAST_COST_OF_A_ROOM = 0.000_01;

/** Chooses the least busy worker for each new room. */
export class Placement {
  private loads = new Map<string, Load>();
  /** The rooms that have gone to each worker since the loads were measured. Without them a burst would all go to one. */
  private readonly placed = new Map<string, number>();
  private costOfRoom = LEAST_COST_OF_A_ROOM;

  update(loads: Map<string, Load>): void {
    let [cpu, rooms] = [0, 0];
    for (const load of loads.values()) [cpu, rooms] = [cpu + stepOf(load), rooms + load.rooms];
    this.loads = loads;
    this.costOfRoom = Math.max(cpu / Math.max(rooms, 1), LEAST_COST_OF_A_ROOM);
    this.placed.clear();
  }

  has(id: string): boolean {
    return this.loads.has(id);
  }

  /** Undefined if no worker takes rooms. */
  choose(except?: string): string | undefined {
    let best: { id: string; score: number } | undefined;
    for (const [id, load] of this.loads) {
      const placed = this.placed.get(id) ?? 0;
      const score = stepOf(load) + load.rooms * LEAST_COST_OF_A_ROOM + placed * this.costOfRoom;
      if (load.takesRooms && id !== except && score < (best?.score ?? Infinity)) best = { id, score };
    }
    if (best !== undefined) this.placed.set(best.id, (this.placed.get(best.id) ?? 0) + 1);
    return best?.id;
  }

  /** No room has gone to the chosen worker after all. */
  takeBack(id: string): void {
    this.placed.set(id, Math.max((this.placed.get(id) ?? 0) - 1, 0));
  }
}

function stepOf({ cpu }: Load): number {
  return Math.floor(cpu / CPU_STEP) * CPU_STEP;
}
