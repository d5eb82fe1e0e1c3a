import type { CloseCode } from "../../core/link/frames.js";
import type { PlayerLink } from "../room/members.js";
import { RecordedState, type StepWriter } from "./step-writer.js";

/** A player's link, as a recorded room has it. Any send may end the session, and so bring the room an event. */
export class RecordedLink implements PlayerLink {
  private readonly keepsUp: RecordedState<boolean>;
  private readonly unsent: RecordedState<number>;

  constructor(
    private readonly uid: number,
    private readonly link: PlayerLink,
    private readonly steps: StepWriter,
  ) {
    this.keepsUp = new RecordedState(steps, `keepsUp ${uid}`, true, () => link.isKeepingUp());
    // The room only asks whether much is unsent, so a small count need not be written at each request.
    this.unsent = new RecordedState(steps, `unsent ${uid}`, 0, () => link.unsentBytes() & ~1023);
  }

  get awaitsRestart(): boolean | undefined {
    return this.link.awaitsRestart;
  }

  isKeepingUp(): boolean {
    return this.keepsUp.read();
  }

  unsentBytes(): number {
    return this.unsent.read();
  }

  push(id: number, bytes: Uint8Array, unreliable: boolean): void {
    const { steps } = this;
    if (!steps.isInRoom) return this.link.push(id, bytes, unreliable);
    steps.during = ++steps.sends;
    this.link.push(id, bytes, unreliable);
    steps.during = undefined;
  }

  reply(id: number, replyId: number, error: number, bytes: Uint8Array | undefined): void {
    const { steps } = this;
    if (!steps.isInRoom) return this.link.reply(id, replyId, error, bytes);
    steps.during = ++steps.sends;
    this.link.reply(id, replyId, error, bytes);
    steps.during = undefined;
  }

  close(reason: string, mayRejoin?: boolean, code?: CloseCode): void {
    this.steps.outside(`close ${this.uid}`, () => this.link.close(reason, mayRejoin, code));
  }
}
