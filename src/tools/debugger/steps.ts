import type { Vm } from "../../vm/vm.js";
import { callsOf, functionOf } from "../../vm/wasmoon/call-layout.js";
import type { Pointer, State } from "../../vm/wasmoon/lua-api.js";

export type StepKind = "in" | "over" | "out";

/** Where a step ends. It stays with its coroutine: while that waits, the rest of the game runs without stopping. */
export class Step {
  /** The coroutine that has stopped and those that had resumed it, each with the functions on its stack, outermost first. */
  private stacks: { thread: State; functions: Pointer[] }[];

  constructor(
    private readonly vm: Vm,
    private readonly kind: StepKind,
    threads: State[],
  ) {
    this.stacks = threads.map((thread) => ({ thread, functions: this.functionsOf(thread) }));
  }

  get isOver(): boolean {
    return this.stacks.length === 0;
  }

  /** Whether the step ends at the game's line that this coroutine has reached. */
  endsIn(thread: State): boolean {
    const index = this.stacks.findIndex((stack) => stack.thread === thread);
    if (index < 0) return this.kind === "in" && this.vm.guard.threads.includes(this.stacks[0].thread);
    if (this.stacks.slice(0, index).some((inner) => this.functionsOf(inner.thread).length > 0)) return false;
    if (this.kind === "in") return true;
    const [before, now] = [this.stacks[index].functions, this.functionsOf(thread)];
    // A tail call leaves another function at the same depth.
    const isSameCall = now.length === before.length && now.at(-1) === before.at(-1);
    return now.length < before.length || (isSameCall && (this.kind === "over" || index > 0));
  }

  /** A coroutine is about to run. One with an empty stack begins something new, though its address may be an old one's. */
  noteRun(thread: State): void {
    if (callsOf(this.vm.words(), thread, 1).length === 0)
      this.stacks = this.stacks.filter((stack) => stack.thread !== thread);
  }

  private functionsOf(thread: State): Pointer[] {
    const words = this.vm.words();
    return callsOf(words, thread)
      .map((call) => functionOf(words, call))
      .toReversed();
  }
}
