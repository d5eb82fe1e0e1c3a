const halves = new Int32Array(2);
const whole = new BigInt64Array(halves.buffer);

/** An int32 or a uint32 as Lua's C API takes it. `BigInt()` would be a call into the engine's run time. */
export function luaInteger(value: number): bigint {
  halves[0] = value;
  halves[1] = value < 0 ? -1 : 0;
  return whole[0];
}
