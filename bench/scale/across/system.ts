import type { Step } from "../system.js";

/** One process of a system. Its one room is called `host` or `caller`. */
export interface Member {
  /** Opens rooms that each hear every value. The last of them tells the caller when it has heard a burst. */
  openListeners(count: number): Promise<void>;
  /** Keeps so many requests to the host under way for this long, and gives how many were answered. */
  ask(inFlight: number, seconds: number): Promise<number>;
  /** Publishes one burst after another for this long, and gives the number of values. */
  publish(burst: number, seconds: number): Promise<number>;
}

export type Role = "host" | "caller";

export type Start = (redis: string, role: Role) => Promise<Member>;

export interface News {
  sequence: number;
  text: string;
  endsBurst: boolean;
}

// What follows is the game's logic for every system that runs JavaScript. game/server has the same in Lua.

export async function keepAsking(
  request: (step: Step) => Promise<Step>,
  inFlight: number,
  seconds: number,
): Promise<number> {
  const endsAt = performance.now() + seconds * 1000;
  let sent = 0;
  async function askInTurn(): Promise<void> {
    while (performance.now() < endsAt) {
      const sequence = ++sent;
      const step = await request({ sequence, x: 1.5, z: 2.5 });
      if (step.sequence !== sequence) throw new Error("A reply was not its request's");
    }
  }
  await Promise.all(Array.from({ length: inFlight }, askInTurn));
  return sent;
}

export class Publisher {
  onBurstHeard = (): void => undefined;
  private published = 0;

  constructor(private readonly publish: (news: News) => unknown) {}

  async run(burst: number, seconds: number): Promise<number> {
    const [endsAt, before] = [performance.now() + seconds * 1000, this.published];
    while (performance.now() < endsAt) {
      for (let index = 1; index <= burst; index++)
        this.publish({ sequence: ++this.published, text: "a line of chat", endsBurst: index === burst });
      await new Promise<void>((resolve) => (this.onBurstHeard = resolve));
    }
    return this.published - before;
  }
}

export function newListener(isLast: boolean, onBurstHeard: () => unknown): (news: News) => void {
  let heard = 0;
  return ({ sequence, endsBurst }) => {
    if (sequence !== ++heard) throw new Error("A listener has missed a value");
    if (endsBurst && isLast) onBurstHeard();
  };
}
