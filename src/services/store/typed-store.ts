// The store of a TypeScript room. This only runs the game's functions: transaction.ts decides what happens.

import { deserialize, serialize } from "node:v8";
import { refuseInTransaction, transactionFunction } from "../../api/typescript-methods.js";
import { type AnyState, isThenable } from "../../core/js/typed.js";
import type { Game } from "../../game/game.js";
import type { RoomContext } from "../../server/room/context.js";
import { Collection as Definition } from "./collection.js";
import type { Key } from "./document.js";
import {
  Leaderboard as Board,
  type LeaderboardOptions,
  type PeriodOptions,
  type Standing,
} from "./leaderboard.js";
import { getDocument, listDocuments, type ListOptions, readAround, readTop } from "./reads.js";
import { RoomCalls } from "./room-calls.js";
import type { Transaction as Attempts } from "./transaction.js";
import { DocumentCodec } from "./values/document-codec.js";
import type { Encoded } from "./values/format.js";

export interface CollectionOptions<Document> {
  /** The name of its documents' message. */
  type: string;
  /** What a missing document reads as. */
  default?: Partial<Document>;
  /** The first is number 1. Each changes an older document in place, as that is read. */
  migrations?: ((document: AnyState) => void)[];
  /** Its keys are not UIDs, so it takes no part in a player's export and erasure. */
  shared?: boolean;
}

export interface TransactionOptions {
  /** A second call with this key runs nothing, and returns what the first did. */
  once?: Key;
}

/** A transaction's function cannot wait. */
type Sync<Result> = Result extends PromiseLike<unknown> ? never : Result;

/** Ends a run that needs a document from the database. The function runs again once that is there. */
const NOT_LOADED = new Error("This run of the transaction is over, and the function will run again");

function loaded<Result>(result: Result | undefined): Result {
  if (result === undefined) throw NOT_LOADED;
  return result;
}

/** What a room's collections, leaderboards and transactions have in common. It is made at the first use. */
class Runner extends RoomCalls {
  readonly codec: DocumentCodec<unknown>;

  constructor(readonly context: RoomContext) {
    super(context);
    this.codec = DocumentCodec.forTypeScript(context.settings.limits.depth);
  }

  async fetch<Result>(prepare: () => () => Promise<Result>): Promise<Result> {
    return this.read(prepare());
  }

  transact<Result>(body: (tx: Transaction) => Result, { once }: TransactionOptions = {}): Promise<Result> {
    return new Promise((resolve, reject) => {
      const attempts = this.begin(once);
      let settle: () => void;
      attempts.start(function onStep(step, failure) {
        if (step === undefined) return reject(failure!);
        if (step !== true) return step === false ? settle() : resolve(deserialize(step) as Result);
        let commits = false;
        try {
          const result = Transaction.run(attempts, body);
          if (once !== undefined) attempts.keepResults(serialize(result));
          [commits, settle] = [true, () => resolve(result)];
        } catch (error) {
          // An error may be due to a stale document too, so it is thrown only once they have all been checked.
          settle = () => reject(error);
        }
        attempts.finish(commits, onStep);
      });
    });
  }
}

/** The key of what the classes below share, and a game has no use for. */
const INTERNAL = Symbol("internal");

/** Reads and writes that are committed together, or not at all. Let what its methods throw pass. */
export class Transaction {
  #attempts: Attempts | undefined;
  readonly #documents = new Map<number, { document: unknown; write: () => void }>();

  private constructor(attempts: Attempts) {
    this.#attempts = attempts;
  }

  /** @internal */
  static run<Result>(attempts: Attempts, body: (tx: Transaction) => Result): Result {
    const tx = new Transaction(attempts);
    transactionFunction.isRunning = true;
    try {
      const result = body(tx);
      if (isThenable(result)) {
        result.then(undefined, () => undefined);
        throw new TypeError(
          "A transaction's function must not be async: tx.get returns its document at once",
        );
      }
      for (const { write } of tx.#documents.values()) write();
      return result;
    } finally {
      transactionFunction.isRunning = false;
      tx.#attempts = undefined;
    }
  }

  /** The document, whose changes the transaction writes. */
  get<Document>(collection: Collection<Document>, key: Key): Document {
    return this[INTERNAL](collection, key, false);
  }

  /** Deletes a document, or a score of the present period. */
  delete(owner: Collection | Leaderboard, key: Key): void {
    this.#documents.delete(loaded(this.#running().delete(owner[INTERNAL].definition(), key)));
  }

  /** Returns the score that the leaderboard keeps. */
  submit(leaderboard: Leaderboard, key: Key, score: number): number {
    return loaded(this.#running().submit(leaderboard[INTERNAL].definition(), key, score));
  }

  [INTERNAL]<Document>(collection: Collection<Document>, key: Key, creates: boolean): Document {
    const attempts = this.#running();
    const { definition, decode, encode } = collection[INTERNAL];
    const current = definition();
    const found = loaded(attempts.read(current, key, creates));
    if (found.bytes !== undefined) {
      const document = decode(current, found as Encoded);
      const write = (): void => attempts.write(found.slot, current, encode(current, document));
      this.#documents.set(found.slot, { document, write });
    }
    if (!this.#documents.has(found.slot)) throw new Error("A migration of this document has failed");
    return this.#documents.get(found.slot)!.document as Document;
  }

  #running(): Attempts {
    if (this.#attempts === undefined)
      throw new Error("A transaction can be used only inside its own function");
    return this.#attempts;
  }
}

/** Documents of one message's type, by key. A failure of the database rejects with a `StoreError`. */
export class Collection<Document = AnyState> {
  readonly [INTERNAL]: {
    definition: () => Definition;
    decode: (definition: Definition, encoded: Encoded) => Document;
    encode: (definition: Definition, document: unknown) => Uint8Array;
  };
  readonly #runner: Runner;

  constructor(runner: Runner, name: string, options: CollectionOptions<Document>) {
    const { context: room, codec, store } = (this.#runner = runner);
    const { type, migrations = [], shared: isShared = false } = options;

    function define(game: Game): Definition {
      const defined = Definition.define(
        game.protocol,
        { name, type, isShared, migration: migrations.length },
        (format) => codec.encode(format, options.default, "default"),
      );
      store.check(defined, game);
      return defined;
    }

    let [current, edited]: Definition[] = [define(room.game)];
    room.hooks.checkReload.push((game) => {
      try {
        return void (edited = define(game));
      } catch (error) {
        return (error as Error).message;
      }
    });
    room.hooks.onReload.push(() => (current = edited));

    this[INTERNAL] = {
      definition: () => current,
      encode: (definition, document) => codec.encode(definition.format, document, name).slice(),
      decode(definition, encoded) {
        let document = codec.decode(definition, encoded);
        for (let number = encoded.migration + 1; number <= definition.migration; number++) {
          migrations[number - 1](document);
          document = codec.afterMigration(definition, number, encoded.catalogEntry!, document);
        }
        return document as Document;
      },
    };
  }

  /** A copy of the document, or the default if none is stored. */
  get(key: Key): Promise<Document> {
    refuseInTransaction("A collection's get");
    const [runner, { definition, decode }] = [this.#runner, this[INTERNAL]];
    const current = definition();
    return runner
      .fetch(() => getDocument(runner.store, current, key))
      .then((found) => decode(current, found));
  }

  /** A transaction on one document. It resolves with the function's result, once the change is on disk. */
  update<Result>(
    key: Key,
    body: (document: Document) => Sync<Result>,
    options?: TransactionOptions,
  ): Promise<Result> {
    refuseInTransaction("update");
    return this.#runner.transact((tx) => body(tx[INTERNAL](this, key, true)), options);
  }

  delete(key: Key): Promise<void> {
    refuseInTransaction("A collection's delete");
    return this.#runner.transact((tx) => tx.delete(this, key));
  }

  /** Documents in the order of their keys' text. */
  list(options?: ListOptions): Promise<{ key: Key; value: Document }[]> {
    refuseInTransaction("list");
    const [runner, { definition, decode }] = [this.#runner, this[INTERNAL]];
    const current = definition();
    return runner
      .fetch(() => listDocuments(runner.store, current, options))
      .then((page) => page.map((found) => ({ key: found.key, value: decode(current, found) })));
  }
}

/** Scores in order, by key. Of equal scores, the one that was reached first is ahead. */
export class Leaderboard {
  readonly [INTERNAL]: { definition: () => Board };
  readonly #runner: Runner;
  readonly #board: Board;

  constructor(runner: Runner, name: string, options: LeaderboardOptions) {
    this.#runner = runner;
    this.#board = Board.define(name, options);
    runner.store.check(this.#board, runner.context.game);
    this[INTERNAL] = { definition: () => this.#board };
  }

  /** Resolves with the score that the key has now. */
  submit(key: Key, score: number, options?: TransactionOptions): Promise<number> {
    refuseInTransaction("A leaderboard's submit");
    return this.#runner.transact((tx) => tx.submit(this, key, score), options);
  }

  delete(key: Key): Promise<void> {
    refuseInTransaction("A leaderboard's delete");
    return this.#runner.transact((tx) => tx.delete(this, key));
  }

  top(count: number, options?: PeriodOptions): Promise<Standing[]> {
    refuseInTransaction("top");
    return this.#runner.fetch(() => readTop(this.#runner.store, this.#board, count, options));
  }

  /** A key's standing, with up to `count` on each side. It is empty if the key has no score. */
  around(key: Key, count: number, options?: PeriodOptions): Promise<Standing[]> {
    refuseInTransaction("around");
    return this.#runner.fetch(() => readAround(this.#runner.store, this.#board, key, count, options));
  }

  rank(key: Key, options?: PeriodOptions): Promise<Standing | undefined> {
    return this.around(key, 0, options).then((standings) => standings.at(0));
  }

  /** In Unix milliseconds. Both are undefined without a `reset`. */
  getPeriod(options?: PeriodOptions): { startsAt: number | undefined; endsAt: number | undefined } {
    const { startsAt, endsAt } = this.#board.choosePeriod(this.#runner.store.now(), options);
    return { startsAt, endsAt };
  }
}

export class RoomStore {
  readonly #room: RoomContext;
  #runner: Runner | undefined;

  constructor(room: RoomContext) {
    this.#room = room;
  }

  /** Declares a collection. Call it as the room is set up. `Document` is the message's type from `tidewire gen`. */
  collection<Document = AnyState>(name: string, options: CollectionOptions<Document>): Collection<Document> {
    return new Collection(this.#started(), name, options);
  }

  leaderboard(name: string, options: LeaderboardOptions = {}): Leaderboard {
    return new Leaderboard(this.#started(), name, options);
  }

  /**
   * Runs a function as one transaction, again after each conflict. It resolves with the function's result, once the
   * change is on disk. If the function throws, nothing is written.
   */
  transact<Result>(body: (tx: Transaction) => Sync<Result>, options?: TransactionOptions): Promise<Result> {
    refuseInTransaction("transact");
    return this.#started().transact(body, options);
  }

  #started(): Runner {
    return (this.#runner ??= new Runner(this.#room));
  }
}
