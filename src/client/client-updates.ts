import type {
  Offer as AnyOffer,
  Releases,
  UpdateFailure,
} from "../services/updates/portable/script-updates.js";

export type Offer = AnyOffer<Uint8Array>;

/** The core's `Releases`, with promises. */
export interface ClientUpdates {
  readonly release: number;
  readonly rolledBack: number;
  readonly rollbackReason?: string;
  onStartEnded(hasFailed: boolean, problem?: string): boolean;
  check(): Promise<Offer | string | undefined>;
  updateTo(leastRelease: number): Promise<UpdateFailure | undefined>;
}

export function withCallbacks(updates: ClientUpdates): Releases<Uint8Array> {
  return {
    running: () => updates.release,
    rolledBack: () => updates.rolledBack,
    rollbackReason: () => updates.rollbackReason,
    onStartEnded: (hasFailed, problem) => updates.onStartEnded(hasFailed, problem),
    check: (answer) => void updates.check().then(answer),
    updateTo: (leastRelease, answer) => void updates.updateTo(leastRelease).then(answer),
  };
}
