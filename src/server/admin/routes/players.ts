import { z } from "zod";
import { LONGEST_REASON } from "../../../services/admin/access.js";
import { Accounts } from "../../../services/accounts/accounts.js";
import { foldCase } from "../../../services/accounts/names.js";
import { accounts, searchNames } from "../../../services/accounts/tables.js";
import { findPlayer } from "../../../services/store/own-tables.js";
import { StoreError } from "../../../services/store/store-error.js";
import { route, textInput, uidInput } from "../context.js";
import { MOST_LISTED } from "../questions.js";
import { Unavailable } from "../route.js";

const MOST_ACCOUNTS = 50;

/** One row of what the accounts' tables export for a player. */
type AccountRow = { createdAt?: string; kind?: string; name?: string; id?: string };

export const players = route({
  input: z.strictObject({ search: textInput(200).default(""), room: z.string().optional() }),
  async run({ search: given, room }, { cluster, rooms: { store } }) {
    const search = given.trim();
    const { answers, silent } = await cluster.askAll("players", { search: search.toLowerCase(), room });
    const online = answers
      .flatMap(({ process, answer }) => answer.rows.map((row) => ({ ...row, process })))
      .sort((first, second) => second.joinedAt - first.joinedAt)
      .slice(0, MOST_LISTED);
    const named =
      search === "" || room !== undefined || !store.exists()
        ? []
        : await store.read((sql) => searchNames(sql, foldCase(search.normalize("NFKC")), MOST_ACCOUNTS));
    return {
      online,
      count: answers.reduce((sum, { answer }) => sum + answer.count, 0),
      accounts: named.filter(({ uid }) => !online.some((row) => row.uid === uid)),
      silent,
    };
  },
});

export const player = route({
  input: z.strictObject({ uid: uidInput }),
  async run({ uid }, { cluster, rooms: { store, access } }) {
    const { answers, silent } = await cluster.askAll("player", { uid });
    const found = answers.find(({ answer }) => answer !== undefined);
    let [rows, documents]: [AccountRow[], Awaited<ReturnType<typeof findPlayer>>] = [[], []];
    let storeProblem: string | undefined;
    try {
      if (store.exists())
        [rows, documents] = await store.read((sql) =>
          Promise.all([accounts.exportPlayer(sql, uid), findPlayer(sql, uid)]),
        );
    } catch (error) {
      // The operator must still see the session, and be able to end it.
      if (!(error instanceof StoreError)) throw error;
      storeProblem = `The store has failed: ${error.message}`;
    }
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
