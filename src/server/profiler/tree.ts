// A profile as plain data, and what is made of it. The console's page uses this too.

export interface ProfileNode {
  name: string;
  /** Where the game defines the function. A function of the library's or of Lua's has neither. */
  path?: string;
  line?: number;
  selfMs: number;
  totalMs: number;
  children: ProfileNode[];
}

export interface FunctionTime {
  name: string;
  place: string;
  selfMs: number;
  totalMs: number;
}

/** Of a file. Viewers are slow to open more. */
const MOST_SAMPLES = 200_000;
/** Chrome's tools take a time of 0 for no time at all, and then draw an empty chart. */
const START_MICROSECONDS = 1_000_000;

export function placeOf({ path, line }: ProfileNode): string {
  return path === undefined ? "built in" : `${path}:${line}`;
}

/** Each function's time from all of its callers, with the highest own time first. */
export function functionTimes(root: ProfileNode): FunctionTime[] {
  const times = new Map<string, FunctionTime>();
  const onStack = new Set<string>();
  function visit(node: ProfileNode): void {
    const key = `${node.name} ${placeOf(node)}`;
    const time = times.get(key) ?? { name: node.name, place: placeOf(node), selfMs: 0, totalMs: 0 };
    const isRecursion = onStack.has(key);
    times.set(key, time);
    time.selfMs += node.selfMs;
    if (!isRecursion) time.totalMs += node.totalMs;
    onStack.add(key);
    node.children.forEach(visit);
    if (!isRecursion) onStack.delete(key);
  }
  root.children.forEach(visit);
  return [...times.values()].toSorted((first, second) => second.selfMs - first.selfMs);
}

/**
 * The text of a `.cpuprofile`, which is the DevTools protocol's `Profiler.Profile`. Viewers count samples in some views
 * and time in others, so every sample here is equally long. They are in the order of the tree, and not of time.
 */
export function toCpuProfile(root: ProfileNode): string {
  const sampleMicroseconds = Math.max(100, Math.round((root.totalMs * 1000) / MOST_SAMPLES));
  const nodes: object[] = [];
  const samples: number[] = [];
  function visit(node: ProfileNode): number {
    const { name, path, line = 0 } = node;
    const functionName = node === root ? "(root)" : path === undefined ? `${name} (built in)` : name;
    // The protocol counts lines from 0.
    const callFrame = {
      functionName,
      scriptId: "0",
      url: path ?? "",
      lineNumber: path === undefined ? -1 : Math.max(line - 1, 0),
      columnNumber: path === undefined ? -1 : 0,
    };
    const [id, hitCount, children] = [
      nodes.length + 1,
      Math.round((node.selfMs * 1000) / sampleMicroseconds),
      [] as number[],
    ];
    nodes.push({ id, callFrame, hitCount, children });
    for (let hit = 0; hit < hitCount; hit++) samples.push(id);
    for (const child of node.children) children.push(visit(child));
    return id;
  }
  visit(root);
  const timeDeltas = samples.map(() => sampleMicroseconds);
  return JSON.stringify({
    nodes,
    startTime: START_MICROSECONDS,
    endTime: START_MICROSECONDS + (samples.length + 1) * sampleMicroseconds,
    samples,
    timeDeltas,
  });
}
