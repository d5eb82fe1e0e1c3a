// Commits a process's transactions in batches, one batch at a time, so that many rooms share each flush to the disk.
//
// A transaction may have read what an earlier one in the queue has written. Such transactions are merged into a
// group, which the database checks and writes as one. If a group fails, its transactions run again. Those in the
// queue that read its writes would fail too, since no stored document has those versions, so they run again at once.

import type { Scheduler } from "../../core/time/scheduler.js";
import type { Cache } from "./cache.js";
import type { Change, Database, Group } from "./database/database.js";
import { ONCE, type Address } from "./document.js";
import { asStoreError, type StoreError } from "./store-error.js";
import type { Entry } from "./values/format.js";

const MOST_IN_BATCH = { documents: 2000, jsonLength: 8 * 2 ** 20 };
/** A claim must outlast one more run and commit. It doubles with each conflict, and a stalled process loses it. */
const CLAIM_MS = { first: 100, longest: 1600 };
const LONGEST_PAUSE_MS = { blocked: 20, failed: 250 };

/** A document that a transaction has read. */
export interface Slot {
  readonly address: Address;
  readonly read: Entry;
  /** The same as `read`, unless the transaction writes the document. */
  current: Entry;
}

/** What the queue needs of a transaction whose function has run. */
export interface Committable {
  readonly slots: readonly Slot[];
  /** In Unix milliseconds. */
  readonly startedAt: number;
  readonly conflicts: number;
  /** A transaction that has run out of time must not be sent any more. */
  isQueued(): boolean;
  onSent(): void;
  /** The batch has changed nothing, and will be sent again. */
  onDelayed(cause: StoreError): void;
  onCommitted(): void;
  /** The transaction is out of the queue, and its documents are being fetched. */
  onConflict(): void;
  /** The transaction is to run again. */
  onRefreshed(entries: Map<string, Entry>): void;
  onFailed(error: StoreError): void;
}

interface Merged {
  readonly members: Committable[];
  readonly changes: Change[];
  startedAt: number;
  conflicts: number;
}

/** Takes as many transactions from the front of the queue as can go together. The others keep their order. */
function formBatch(queue: Committable[]): { groups: Merged[]; rest: Committable[] } {
  const groups = new Set<Merged>();
  const planned = new Map<string, { change: Change; group: Merged }>();
  const heldBack = new Set<string>();
  const rest: Committable[] = [];
  let jsonLength = 0;

  function mustWait({ address, read }: Slot, conflicts: number): boolean {
    const { change, group } = planned.get(address.id) ?? {};
    if (heldBack.has(address.id)) return true;
    if (change === undefined) return false;
    // Newcomers could otherwise bring a stale document into each retry of an old transaction, and so starve it.
    return group!.conflicts > conflicts || read.stored.version !== (change.next?.version ?? change.expected);
  }

  function merge(first: Merged, second: Merged): Merged {
    const [kept, other] = first.changes.length >= second.changes.length ? [first, second] : [second, first];
    for (const member of other.members) kept.members.push(member);
    for (const change of other.changes) {
      kept.changes.push(change);
      planned.get(change.address.id)!.group = kept;
    }
    kept.startedAt = Math.min(kept.startedAt, other.startedAt);
    kept.conflicts = Math.max(kept.conflicts, other.conflicts);
    groups.delete(other);
    return kept;
  }

  for (const transaction of queue) {
    const { slots, startedAt, conflicts } = transaction;
    const isFull = planned.size >= MOST_IN_BATCH.documents || jsonLength >= MOST_IN_BATCH.jsonLength;
    if (isFull || slots.some((slot) => mustWait(slot, conflicts))) {
      for (const { address } of slots) heldBack.add(address.id);
      rest.push(transaction);
      continue;
    }
    let group: Merged = { members: [transaction], changes: [], startedAt, conflicts };
    groups.add(group);
    for (const { address, read, current } of slots) {
      const earlier = planned.get(address.id);
      const change = earlier?.change ?? { address, expected: read.stored.version, next: undefined };
      if (earlier === undefined) {
        group.changes.push(change);
        planned.set(address.id, { change, group });
      } else if (earlier.group !== group) group = merge(earlier.group, group);
      if (current === read) continue;
      jsonLength += (current.stored.json?.length ?? 0) - (change.next?.json?.length ?? 0);
      change.next = current.stored;
    }
  }
  return { groups: [...groups], rest };
}

function toGroup({ changes, startedAt, conflicts }: Merged): Group {
  // A first conflict is mostly a stale cache, which a claim would not help.
  const claimMs = conflicts === 0 ? 0 : Math.min(CLAIM_MS.first * 2 ** (conflicts - 1), CLAIM_MS.longest);
  return { changes, startedAt, claimMs };
}

export class CommitQueue {
  private queue: Committable[] = [];
  private isBusy = false;
  /** When the present run of failed batches began. */
  private failingSince: number | undefined;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly cache: Cache,
    private readonly open: () => Promise<Database>,
  ) {}

  /** Later transactions of this process see the writes from now on. */
  add(transaction: Committable): void {
    for (const { address, read, current } of transaction.slots)
      if (current !== read) this.cache.replace(address.id, current);
    this.queue.push(transaction);
    if (this.isBusy) return;
    this.isBusy = true;
    this.scheduler.atEndOfTurn(() => void this.send());
  }

  /** Forgets the writes of a transaction that will not be committed, or may not have been. */
  discard({ slots }: Committable): void {
    for (const { address, read, current } of slots) if (current !== read) this.cache.delete(address.id);
  }

  private async send(): Promise<void> {
    let batch: Committable[] | undefined;
    let groups: Merged[] = [];
    let failed: Set<number>;
    try {
      const database = await this.open();
      await database.connect();
      const waiting = this.queue.filter((transaction) => transaction.isQueued());
      ({ groups, rest: this.queue } = formBatch(waiting));
      const rest = new Set(this.queue);
      batch = waiting.filter((transaction) => !rest.has(transaction));
      for (const transaction of batch) transaction.onSent();
      failed = new Set(batch.length === 0 ? [] : await database.commit(groups.map(toGroup)));
    } catch (error) {
      return this.onBatchFailed(batch ?? this.queue.splice(0), asStoreError(error));
    }
    this.failingSince = undefined;
    if (failed.size > 0)
      this.rerun(groups.flatMap(({ members }, index) => (failed.has(index) ? members : [])));
    const committed = groups.flatMap(({ members }, index) => (failed.has(index) ? [] : members));
    for (const { slots } of committed) {
      for (const { address, current } of slots) {
        current.isPending = false;
        // Few keys are ever used again, and their records would push the game's documents out of the cache.
        if (address.collection === ONCE) this.cache.delete(address.id);
      }
    }
    // The next batch leaves first, so that the database works while the rooms get their results.
    this.sendNext();
    this.scheduler.soon(() => committed.forEach((transaction) => transaction.onCommitted()));
  }

  private sendNext(): void {
    this.isBusy = this.queue.length > 0;
    if (this.isBusy) void this.send();
  }

  private onBatchFailed(batch: Committable[], error: StoreError): void {
    const { scheduler } = this;
    if (error.kind !== "transient") {
      this.rerun(this.takeDependants(batch));
      for (const transaction of batch) this.discard(transaction);
      this.sendNext();
      for (const transaction of batch) transaction.onFailed(error);
      return;
    }
    this.queue = [...batch, ...this.queue];
    this.failingSince ??= scheduler.now();
    const pauseMs = Math.min((scheduler.now() - this.failingSince) / 4, LONGEST_PAUSE_MS.failed);
    scheduler.after(pauseMs / 1000, () => {
      this.queue = this.queue.filter((transaction) => transaction.isQueued());
      this.sendNext();
    });
    for (const transaction of batch) transaction.onDelayed(error);
  }

  /** Removes from the queue each transaction that has a document in common with these, or with another such one. */
  private takeDependants(transactions: Committable[]): Committable[] {
    const ids = new Set(transactions.flatMap(({ slots }) => slots.map(({ address }) => address.id)));
    const dependants: Committable[] = [];
    this.queue = this.queue.filter((transaction) => {
      if (!transaction.slots.some(({ address }) => ids.has(address.id))) return true;
      for (const { address, read, current } of transaction.slots) if (current !== read) ids.add(address.id);
      dependants.push(transaction);
      return false;
    });
    return dependants;
  }

  private rerun(failed: Committable[]): void {
    if (failed.length === 0) return;
    const { cache, scheduler } = this;
    const all = [...failed, ...this.takeDependants(failed)].sort(
      (first, second) => first.startedAt - second.startedAt,
    );
    const slots = all.flatMap((transaction) => transaction.slots);
    const versions = new Set(slots.map(({ address, read }) => `${address.id} ${read.stored.version}`));
    for (const transaction of all) {
      this.discard(transaction);
      transaction.onConflict();
    }
    cache.fetch(slots.map(({ address }) => address)).then(
      (entries) => {
        const run = (): void => all.forEach((transaction) => transaction.onRefreshed(entries));
        const hasChanged = slots.some(
          ({ address: { id } }) => !versions.has(`${id} ${entries.get(id)!.stored.version}`),
        );
        // If nothing has changed, then a claim or a lock was in the way, and a retry at once would only meet it again.
        return hasChanged
          ? run()
          : scheduler.after(Math.min(all[0].conflicts, LONGEST_PAUSE_MS.blocked) / 1000, run);
      },
      (error: unknown) => all.forEach((transaction) => transaction.onFailed(asStoreError(error))),
    );
  }
}
