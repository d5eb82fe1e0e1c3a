const MODULUS = 2147483647;

/** Park and Miller's generator, whose arithmetic is exact in JavaScript and in Lua. */
export class Random {
  private state: number;

  /** `seed` is a whole number, 0 or more. */
  constructor(seed: number) {
    // The generator is linear, so the runs of nearby seeds would otherwise be multiples of each other.
    let state = seed % MODULUS;
    for (let round = 0; round < 4; round++) state = (state * ((state % 65536) + 48271) + 12345) % MODULUS;
    this.state = Math.max(state, 1);
  }

  /** Another generator, so that one user's draws do not change another's. */
  fork(): Random {
    this.fraction();
    return new Random(this.state);
  }

  /** Above 0 and below 1. */
  fraction(): number {
    this.state = (this.state * 48271) % MODULUS;
    return this.state / MODULUS;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  uniform(least: number, most: number): number {
    return least + (most - least) * this.fraction();
  }

  exponential(mean: number): number {
    return -mean * Math.log(this.fraction());
  }

  logNormal(median: number, sigma: number): number {
    const normal = Math.sqrt(-2 * Math.log(this.fraction())) * Math.cos(2 * Math.PI * this.fraction());
    return median * Math.exp(sigma * normal);
  }
}
