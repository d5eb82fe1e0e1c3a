import type { Implementation, Later } from "../../api/implementation.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { Collection } from "./collection.js";
import { room as declaration } from "./declaration.js";
import { Leaderboard } from "./leaderboard.js";
import { getDocument, listDocuments, readAround, readTop } from "./reads.js";
import { RoomCalls } from "./room-calls.js";
import type { Step, Transaction } from "./transaction.js";
import { RoomStore } from "./typed-store.js";
import { DocumentCodec } from "./values/document-codec.js";

/** Converting a larger document takes time that is no fault of the script's, so the guard does not count it. */
const LARGE_BYTES = 64 * 1024;
const SECONDS_FOR_CONVERSION = 10;

function implementForLua(room: RoomContext): Implementation<typeof declaration> {
  const script = room.runtime.script!;
  const calls = new RoomCalls(room);
  const { store } = calls;
  const codec = DocumentCodec.forLua(script, room.settings.limits.depth);
  /** Lua knows each by its index. */
  const declared: (Collection | Leaderboard)[] = [];
  const ids = new Map<Collection | Leaderboard, number>();
  const transactions = new Map<number, Transaction>();
  let lastTransaction = 0;

  const collection = (id: number): Collection => declared[id] as Collection;
  const board = (id: number): Leaderboard => declared[id] as Leaderboard;

  /** Equal declarations get the same id, so that a reload sees no edit in them. */
  function idOf(each: Collection | Leaderboard): number {
    if (!ids.has(each)) ids.set(each, declared.push(each) - 1);
    return ids.get(each)!;
  }

  function convert<Result>(body: () => Result, sizeOf: (result: Result) => number): Result {
    return script.vm.guard.extend(SECONDS_FOR_CONVERSION, body, (result) => sizeOf(result) > LARGE_BYTES);
  }

  function later<Result>(start: () => Promise<Result>): Later<Result> {
    return (deliver) =>
      void calls.read(start).then(deliver, (error: Error) => deliver(undefined, error.message));
  }

  /** Ends a wait of `start` or `finish`. */
  function onStep(id: number, done: Parameters<Later<Step>>[0]): Parameters<Transaction["start"]>[0] {
    return (step, error) => {
      if (step !== true) transactions.delete(id);
      done(step, error?.message);
    };
  }

  return {
    defineCollection(name, type, migration, isShared, message) {
      // In a reload's dry run, only the script has the new protocol.
      const { protocol } = script.snapshot;
      return idOf(
        Collection.define(protocol, { name, type, migration, isShared }, (format) =>
          codec.encode(format, message as number | undefined, "Default"),
        ),
      );
    },
    defineBoard: (name, options) => idOf(Leaderboard.define(name, options ?? {})),
    migrationOf: (id) => collection(id).migration,
    decode: (id, bytes, migration, catalogEntry) =>
      convert(
        () => codec.decode(collection(id), { bytes, migration, catalogEntry }),
        () => bytes.length,
      ),
    encode: (id, document) =>
      convert(
        () => codec.encode(collection(id).format, document as number, collection(id).name),
        ({ length }) => length,
      ),
    afterMigration: (id, migration, catalogEntry, document) =>
      convert(
        () => codec.afterMigration(collection(id), migration, catalogEntry, document as number),
        () => Infinity,
      ),

    check: (id) => store.check(declared[id], script.snapshot),
    fetch: (id, key) => later(getDocument(store, collection(id), key)),
    page: (id, options) => later(listDocuments(store, collection(id), options)),
    top: (id, count, options) => later(readTop(store, board(id), count, options)),
    around: (id, key, count, options) => later(readAround(store, board(id), key, count, options)),
    standing(id, key, options) {
      const read = readAround(store, board(id), key, 0, options);
      return later(async () => (await read()).at(0));
    },
    period: (id, options) => board(id).choosePeriod(store.now(), options),

    begin(once) {
      transactions.set(lastTransaction + 1, calls.begin(once));
      return ++lastTransaction;
    },
    start: (id) => (done) => transactions.get(id)!.start(onStep(id, done)),
    load: (id) => (done) => transactions.get(id)!.load((step, error) => done(step, error?.message)),
    read: (id, owner, key, creates) =>
      convert(
        () => transactions.get(id)!.read(collection(owner), key, creates),
        (found) => found?.bytes?.length ?? 0,
      ) ?? {},
    write: (id, slot, owner, bytes) =>
      convert(
        () => transactions.get(id)!.write(slot, collection(owner), bytes),
        () => bytes.length,
      ),
    delete: (id, owner, key) => transactions.get(id)!.delete(declared[owner], key),
    submit: (id, owner, key, score) => transactions.get(id)!.submit(board(owner), key, score),
    keepResults: (id, results) => transactions.get(id)!.keepResults(results),
    finish: (id, commits) => (done) => transactions.get(id)!.finish(commits, onStep(id, done)),
  };
}

export const store = defineRoomService(declaration, implementForLua, (room) => ({
  /** The game's collections and leaderboards. */
  store: new RoomStore(room),
}));
