import { INT32_MAX } from "../../../../core/settings.js";
import { call } from "../call.js";
import { updateChildren } from "../dom.js";
import { counted, whole } from "../format.js";
import type { View } from "../view.js";
import { addBody, badge, card, faint, heading, mono, roomLink, searchBox, table } from "../widgets.js";

export const view: View = {
  name: "rooms",
  title: "Rooms",
  route: "rooms",
  open(page) {
    const search = searchBox("Find a room by name or kind");
    page.append(heading("Rooms", search));
    const body = addBody(page);
    return async () => {
      const { rooms, count } = await call("rooms", { search: search.value });
      updateChildren(body, [
        card(
          [
            counted(count, "room"),
            faint(count > rooms.length ? `The fullest ${rooms.length}; search for the others` : ""),
          ],
          table(rooms, "No room has that name or kind.", [
            { title: "Name", cell: ({ name }) => roomLink(name), style: "rest" },
            { title: "Kind", cell: ({ kind }) => kind },
            {
              title: "State",
              cell: ({ state, isLocked }) =>
                state !== "open"
                  ? badge(state, "warn")
                  : isLocked
                    ? badge("locked", "faint")
                    : badge("open", "good"),
            },
            {
              title: "Players",
              cell: ({ players, capacity }) => [
                whole(players),
                faint(capacity < INT32_MAX ? ` of ${whole(capacity)}` : ""),
              ],
              style: "number",
            },
            { title: "Process", cell: ({ process }) => mono(process) },
          ]),
        ),
      ]);
    };
  },
};
