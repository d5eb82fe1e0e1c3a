import { basename, resolve } from "node:path";
import { z } from "zod";
import { Matchmaker } from "../../../services/matchmaker/matchmaker.js";
import { ACT_SECONDS } from "../cluster-view.js";
import { route, textInput } from "../context.js";
import { MOST_LISTED } from "../questions.js";

/** Adds up the numbers of the rows that have the same key. */
function sumBy<Key extends string, Row extends Record<Key, string>>(key: Key, rows: Row[]): Row[] {
  const sums = new Map<string, Record<string, string | number>>();
  for (const row of rows) {
    const sum = sums.get(row[key]) ?? {};
    for (const [name, value] of Object.entries<string | number>(row))
      sum[name] = typeof value === "number" ? Number(sum[name] ?? 0) + value : value;
    sums.set(row[key], sum);
  }
  return [...sums.values()] as Row[];
}

export const about = route({
  input: z.strictObject({}),
  run: (_, { folder, rooms, routeNames }) => ({
    game: basename(resolve(folder)),
    isDev: rooms.isDev,
    process: rooms.bus.id,
    routes: routeNames,
  }),
});

export const overview = route({
  input: z.strictObject({}),
  async run(_, { cluster, rooms }) {
    const [{ answers, silent }, queues = []] = await Promise.all([
      cluster.askAll("status", null),
      rooms.shared(Matchmaker).describeQueues(),
    ]);
    return {
      processes: answers.map(({ process, answer: { kinds, releases: _releases, ...status } }) => ({
        id: process,
        ...status,
        rooms: kinds.reduce((sum, kind) => sum + kind.rooms, 0),
        players: kinds.reduce((sum, kind) => sum + kind.players, 0),
      })),
      silent,
      kinds: sumBy(
        "kind",
        answers.flatMap(({ answer }) => answer.kinds),
      ),
      releases: sumBy(
        "release",
        answers.flatMap(({ answer }) => answer.releases),
      ),
      queues,
      maintenance: rooms.access.maintenance ?? null,
    };
  },
});

const listRooms = route({
  input: z.strictObject({ search: textInput(200).default("") }),
  async run({ search }, { cluster }) {
    const { answers, silent } = await cluster.askAll("rooms", { search: search.trim().toLowerCase() });
    const rows = answers.flatMap(({ process, answer }) => answer.rows.map((row) => ({ ...row, process })));
    rows.sort((first, second) => second.players - first.players || first.name.localeCompare(second.name));
    const count = answers.reduce((sum, { answer }) => sum + answer.count, 0);
    return { rooms: rows.slice(0, MOST_LISTED), count, silent };
  },
});
export { listRooms as rooms };

export const announce = route({
  input: z.strictObject({ text: textInput(1000).min(1) }),
  isAct: true,
  async run(input, { cluster }) {
    const { answers, silent } = await cluster.askAll("announce", input);
    const total = (name: "rooms" | "players"): number =>
      answers.reduce((sum, { answer }) => sum + answer[name], 0);
    return { rooms: total("rooms"), players: total("players"), silent };
  },
});

export const reload = route({
  input: z.strictObject({}),
  isAct: true,
  async run(_, { cluster }) {
    const { answers, silent } = await cluster.askAll("reload", null, ACT_SECONDS);
    return { processes: answers.map(({ process, answer }) => ({ id: process, ...answer })), silent };
  },
});
