import { z } from "zod";
import { type ErrorGroup, keyOfGroup } from "../../error-groups.js";
import { route } from "../context.js";

function merge(first: ErrorGroup, second: ErrorGroup): ErrorGroup {
  const [earlier, later] = first.lastAt < second.lastAt ? [first, second] : [second, first];
  return {
    ...later,
    count: first.count + second.count,
    firstAt: Math.min(first.firstAt, second.firstAt),
    uids: [...new Set([...later.uids, ...earlier.uids])],
  };
}

export const errors = route({
  input: z.strictObject({}),
  async run(_, { cluster }) {
    const { answers, silent } = await cluster.askAll("errors", null);
    const groups = new Map<string, ErrorGroup>();
    for (const group of answers.flatMap(({ answer }) => answer)) {
      const other = groups.get(keyOfGroup(group));
      groups.set(keyOfGroup(group), other === undefined ? group : merge(other, group));
    }
    return { groups: [...groups.values()].sort((first, second) => second.count - first.count), silent };
  },
});
