// The functions that a default build of Lua 5.4 keeps in `math` for older scripts, and wasmoon's build lacks.
// They are host functions, since the same in Lua would cost each VM several kilobytes.

import type { LuaApi, Pointer, State } from "./lua-api.js";

/** The part of a `Vm` that this needs. */
interface Host {
  readonly api: LuaApi;
  readonly L: State;
  cString(text: string): Pointer;
  pushFunction(name: string): void;
}

/** Powers of two up to this one are floats, and so are their inverses. */
const SAFE_EXPONENT = 1000;
/** Beyond this exponent every float overflows or becomes 0. */
const MAX_USEFUL_EXPONENT = 2200;

function ldexp(fraction: number, exponent: number): number {
  const total = Math.max(-MAX_USEFUL_EXPONENT, Math.min(MAX_USEFUL_EXPONENT, exponent));
  // The remainder comes first, so that only the last step can round.
  let result = fraction * 2 ** (total % SAFE_EXPONENT);
  for (let steps = Math.trunc(Math.abs(total) / SAFE_EXPONENT); steps > 0; steps--)
    result *= 2 ** (Math.sign(total) * SAFE_EXPONENT);
  return result;
}

function frexp(value: number): [fraction: number, exponent: number] {
  if (value === 0 || !Number.isFinite(value)) return [value, 0];
  // The logarithm may be rounded to the next integer, in either direction.
  const estimate = Math.floor(Math.log2(Math.abs(value))) + 1;
  const size = Math.abs(ldexp(value, -estimate));
  const exponent = estimate + (size >= 1 ? 1 : size < 0.5 ? -1 : 0);
  return [ldexp(value, -exponent), exponent];
}

/** JavaScript gives NaN for these two, where C gives 1. */
function pow(base: number, exponent: number): number {
  return base === 1 || (base === -1 && Math.abs(exponent) === Infinity) ? 1 : base ** exponent;
}

export function compatMath(vm: Host): Record<string, () => number> {
  const { api } = vm;
  const number = (index: number): number => api.luaL_checknumber(vm.L, index);
  const returning = (compute: () => number) => (): number => (api.lua_pushnumber(vm.L, compute()), 1);
  return {
    cosh: returning(() => Math.cosh(number(1))),
    sinh: returning(() => Math.sinh(number(1))),
    tanh: returning(() => Math.tanh(number(1))),
    log10: returning(() => Math.log10(number(1))),
    pow: returning(() => pow(number(1), number(2))),
    ldexp: returning(() => ldexp(number(1), Number(api.luaL_checkinteger(vm.L, 2)))),
    frexp(): number {
      const [fraction, exponent] = frexp(number(1));
      api.lua_pushnumber(vm.L, fraction);
      api.lua_pushinteger(vm.L, BigInt(exponent));
      return 2;
    },
  };
}

/** Starts the name of each of these functions among a VM's named ones. */
export const COMPAT_MATH = "math.";

export function addCompatMath(vm: Host): void {
  const { api, L } = vm;
  api.lua_getglobal(L, vm.cString("math"));
  for (const name of Object.keys(compatMath(vm))) {
    vm.pushFunction(COMPAT_MATH + name);
    api.lua_setfield(L, -2, vm.cString(name));
  }
  api.lua_getfield(L, -1, vm.cString("atan"));
  api.lua_setfield(L, -2, vm.cString("atan2"));
  api.lua_settop(L, -2);
}
