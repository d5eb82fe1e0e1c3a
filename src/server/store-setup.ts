// Gives a server its store, and stops a start or a reload whose code would misread what is stored.

import { InputError } from "../core/js/input-error.js";
import { VirtualTime } from "../core/time/virtual-time.js";
import { type Game, isScript } from "../game/game.js";
import { randomInt31 } from "../script/random.js";
import { locate } from "../services/store/database/location.js";
import { Store, type StoreOptions } from "../services/store/store.js";
import { MAIN, planOf } from "./kinds.js";
import type { CreateRuntime } from "./room/context.js";
import { Rooms } from "./rooms.js";

const NOT_SHARED =
  "each process of a cluster would have a store of its own. Give them all the same --store: a PostgreSQL " +
  "database, or an SQLite file if they run on one machine";

export function createStore(
  folder: string,
  { store, redis }: { store?: string; redis?: string },
  options: Pick<StoreOptions, "scheduler" | "settings" | "log">,
): Store {
  const refusal = redis !== undefined && store === undefined ? NOT_SHARED : undefined;
  return new Store({
    ...options,
    location: locate(folder, store, options.log),
    random: randomInt31,
    refusal,
  });
}

/** A store that only checks declarations, and keeps the first that it refuses. Its time stands still. */
class TrialStore extends Store {
  problem: string | undefined;

  override check(...declaration: Parameters<Store["check"]>): void {
    try {
      super.check(...declaration);
    } catch (error) {
      this.problem ??= (error as Error).message;
      throw error;
    }
  }

  override open(): Promise<never> {
    return new Promise(() => undefined);
  }
}

/** Runs the top level of these kinds of room, and nothing more, on a server that nobody can reach. */
function tryTopLevels(real: Store, game: Game, createRuntime: CreateRuntime, kinds: string[]): void {
  const { scheduler } = new VirtualTime();
  const log = (): void => undefined;
  const store = new TrialStore({ ...real.options, scheduler, log });
  for (const [name, entry] of real.catalog.entries) store.catalog.entries.set(name, entry);
  const rooms = new Rooms({
    game,
    scheduler,
    log,
    store,
    random: randomInt31,
    isDev: false,
    createRuntime(room) {
      const runtime = createRuntime(room);
      const load = runtime.load.bind(runtime);
      runtime.load = () => {
        try {
          if (kinds.includes(room.lease.kind)) load(() => undefined);
        } catch {
          // Any other failure is reported when a real room starts.
        }
        runtime.dispose();
      };
      return runtime;
    },
  });
  for (const kind of kinds.filter((name) => name !== MAIN))
    rooms.open({
      ...planOf(kind, game.settings.rooms[kind]),
      name: `${kind}:trial`,
      epoch: 0,
      handoffEpoch: 0,
    });
  if (store.problem !== undefined) throw new InputError(store.problem);
}

function mentionsStore({ files }: Game): boolean {
  const isServerScript = (path: string): boolean => isScript(path) && !path.startsWith("client/");
  return [...files].some(([path, bytes]) => isServerScript(path) && Buffer.from(bytes).includes("DS.Store"));
}

/**
 * Each room checks the collections that it declares. Only a script can tell whether a changed message has its
 * migration, so in case of doubt this also tries the kinds of room that are not about to do so themselves.
 */
function checkOtherKinds(
  store: Store,
  game: Game,
  luaRooms: CreateRuntime | undefined,
  checked: string[],
): void {
  const kinds = Object.keys(game.settings.rooms).filter((kind) => !checked.includes(kind));
  if (luaRooms === undefined || kinds.length === 0) return;
  const isInDoubt =
    store.options.refusal === undefined ? !store.catalog.fits(game.protocol) : mentionsStore(game);
  if (isInDoubt) tryTopLevels(store, game, luaRooms, kinds);
}

export async function checkStoreAtStart(
  ...[store, ...rest]: Parameters<typeof checkOtherKinds>
): Promise<void> {
  const [game] = rest;
  if (game.settings.accounts !== false && store.options.refusal !== undefined)
    throw new InputError(`The game has accounts, and ${store.options.refusal}.`);
  const { refusal, location } = store.options;
  // Starting without that file would lift every ban in it.
  if (refusal !== undefined && location.exists())
    throw new InputError(`The game has a store in ${location.name}, and ${refusal}.`);
  await store.loadCatalog().catch((error: Error) => {
    throw new InputError(`Cannot open the store ${store.options.location.name}: ${error.message}`);
  });
  checkOtherKinds(store, ...rest);
}

/** While the database is down, the catalog that was last read has to do. Each write is checked again anyway. */
export async function checkStoreAtReload(
  ...[store, ...rest]: Parameters<typeof checkOtherKinds>
): Promise<void> {
  await store.loadCatalog().catch(() => undefined);
  checkOtherKinds(store, ...rest);
}
