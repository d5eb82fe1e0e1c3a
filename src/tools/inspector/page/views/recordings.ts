import { call } from "../call.js";
import { updateChildren } from "../dom.js";
import { counted, dateAndTime, size, span } from "../format.js";
import type { View } from "../view.js";
import { addBody, card, faint, heading, isolated, link, mono, note, searchBox, table } from "../widgets.js";

export const view: View = {
  name: "recordings",
  title: "Recordings",
  route: "recordings",
  open(page) {
    const search = searchBox("Find a recording by its room or date");
    page.append(heading("Recordings", search));
    const body = addBody(page);
    let canReplay: boolean | undefined;
    return async () => {
      canReplay ??= (await call("about", {})).routes.includes("openReplay");
      const { folder, count, files } = await call("recordings", { search: search.value });
      updateChildren(body, [
        card(
          [
            counted(count, "recording"),
            faint(count > files.length ? `The newest ${files.length}; search for the others` : ""),
          ],
          table(
            files,
            search.value === ""
              ? "There are none. `serve --record KIND` makes them."
              : "None has that in its name.",
            [
              {
                title: "Room",
                cell: ({ name, room = "(unreadable)" }) =>
                  canReplay ? link(isolated(room), "replay", { name }) : isolated(room),
                style: "rest",
              },
              { title: "Kind", cell: ({ kind = "" }) => kind },
              {
                title: "Started",
                cell: ({ startedAt }) => (startedAt === undefined ? "" : dateAndTime(startedAt)),
              },
              {
                title: "Length",
                cell: ({ startedAt, changedAt }) =>
                  startedAt === undefined ? "" : span(changedAt - startedAt),
                style: "number",
              },
              { title: "Bytes", cell: ({ bytes }) => size(bytes), style: "number" },
              { title: "File", cell: ({ name }) => mono(name) },
            ],
          ),
        ),
        note(`They are in ${folder}. \`tidewire replay FILE\` runs one again.`),
      ]);
    };
  },
};
