import { z } from "zod";
import { LONGEST_REASON } from "../../../services/admin/access.js";
import { readAudit, readBans } from "../../../services/admin/tables.js";
import { requireStore, route, textInput, uidInput } from "../context.js";

const most = z.int().min(1).max(10_000).default(200);

export const bans = route({
  input: z.strictObject({ most }),
  run: async (input, { rooms: { store } }) => ({
    bans: store.exists() ? await store.read((sql) => readBans(sql, store.now(), input.most)) : [],
  }),
});

export const ban = route({
  input: z.strictObject({
    uid: uidInput,
    seconds: z.number().optional(),
    reason: textInput(LONGEST_REASON).optional(),
  }),
  isAct: true,
  async run({ uid, ...terms }, context) {
    const { access } = context.rooms;
    const made = access.makeBan(uid, terms);
    requireStore(context);
    await access.ban(made);
    return made;
  },
});

export const unban = route({
  input: z.strictObject({ uid: uidInput }),
  isAct: true,
  async run({ uid }, context) {
    requireStore(context);
    return { wasBanned: await context.rooms.access.unban(uid) };
  },
});

export const startMaintenance = route({
  input: z.strictObject({
    message: textInput(LONGEST_REASON).default(""),
    allowed: z.array(uidInput).max(1000).default([]),
  }),
  isAct: true,
  async run(input, context) {
    const { access } = context.rooms;
    const maintenance = { ...input, startedAt: access.maintenance?.startedAt ?? requireStore(context).now() };
    await access.setMaintenance(maintenance);
    return maintenance;
  },
});

export const endMaintenance = route({
  input: z.strictObject({}),
  isAct: true,
  async run(_, context) {
    requireStore(context);
    await context.rooms.access.setMaintenance(undefined);
    return {};
  },
});

export const audit = route({
  input: z.strictObject({ uid: uidInput.optional(), before: z.int().optional(), most }),
  async run(input, context) {
    const store = requireStore(context);
    const entries = store.exists() ? await store.read((sql) => readAudit(sql, input)) : [];
    return { entries: entries.map((entry) => ({ ...entry, details: JSON.parse(entry.details) as object })) };
  },
});
