import { zeros } from "../collections.js";
import type { Long } from "./adapter.js";

/** A map with no more keys than this is quick to build, even if all of them collide. */
const HARMLESS_KEYS = 128;

/**
 * Predicts what the integer keys of one map will cost the host's hash table. Neither Lua nor V8 seeds its hash of
 * integers, so a client can choose keys that share a bucket, and storing those takes quadratic time. The cost has
 * to be known beforehand, since a single key can make the host rehash all the others.
 */
export class KeyCollisions {
  private readonly hashes: Long[] = [];
  /** The most buckets that the host's table can have. It may have fewer, since keys can be repeated. */
  private capacity = HARMLESS_KEYS;
  /** For each size that the host's table can have, largest first, the number of keys in each bucket. */
  private tables: number[][] = [];
  /** The buckets in use in the largest table. There are at least that many distinct keys, which rules out the small sizes. */
  private usedBuckets = 0;

  constructor(private readonly bucketOf: (this: void, hash: Long, buckets: number) => number) {}

  /** Returns about how many keys the host will compare to store this one. */
  add(hash: Long): number {
    const count = this.hashes.push(hash);
    if (count <= HARMLESS_KEYS) return 0;
    if (count <= this.capacity) return this.place(hash);
    this.capacity *= 2;
    this.usedBuckets = 0;
    this.tables = [];
    for (let size = this.capacity; size > HARMLESS_KEYS; size = Math.floor(size / 2))
      this.tables.push(zeros(size));
    let comparisons = 0;
    for (const earlier of this.hashes) comparisons += this.place(earlier);
    return comparisons;
  }

  private place(hash: Long): number {
    // Lua may keep such small keys in an array, so they prove no size. They are too close together to form long chains.
    if (hash > 0 && hash <= 2 * this.capacity) return 0;
    const { tables, bucketOf } = this;
    let longestChain = 0;
    for (let index = 0; index < tables.length; index++) {
      const chains = tables[index];
      // V8 has a bucket for every two keys.
      if (chains.length * 2 < this.usedBuckets) break;
      const bucket = bucketOf(hash, chains.length);
      const chain = chains[bucket];
      if (chain > longestChain) longestChain = chain;
      if (index === 0 && chain === 0) this.usedBuckets++;
      chains[bucket] = chain + 1;
    }
    return longestChain;
  }
}
