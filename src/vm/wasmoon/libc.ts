import { readBrokenTime, strftime, writeBrokenTime } from "../calendar.js";
import { type LuaApi, type Pointer, readCString } from "./lua-api.js";

/** `ENOSYS`, in WASI's numbering. */
const NOT_SUPPORTED = 52;

const encoder = new TextEncoder();

/** What Lua's C library asks of a system. It gets the time, and no files, processes or environment. */
export function libcImports(api: () => LuaApi, unixTime: () => number): WebAssembly.ModuleImports {
  const words = (pointer: Pointer, count: number): Int32Array =>
    new Int32Array(api().memory.buffer, pointer, count);
  const brokenTime = (pointer: Pointer): Int32Array => words(pointer, 10);
  const refuseCall = (): number => -NOT_SUPPORTED;
  const refuseFile = (): number => NOT_SUPPORTED;
  const abort = (): never => {
    throw new WebAssembly.RuntimeError("Lua aborted");
  };
  return {
    abort,
    exit: abort,
    system: refuseCall,
    __syscall_openat: refuseCall,
    __syscall_fcntl64: refuseCall,
    __syscall_ioctl: refuseCall,
    __syscall_dup3: refuseCall,
    __syscall_unlinkat: refuseCall,
    __syscall_rmdir: refuseCall,
    __syscall_renameat: refuseCall,
    __syscall_readlinkat: refuseCall,
    fd_write: refuseFile,
    fd_read: refuseFile,
    fd_close: refuseFile,
    fd_seek: refuseFile,
    environ_get: () => 0,
    environ_sizes_get(count: Pointer, size: Pointer): number {
      words(count, 1)[0] = 0;
      words(size, 1)[0] = 0;
      return 0;
    },
    emscripten_date_now: unixTime,
    _emscripten_get_now_is_monotonic: () => 1,
    _tzset_js() {},
    _gmtime_js: (seconds: bigint, time: Pointer) => writeBrokenTime(brokenTime(time), Number(seconds), "utc"),
    _localtime_js: (seconds: bigint, time: Pointer) =>
      writeBrokenTime(brokenTime(time), Number(seconds), "local"),
    _mktime_js(time: Pointer): bigint {
      const seconds = readBrokenTime(brokenTime(time));
      if (Number.isNaN(seconds)) return -1n;
      writeBrokenTime(brokenTime(time), seconds, "local");
      return BigInt(seconds);
    },
    strftime(out: Pointer, size: number, format: Pointer, time: Pointer): number {
      const text = strftime(readCString(api(), format), brokenTime(time));
      return encoder.encodeInto(`${text}\0`, new Uint8Array(api().memory.buffer, out, size)).written - 1;
    },
  };
}
