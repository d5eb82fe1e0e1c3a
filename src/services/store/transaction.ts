import { InputError } from "../../core/js/input-error.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import { type Cache, entryOf } from "./cache.js";
import type { Catalog } from "./catalog.js";
import type { Collection } from "./collection.js";
import type { CommitQueue, Committable, Slot } from "./commit-queue.js";
import {
  type Address,
  addressOf,
  CATALOG,
  type Declared,
  type Key,
  LIMITS,
  MISSING,
  ONCE,
  type Stored,
  textOfKey,
} from "./document.js";
import type { Leaderboard } from "./leaderboard.js";
import { asStoreError, describeFailedWrite, StoreError } from "./store-error.js";
import type { Encoded, Entry } from "./values/format.js";
import { checkJsonLength } from "./values/write-json.js";

/** true: run the function. false: the last run stands. Bytes: the results of the first call with this `Once` key. */
export type Step = boolean | Uint8Array;

/** `refused` also stands for a function that has failed. */
export type Outcome = "committed" | "refused" | "repeated" | "failed" | "unknown";

/** What a transaction needs of its process's store. */
export interface TransactionHost {
  readonly scheduler: Scheduler;
  readonly cache: Cache;
  readonly commits: CommitQueue;
  readonly catalog: Catalog;
  now(): number;
  onceExpiry(): number;
  nextVersion(): number;
  nextMoment(): number;
  describeSlowness(isContended: boolean): string;
  /** Returns the deadline at which `onTimeout` is called. */
  watch(transaction: Transaction): number;
  forget(transaction: Transaction, outcome: Outcome): void;
}

type Done = (step: Step | undefined, error?: StoreError) => void;

interface OwnSlot extends Slot {
  readonly index: number;
  isIntegerKey: boolean;
  /** Whether the runner has been given the document. */
  isOpen: boolean;
  /** What the script was given, unless the document is to be written even if the script leaves it as it is. */
  unchanged: Uint8Array | undefined;
}

/**
 * One call of `Transact`, over all the runs of its function. A runner in the script's language drives it:
 *
 *     step = start()
 *     while step is true: run the function, `write` each document that it has read, and step = finish()
 *
 * A method that needs a document which is not in memory returns undefined. The runner can then `load` and call it
 * again, or give up that run and `finish`. Each method that takes `done` calls it exactly once.
 */
export class Transaction implements Committable {
  slots: OwnSlot[] = [];
  conflicts = 0;
  readonly startedAt: number;
  /** On the scheduler's clock. */
  readonly deadline: number;
  private state: "running" | "queued" | "sent" | "ended" = "running";
  private readonly byId = new Map<string, OwnSlot>();
  private missing: Address[] = [];
  /** What was last fetched for it, which a full cache may have let go. */
  private fetched: Map<string, Entry> | undefined;
  /** The declarations that this run has checked, each with the catalog's entry that covers it. */
  private unregistered: Map<Declared, string> | undefined;
  private readonly once: Address | undefined;
  private earlierResults: Uint8Array | undefined;
  private documents = 0;
  private jsonLength = 0;
  private commits = false;
  private done: Done | undefined;
  /** Why it has failed, or else the last thing that has delayed it. */
  private error: StoreError | undefined;

  /** With `isRehearsed`, the first run is discarded. */
  constructor(
    private readonly host: TransactionHost,
    onceKey: Key | undefined,
    private isRehearsed: boolean,
    private readonly onEnded?: () => void,
  ) {
    this.once = onceKey === undefined ? undefined : addressOf(ONCE, textOfKey(onceKey, "a Once key"));
    this.startedAt = host.now();
    this.deadline = host.watch(this);
  }

  /** Without a `Once` key the first step is always to run, so a runner may skip this. */
  start(done: Done): void {
    if (this.wait(done)) this.restart();
  }

  /** Fetches the documents that were missing. */
  load(done: Done): void {
    if (this.wait(done)) this.fetchMissing(() => this.answer(true));
  }

  /**
   * Gives only the slot of a document that the runner has already. `creates` has a missing document written even if
   * the script leaves it as the default.
   */
  read(
    collection: Collection,
    key: Key,
    creates: boolean,
  ): (Partial<Encoded> & { slot: number }) | undefined {
    const slot = this.findDeclared(collection, collection.name, key);
    if (slot === undefined || slot.isOpen) return slot && { slot: slot.index };
    const isOutdated = collection.isOutdated(slot.current);
    const catalog = isOutdated ? this.find(collection.catalogAddress) : undefined;
    if (isOutdated && catalog === undefined) return undefined;
    const { bytes, migration, catalogEntry } = collection.read(
      slot.address.key,
      slot.current,
      catalog?.current.stored.json,
    );
    slot.unchanged = isOutdated || (creates && slot.current.stored.json === undefined) ? undefined : bytes;
    slot.isOpen = true;
    return { slot: slot.index, bytes, migration, catalogEntry };
  }

  /** The cache keeps `bytes`. */
  write(index: number, collection: Collection, bytes: Uint8Array): void {
    const slot = this.slots[index];
    const { unchanged, isIntegerKey } = slot;
    if (unchanged !== undefined && Buffer.compare(bytes, unchanged) === 0) return;
    const { json, isExact } = collection.format.toJson(bytes);
    if (unchanged !== undefined && json === (slot.current.stored.json ?? collection.defaultJson)) return;
    const entry = this.put(slot, { json, migration: collection.migration, isIntegerKey });
    if (!isExact) return;
    entry.format = collection.format;
    entry.bytes = bytes;
  }

  /** Returns the document's slot, so that the runner can forget what it has read from there. */
  delete(owner: Collection | Leaderboard, key: Key): number | undefined {
    const slot = this.findDeclared(
      owner,
      "periodAt" in owner ? owner.periodAt(this.host.now()).name : owner.name,
      key,
    );
    if (slot === undefined) return undefined;
    slot.current = slot.read.stored.version === 0 ? slot.read : entryOf(MISSING, true);
    slot.isOpen = false;
    return slot.index;
  }

  /** Returns the score that the board has then. */
  submit(board: Leaderboard, key: Key, score: number): number | undefined {
    const period = board.periodAt(this.host.now());
    const slot = this.findDeclared(board, period.name, key);
    if (slot === undefined) return undefined;
    const former = board.scoreIn(slot.current.stored.json);
    const kept = board.combine(former, score);
    if (kept === former) return kept;
    const sortKey = board.sortKeyOf(kept, this.host.nextMoment(), slot.address.key);
    const { isIntegerKey } = slot;
    this.put(slot, {
      json: JSON.stringify({ score: kept }),
      isIntegerKey,
      expiresAt: period.expiresAt,
      sortKey,
    });
    return kept;
  }

  /** For a run that is to commit under a `Once` key. */
  keepResults(bytes: Uint8Array): void {
    if (bytes.length > LIMITS.onceResultBytes)
      throw new InputError(
        `with Once, the results take at most ${LIMITS.onceResultBytes} bytes, not ${bytes.length}`,
      );
    const json = JSON.stringify({ results: Buffer.from(bytes).toString("base64") });
    this.put(this.byId.get(this.once!.id)!, { json, expiresAt: this.host.onceExpiry() });
  }

  /** Ends a run. Even one that does not commit stands only if what it has read is still current. */
  finish(commits: boolean, done: Done): void {
    if (!this.wait(done)) return;
    if (this.missing.length > 0) return this.fetchMissing(() => this.restart());
    const { cache } = this.host;
    const isStale = this.slots.some(({ address, read }) => {
      const newest = cache.get(address.id);
      return newest === undefined ? read.isPending : newest.stored.version !== read.stored.version;
    });
    if (isStale || this.isRehearsed) {
      this.isRehearsed = false;
      return this.restart();
    }
    const isWritten = ({ address, read, current }: Slot): boolean =>
      current !== read && address.collection !== CATALOG;
    if (!commits || !this.slots.some(isWritten)) for (const slot of this.slots) slot.current = slot.read;
    this.commits = commits;
    this.enqueue();
  }

  isQueued(): boolean {
    return this.state === "queued";
  }

  isSent(): boolean {
    return this.state === "sent";
  }

  onSent(): void {
    this.state = "sent";
  }

  onDelayed(cause: StoreError): void {
    if (this.state === "ended") return;
    this.state = "queued";
    this.error = cause;
    if (this.host.scheduler.now() >= this.deadline) this.onTimeout();
  }

  onCommitted(): void {
    if (this.state === "ended") return;
    for (const [declared, amended] of this.unregistered ?? []) {
      const { json } = this.byId.get(declared.catalogAddress.id)!.current.stored;
      if (json === amended) this.host.catalog.register(declared, json);
    }
    this.end(this.earlierResults !== undefined ? "repeated" : this.commits ? "committed" : "refused");
    this.answer(this.earlierResults ?? false);
  }

  onConflict(): void {
    if (this.state !== "ended") this.state = "running";
    this.conflicts++;
    this.error = undefined;
  }

  onRefreshed(entries: Map<string, Entry>): void {
    if (this.state === "ended") return;
    this.fetched = new Map(this.slots.map(({ address: { id } }) => [id, entries.get(id)!]));
    this.restart();
  }

  onFailed(error: StoreError): void {
    if (this.state === "ended") return;
    const writes = this.slots.some(({ read, current }) => current !== read);
    // A batch without an answer leaves no doubt about a transaction that wrote nothing.
    this.error = describeFailedWrite(
      error.kind === "unknown" && !writes ? new StoreError("transient", error.message) : error,
    );
    this.end(this.error.kind === "unknown" ? "unknown" : "failed");
    this.answer(undefined);
  }

  onTimeout(): void {
    const { host, state } = this;
    const isContended = this.conflicts > 1 && state !== "sent";
    const reason = this.error?.message ?? host.describeSlowness(isContended);
    if (state !== "running") host.commits.discard(this);
    this.onFailed(new StoreError(state === "sent" ? "unknown" : "transient", reason));
  }

  private wait(done: Done): boolean {
    this.done = done;
    if (this.state === "ended") this.answer(undefined);
    return this.state !== "ended";
  }

  private answer(step: Step | undefined): void {
    const { done } = this;
    this.done = undefined;
    done?.(step, step === undefined ? this.error : undefined);
  }

  private end(outcome: Outcome): void {
    this.state = "ended";
    this.host.forget(this, outcome);
    this.onEnded?.();
  }

  private restart(): void {
    this.slots = [];
    this.byId.clear();
    this.unregistered = this.earlierResults = undefined;
    this.documents = this.jsonLength = 0;
    if (this.once === undefined) return this.answer(true);
    const record = this.find(this.once)?.read.stored;
    if (record === undefined) return this.fetchMissing(() => this.restart());
    if (record.json === undefined || record.expiresAt! <= this.host.now()) return this.answer(true);
    // The record may be an unconfirmed write, so it is checked like any other read.
    this.earlierResults = Buffer.from((JSON.parse(record.json) as { results: string }).results, "base64");
    this.enqueue();
  }

  private enqueue(): void {
    if (this.slots.length === 0) return this.onCommitted();
    this.state = "queued";
    this.fetched = undefined;
    this.host.commits.add(this);
  }

  private fetchMissing(then: () => void): void {
    const addresses = this.missing.splice(0);
    this.host.cache.fetch(addresses).then(
      (entries) => {
        for (const { id } of addresses) (this.fetched ??= new Map()).set(id, entries.get(id)!);
        return this.state === "ended" ? undefined : then();
      },
      (error: unknown) => this.onFailed(asStoreError(error)),
    );
  }

  private find(address: Address): OwnSlot | undefined {
    const known = this.byId.get(address.id);
    if (known !== undefined) return known;
    const read = this.host.cache.get(address.id) ?? this.fetched?.get(address.id);
    if (read === undefined) return void this.missing.push(address);
    const slot = {
      address,
      read,
      current: read,
      index: this.slots.length,
      isIntegerKey: false,
      isOpen: false,
      unchanged: undefined,
    };
    this.slots.push(slot);
    this.byId.set(address.id, slot);
    return slot;
  }

  /** Finds a document of the game's. Until the catalog is known to cover its declaration, that is amended too. */
  private findDeclared(declared: Declared, collection: string, key: Key): OwnSlot | undefined {
    const address = addressOf(collection, textOfKey(key));
    const isNew = !this.byId.has(address.id);
    if (isNew && this.documents >= LIMITS.documentsInTransaction)
      throw new InputError(
        `a transaction takes at most ${LIMITS.documentsInTransaction} documents and scores`,
      );
    const slot = this.find(address);
    if (slot !== undefined && isNew) {
      this.documents++;
      slot.isIntegerKey = typeof key !== "string";
    }
    if (this.host.catalog.isRegistered(declared) || this.unregistered?.has(declared) === true) return slot;
    const catalog = this.find(declared.catalogAddress);
    if (catalog === undefined) return undefined;
    const json = declared.amend(catalog.current.stored.json);
    if (json !== catalog.current.stored.json) catalog.current = this.newEntry({ json });
    (this.unregistered ??= new Map()).set(declared, json);
    return slot;
  }

  private put(slot: Slot, fields: Partial<Stored> & { json: string }): Entry {
    checkJsonLength((this.jsonLength += fields.json.length));
    return (slot.current = this.newEntry(fields));
  }

  private newEntry({
    json,
    migration = 0,
    isIntegerKey = false,
    expiresAt,
    sortKey,
  }: Partial<Stored>): Entry {
    return entryOf(
      { version: this.host.nextVersion(), json, migration, isIntegerKey, expiresAt, sortKey },
      true,
    );
  }
}
