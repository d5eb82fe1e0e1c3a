import { join } from "node:path";
import { z } from "zod";
import { listRecordings, readHeader } from "../../recording/list.js";
import { route, textInput } from "../context.js";

const MOST_LISTED = 100;

/** Lists the recordings in this process's folder. It gives none of their content, which has players' data. */
export const recordings = route({
  input: z.object({ search: textInput(200).default("") }),
  async run({ search }, { recordingsFolder: folder }) {
    // A file's name has the room's, with a dash for any other character than a letter or a digit.
    const wanted = search.replace(/[^\w-]+/g, "-").toLowerCase();
    const files = (await listRecordings(folder)).filter(({ name }) => name.toLowerCase().includes(wanted));
    const listed = files.slice(0, MOST_LISTED).map(async (file) => {
      const header = await readHeader(join(folder, file.name), file);
      const startedAt = header && header.origin + header.openedAt;
      return { ...file, room: header?.lease.name, kind: header?.lease.kind, startedAt };
    });
    return { folder, count: files.length, files: await Promise.all(listed) };
  },
});
