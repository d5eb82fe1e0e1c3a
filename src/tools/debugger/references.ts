import type { Debuggee } from "./debuggee.js";

/** The numbers by which an editor asks for frames or for values' parts. Each is good until its room or bot runs again. */
export class References<Target extends object> {
  private readonly targets = new Map<number, Target & { debuggee: Debuggee }>();
  private last = 0;

  add(debuggee: Debuggee, target: Target): number {
    this.targets.set(++this.last, { ...target, debuggee });
    return this.last;
  }

  get(reference: number): Target & { debuggee: Debuggee } {
    const target = this.targets.get(reference);
    if (target === undefined) throw new Error("That belongs to an earlier stop");
    return target;
  }

  forget(debuggee: Debuggee): void {
    for (const [reference, target] of this.targets)
      if (target.debuggee === debuggee) this.targets.delete(reference);
  }
}
