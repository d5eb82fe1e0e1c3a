/** Interpolates between the two nearest values. `fractions` are from 0 to 1. */
export function quantiles(values: readonly number[], fractions: readonly number[]): number[] {
  const sorted = Float64Array.from(values).toSorted();
  return fractions.map((fraction) => {
    const rank = fraction * (sorted.length - 1);
    const below = sorted[Math.floor(rank)];
    return below + (sorted[Math.ceil(rank)] - below) * (rank % 1);
  });
}

export function median(values: readonly number[]): number {
  return quantiles(values, [0.5])[0];
}
