import { nameOfFunction } from "../../script/function-names.js";
import type { Script } from "../../script/script.js";
import type { Room } from "../room/room.js";
import { Sampler } from "../../vm/sampler.js";
import type { SampledFunction } from "../../vm/stack-sample.js";
import type { ProfileNode } from "./tree.js";

/** A game that keeps loading new code would otherwise grow a long profile without end. */
const MOST_NODES = 20_000;

const WORLD_TICK: SampledFunction = { builtIn: "the world's tick" };
/** No function of the game's is on the stack, as while a message is dispatched or the states are encoded. */
const LIBRARY: SampledFunction = { builtIn: "the library" };

interface Branch {
  node: ProfileNode;
  children: Map<string, Branch>;
}

/** Adds up the samples of one or more scripts, as a tree of calls. */
export class Profile {
  readonly root: ProfileNode = { name: "all", selfMs: 0, totalMs: 0, children: [] };
  private readonly trunk: Branch = { node: this.root, children: new Map() };
  private nodes = 0;

  /** Samples a script until the returned function is called. A script can be in one profile at a time. */
  watch(script: Script, counts: (stack: SampledFunction[]) => boolean = () => true): () => void {
    const { guard } = script.vm;
    guard.sampler = new Sampler(guard, (stack, ms) => {
      if (counts(stack)) this.add(script, stack.length === 0 ? [LIBRARY] : stack, ms);
    });
    return () => void (guard.sampler = undefined);
  }

  /** As `watch`, with the part of each tick that the room spends outside Lua: navigation, replication and snapshots. */
  watchRoom(room: Room): () => void {
    const script = room.runtime.script!;
    const stop = this.watch(script);
    const sampler = script.vm.guard.sampler!;
    const timeOutsideLua = (): number => performance.now() - sampler.totalMs;
    let startedAt = 0;
    const begin = (): void => void (startedAt = timeOutsideLua());
    const end = (): void => this.add(script, [WORLD_TICK], timeOutsideLua() - startedAt);
    const { beforeTick, afterTick } = room.hooks;
    beforeTick.unshift(begin);
    afterTick.push(end);
    return () => {
      stop();
      beforeTick.splice(beforeTick.indexOf(begin), 1);
      afterTick.splice(afterTick.indexOf(end), 1);
    };
  }

  private add(script: Script, stack: SampledFunction[], ms: number): void {
    let branch = this.trunk;
    branch.node.totalMs += ms;
    for (const fn of stack.toReversed()) {
      const key = "builtIn" in fn ? fn.builtIn : `${fn.path}:${fn.line}`;
      if (!branch.children.has(key)) {
        if (++this.nodes > MOST_NODES) break;
        const place =
          "builtIn" in fn
            ? { name: fn.builtIn }
            : { name: nameOfFunction(script.snapshot, fn.path, fn.line), ...fn };
        const node = { ...place, selfMs: 0, totalMs: 0, children: [] };
        branch.children.set(key, { node, children: new Map() });
        branch.node.children.push(node);
      }
      branch = branch.children.get(key)!;
      branch.node.totalMs += ms;
    }
    branch.node.selfMs += ms;
  }
}
