export const TICK_SECONDS = 0.05;

/** How characters move. None of these knows how either system encodes. */
export interface Gait {
  /** The most radians by which a character is pushed off its course in one tick. */
  jostle: number;
  /** Metres. On flat ground, Y never changes. */
  hills: number;
}

/** As in a crowd on rough ground: all four numbers change at nearly every tick. */
export const JOSTLED: Gait = { jostle: 0.15, hills: 2 };
export const STRAIGHT: Gait = { jostle: 0, hills: 0 };
/** A new direction at every tick, which nothing can predict. */
export const ERRATIC: Gait = { jostle: Math.PI, hills: 2 };

const TURN_RATE = 6;

export interface Walker {
  x: number;
  y: number;
  z: number;
  heading: number;
}

/** Characters that walk at 2 to 6 m/s from one random spot to the next, in a square. Each run is the same. */
export function wander(count: number, side: number, { jostle, hills }: Gait) {
  let seed = 1;
  const between = (least: number, most: number) =>
    least + ((most - least) * (seed = (seed * 48_271) % 2_147_483_647)) / 2_147_483_647;
  const near = (centre: number) => between(Math.max(centre - 20, -side / 2), Math.min(centre + 20, side / 2));
  const walkers = Array.from({ length: count }, () => {
    const [x, z] = [between(-side / 2, side / 2), between(-side / 2, side / 2)];
    return { x, y: 0, z, heading: 0, speed: between(2, 6), goalX: near(x), goalZ: near(z) };
  });

  function step(): void {
    for (const walker of walkers) {
      const [toX, toZ] = [walker.goalX - walker.x, walker.goalZ - walker.z];
      if (Math.hypot(toX, toZ) < 2) [walker.goalX, walker.goalZ] = [near(walker.x), near(walker.z)];
      const offCourse = Math.atan2(toX, toZ) - walker.heading;
      const turn = Math.atan2(Math.sin(offCourse), Math.cos(offCourse));
      const most = TURN_RATE * TICK_SECONDS;
      walker.heading += Math.max(-most, Math.min(turn, most)) + between(-jostle, jostle);
      walker.x += Math.sin(walker.heading) * walker.speed * TICK_SECONDS;
      walker.z += Math.cos(walker.heading) * walker.speed * TICK_SECONDS;
      walker.y = hills * Math.sin(walker.x / 7) * Math.cos(walker.z / 9);
    }
  }

  return { walkers: walkers as Walker[], step };
}
