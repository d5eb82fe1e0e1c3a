import { call } from "../call.js";
import { make, updateChildren } from "../dom.js";
import { counted, duration } from "../format.js";
import type { View } from "../view.js";
import {
  addBody,
  badge,
  card,
  faint,
  heading,
  isolated,
  link,
  note,
  playerLink,
  roomLink,
  searchBox,
  table,
  timeAgo,
} from "../widgets.js";

const UID = /^-?\d{1,10}$/;

export const view: View = {
  name: "players",
  title: "Players",
  route: "players",
  open(page, parameters) {
    const room = parameters.get("room") ?? undefined;
    const search = searchBox("Find by UID, name, address or room");
    search.onkeydown = ({ key }) => {
      if (key === "Enter" && UID.test(search.value.trim())) playerLink(Number(search.value)).click();
    };
    page.append(
      heading(room === undefined ? "Players" : make("span", "", "Players in ", isolated(room)), search),
    );
    search.focus();
    const body = addBody(page);
    return async () => {
      const words = search.value.trim();
      const { online, count, accounts, storeProblem } = await call("players", { search: words, room });
      const isOtherUid = UID.test(words) && !online.some(({ uid }) => uid === Number(words));
      const others = [...(isOtherUid ? [{ uid: Number(words), name: undefined }] : []), ...accounts];
      const rest = count > online.length ? `The latest ${online.length}; search for the others` : "";
      const cards = [
        card(
          [
            `${counted(count, "player")} online`,
            room === undefined ? faint(rest) : link("All rooms", "players"),
          ],
          table(online, words === "" ? "Nobody is playing." : "Nobody who is playing matches that.", [
            { title: "UID", cell: ({ uid }) => playerLink(uid) },
            { title: "Name", cell: ({ name }) => isolated(name ?? ""), style: "wrapped" },
            { title: "Room", cell: (row) => roomLink(row.room), style: "rest" },
            { title: "Release", cell: ({ release }) => String(release ?? "") },
            { title: "Address", cell: ({ address }) => address },
            {
              title: "Round trip",
              cell: ({ isAway, roundTrip }) =>
                isAway ? badge("away", "warn") : roundTrip === undefined ? "" : duration(roundTrip),
              style: "number",
            },
            { title: "Joined", cell: ({ joinedAt }) => timeAgo(joinedAt), style: "number" },
          ]),
        ),
      ];
      if (others.length > 0)
        cards.push(
          card(
            ["Other matches"],
            table(others, "", [
              { title: "UID", cell: ({ uid }) => playerLink(uid) },
              {
                title: "Name",
                cell: ({ name }) => (name === undefined ? faint("Look this UID up") : isolated(name)),
                style: "wrapped",
              },
            ]),
          ),
        );
      if (storeProblem !== undefined) cards.push(card(["Players who are offline"], note(storeProblem)));
      updateChildren(body, cards);
    };
  },
};
