const scratch = new DataView(new ArrayBuffer(8));

/** The hash by which V8's `Map` places an integer key: Thomas Wang's, for 32 or for 64 bits. */
export function mapHashOf(key: number | bigint): number {
  if (typeof key === "bigint") return hash64(key < 0n ? -key : key);
  if ((key | 0) === key) return hash32(key);
  scratch.setFloat64(0, key);
  return hash64(scratch.getBigUint64(0));
}

function hash32(key: number): number {
  let hash = Math.imul(key, 2 ** 15 - 1) - 1;
  hash = Math.imul(hash ^ (hash >>> 12), 5);
  hash = Math.imul(hash ^ (hash >>> 4), 2057);
  return (hash ^ (hash >>> 16)) & 0x3fffffff;
}

function hash64(key: bigint): number {
  let hash = BigInt.asUintN(64, key * 262143n - 1n);
  hash = BigInt.asUintN(64, (hash ^ (hash >> 31n)) * 21n);
  hash = BigInt.asUintN(64, (hash ^ (hash >> 11n)) * 65n);
  return Number((hash ^ (hash >> 22n)) & 0x3fffffffn);
}
