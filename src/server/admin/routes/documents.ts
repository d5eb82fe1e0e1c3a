import { z } from "zod";
import { InputError } from "../../../core/js/input-error.js";
import { editDocument as edit, readDocument } from "../../../services/store/operator.js";
import { readCatalog } from "../../../services/store/own-tables.js";
import { requireStore, route, textInput } from "../context.js";

const address = { collection: textInput(200), key: z.union([z.string(), z.int()]).transform(String) };

export const collections = route({
  input: z.strictObject({}),
  async run(_, { rooms: { store } }) {
    const names = store.exists() ? [...(await store.read(readCatalog)).keys()] : [];
    return { collections: names.filter((name) => !name.startsWith("$")) };
  },
});

export const document = route({
  input: z.strictObject(address),
  async run({ collection, key }, context) {
    const store = requireStore(context);
    const stored = store.exists() ? await store.read((sql) => readDocument(sql, collection, key)) : undefined;
    if (stored === undefined) throw new InputError(`${collection} has no document ${JSON.stringify(key)}.`);
    return { collection, key, version: stored.version, value: JSON.parse(stored.json!) as object };
  },
});

export const editDocument = route({
  input: z.strictObject({ ...address, version: z.int(), value: z.record(z.string(), z.unknown()) }),
  isAct: true,
  async run(input, context, caller) {
    const { collection, key } = input;
    const store = requireStore(context);
    caller.addToAudit({ uid: uidInKey(key) });
    const { before, after } = await edit(store, input);
    caller.addToAudit({ before: JSON.parse(before.json!) as object });
    return { collection, key, version: after.version, value: JSON.parse(after.json!) as object };
  },
});

/** The key of a player's document starts with the UID. */
function uidInKey(key: string): number | undefined {
  const uid = Number(/^(-?\d{1,10})(\/|$)/.exec(key)?.[1]);
  return uid === (uid | 0) ? uid : undefined;
}
