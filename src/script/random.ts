/** An unguessable integer from 0 to 2^31-1. */
export function randomInt31(): number {
  return crypto.getRandomValues(new Uint32Array(1))[0] >>> 1;
}
