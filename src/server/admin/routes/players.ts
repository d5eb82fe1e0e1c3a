import { z } from "zod";
import { LONGEST_REASON } from "../../../services/admin/access.js";
import { Accounts } from "../../../services/accounts/accounts.js";
import { foldCase } from "../../../services/accounts/names.js";
import { accounts, searchNames } from "../../../services/accounts/tables.js";
import { findPlayer } from "../../../services/store/own-tables.js";
import { StoreError } from "../../../services/store/store-error.js";
import type { Sql } from "../../../services/store/database/database.js";
import type { Store } from "../../../services/store/store.js";
import { route, textInput, uidInput } from "../context.js";
import { MOST_LISTED } from "../questions.js";
import { describeStoreProblem, Unavailable } from "../route.js";

const MOST_ACCOUNTS = 50;

/** One row of what the accounts' tables export for a player. */
type AccountRow = { createdAt?: string; kind?: string; name?: string; id?: string };

/** While the store is down, an operator must still find a player's session, and be able to end it. */
async function readIfUp<Result>(
  store: Store,
  read: (sql: Sql) => Promise<Result>,
): Promise<{ found?: Result; storeProblem?: string }> {
  try {
    return store.exists() ? { found: await store.read(read) } : {};
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    return { storeProblem: describeStoreProblem(error) };
  }
}

export const players = route({
  input: z.strictObject({ search: textInput(200).default(""), room: z.string().optional() }),
  async run({ search: given, room }, { cluster, rooms: { store } }) {
    const search = given.trim();
    const { answers, silent } = await cluster.askAll("players", { search: search.toLowerCase(), room });
    const online = answers
      .flatMap(({ process, answer }) => answer.rows.map((row) => ({ ...row, process })))
      .sort((first, second) => second.joinedAt - first.joinedAt)
      .slice(0, MOST_LISTED);
    const { found: named = [], storeProblem } =
      search === "" || room !== undefined
        ? {}
        : await readIfUp(store, (sql) => searchNames(sql, foldCase(search.normalize("NFKC")), MOST_ACCOUNTS));
    return {
      online,
      count: answers.reduce((sum, { answer }) => sum + answer.count, 0),
      accounts: named.filter(({ uid }) => !online.some((row) => row.uid === uid)),
      storeProblem,
      silent,
    };
  },
});

export const player = route({
  input: z.strictObject({ uid: uidInput }),
  async run({ uid }, { cluster, rooms: { store, access } }) {
    const { answers, silent } = await cluster.askAll("player", { uid });
    const found = answers.find(({ answer }) => answer !== undefined);
    const { found: stored, storeProblem } = await readIfUp(store, (sql) =>
      Promise.all([accounts.exportPlayer(sql, uid) as Promise<AccountRow[]>, findPlayer(sql, uid)]),
    );
    const [rows, documents] = stored ?? [[], []];
    const account = {
      createdAt: Date.parse(rows.at(0)?.createdAt ?? ""),
      name: rows.find(({ kind }) => kind === "name")?.name,
      devices: rows.filter(({ kind }) => kind === "device" || kind === "session").length,
      services: rows.flatMap(({ id }) => id ?? []),
    };
    return {
      uid,
      online: found === undefined ? null : { ...found.answer!, process: found.process },
      account: rows.length === 0 ? null : account,
      ban: access.banOf(uid) ?? null,
      documents: documents
        .slice(0, MOST_LISTED)
        .map(({ value, ...address }) => ({ ...address, value: JSON.parse(value) as object })),
      documentCount: documents.length,
      storeProblem,
      silent,
    };
  },
});

export const kick = route({
  input: z.strictObject({ uid: uidInput, reason: textInput(LONGEST_REASON).default("") }),
  isAct: true,
  async run({ uid, reason }, { cluster }) {
    const { answers, silent } = await cluster.askAll("kick", { uid, reason: reason || "kicked" });
    const wasOnline = answers.some(({ answer }) => answer);
    if (!wasOnline && silent.length > 0)
      throw new Unavailable(`The player may be in a process that has not answered: ${silent.join(", ")}.`);
    return { wasOnline };
  },
});

export const resetPassword = route({
  input: z.strictObject({ uid: uidInput, name: textInput(200).optional() }),
  isAct: true,
  run: ({ uid, name }, { rooms }) => rooms.shared(Accounts).resetPassword(uid, name),
});

export const revoke = route({
  input: z.strictObject({ uid: uidInput }),
  isAct: true,
  async run({ uid }, { rooms }) {
    await rooms.shared(Accounts).revoke(uid);
    return {};
  },
});
