import { zeros } from "../collections.js";

const USUAL_CORNERS = 32;

/**
 * The lower convex hull of a set of points. Whatever the slope, the lowest point along it is a corner of the hull,
 * and the corners are few. The arrays are reused, so that a probe makes no garbage.
 */
export class LowerHull {
  private readonly times = zeros(USUAL_CORNERS);
  private readonly values = zeros(USUAL_CORNERS);
  private size = 0;

  clear(): void {
    this.size = 0;
  }

  /** Points come in order of time. */
  add(time: number, value: number): void {
    const { times, values } = this;
    let size = this.size;
    while (
      size >= 2 &&
      (values[size - 1] - values[size - 2]) * (time - times[size - 2]) >=
        (value - values[size - 2]) * (times[size - 1] - times[size - 2])
    ) {
      size--;
    }
    times[size] = time;
    values[size] = value;
    this.size = size + 1;
  }

  /** The least value, when each point is extrapolated along `slope` to `time`. */
  lowest(time: number, slope: number): number {
    const { times, values } = this;
    let least = Infinity;
    for (let index = 0; index < this.size; index++) {
      const value = values[index] + slope * (time - times[index]);
      if (value < least) least = value;
    }
    return least;
  }
}
