import { InputError } from "../../core/js/input-error.js";
import type { Answer } from "../../server/recording/format.js";
import { Playback } from "./playback.js";

/** For the recorded scripts, which must make the recorded calls in the recorded order. */
export class ExactPlayback extends Playback {
  /** Says how the script has made another call than the recorded one, and where. */
  difference: string | undefined;

  protected answer(name: string, args: number): Answer {
    // Code that is typed in the console runs between two events.
    if (!this.isInRoom)
      throw new InputError(`a replay cannot call ${name}, since it has only the recorded answers`);
    this.deliverDuring();
    const recorded = this.pending.at(0)?.[1] as Answer | undefined;
    if (recorded?.name === name && recorded.args === args) return (this.pending.shift(), recorded);
    const detail =
      recorded?.name === name
        ? "the record has other arguments"
        : `the record has ${recorded?.name ?? "no call"} here`;
    try {
      return this.room.runtime.script!.vm.guard.stop({ summary: `has called ${name}`, detail });
    } catch (halt) {
      this.difference ??= (halt as Error).message;
      throw halt;
    }
  }
}
