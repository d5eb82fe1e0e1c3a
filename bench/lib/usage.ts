import { setTimeout as sleep } from "node:timers/promises";
import { getHeapStatistics } from "node:v8";

/** One is too few: finalizers run between collections, and release more. */
const COLLECTIONS = 4;

/** Of all this process's threads, user and system. */
export function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/**
 * The live JavaScript heap, and all that is resident outside it: buffers, WebAssembly and native handles.
 * Plain RSS would also count the empty space that V8 keeps in its heap, which swamps small objects.
 */
export async function retainedBytes(): Promise<number> {
  for (let collection = 0; collection < COLLECTIONS; collection++) {
    gc!();
    await sleep(40);
  }
  const heap = getHeapStatistics();
  return heap.used_heap_size + process.memoryUsage.rss() - heap.total_physical_size;
}
