// A VM's memory is freed when V8 collects the VM, which a process that has gone quiet may never do.

/** Each VM counts with the whole size of its memory, so this is about nine small rooms. */
const LEAST_BYTES = 16 * 1024 * 1024;
const DELAY_MS = 5000;
/** V8 starts to collect, in small steps, once the memory outside its heap has grown by 64 MiB. */
const PRESSURE_BYTES = 80 * 1024 * 1024;

let droppedBytes = 0;

/** A VM with a memory of this size has ended. */
export function noteDroppedVm(bytes: number): void {
  const wasDue = droppedBytes >= LEAST_BYTES;
  droppedBytes += bytes;
  if (wasDue || droppedBytes < LEAST_BYTES) return;
  setTimeout(() => {
    droppedBytes = 0;
    // Nothing touches this buffer, so it takes no real memory. A forced collection would pause every room.
    return new ArrayBuffer(PRESSURE_BYTES);
  }, DELAY_MS).unref();
}
