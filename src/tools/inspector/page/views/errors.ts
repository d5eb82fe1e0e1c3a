import { call, type Result } from "../call.js";
import { make, updateChildren } from "../dom.js";
import { counted, whole } from "../format.js";
import type { View } from "../view.js";
import {
  addBody,
  badge,
  card,
  facts,
  faint,
  heading,
  isolated,
  link,
  mono,
  note,
  playerLink,
  roomLink,
  table,
  timeAgo,
} from "../widgets.js";

type Group = Result<"errors">["groups"][number];

function originOf({ source, release }: Group): string {
  if (source === "room") return "The server's rooms";
  return release === undefined ? "Clients that are not installed" : `Release ${release}`;
}

/** The server comes first, and then the newest release. */
function rankOf({ source, release = Number.MAX_SAFE_INTEGER - 1 }: Group): number {
  return source === "room" ? Number.MAX_SAFE_INTEGER : release;
}

function idOf({ source, release, place }: Group): string {
  return `${source} ${release ?? ""} ${place}`;
}

function summaryOf({ text, place }: Group): string {
  return text.split("\n", 1)[0].replace(`${place}: `, "");
}

function list(groups: Group[]): HTMLElement[] {
  if (groups.length === 0)
    return [card([], note("No room or client has had an error since the processes started."))];
  const origins = new Set(groups.toSorted((first, second) => rankOf(second) - rankOf(first)).map(originOf));
  return [...origins].map((origin) => {
    const own = groups.filter((group) => originOf(group) === origin);
    return card(
      [
        origin,
        faint(
          counted(
            own.reduce((sum, { count }) => sum + count, 0),
            "report",
          ),
        ),
      ],
      table(own, "", [
        {
          title: "Place",
          cell: (group) => link(mono(group.place), "errors", { group: idOf(group) }),
          style: "rest",
        },
        {
          title: "Latest error",
          cell: (group) => [
            ...(group.source === "rollback" ? [badge("rolled back", "error"), " "] : []),
            isolated(summaryOf(group)),
          ],
          style: "rest",
        },
        { title: "Reports", cell: ({ count }) => whole(count), style: "number" },
        { title: "Last seen", cell: ({ lastAt }) => timeAgo(lastAt), style: "number" },
      ]),
    );
  });
}

function detail(group: Group | undefined): HTMLElement[] {
  if (group === undefined) return [card([], note("No process remembers this error any more."))];
  const { source, count, firstAt, lastAt, room, uids, text } = group;
  return [
    card(
      [
        mono(group.place),
        ...(source === "rollback" ? [badge("kept the release from starting", "error")] : []),
      ],
      facts({
        From: originOf(group),
        Reports: whole(count),
        "First seen": timeAgo(firstAt),
        "Last seen": timeAgo(lastAt),
        "Latest room": room === undefined ? undefined : roomLink(room),
        "Latest players": uids.length === 0 ? undefined : make("span", "bar", ...uids.map(playerLink)),
      }),
      make("pre", "", text),
    ),
    note(source === "room" ? "" : "A client has sent this text, and a player can write anything in it."),
  ];
}

export const view: View = {
  name: "errors",
  title: "Errors",
  route: "errors",
  open(page, parameters) {
    const chosen = parameters.get("group");
    page.append(
      heading("Errors", chosen === null ? faint("Since each process started") : link("All errors", "errors")),
    );
    const body = addBody(page);
    return async () => {
      const { groups } = await call("errors", {});
      updateChildren(
        body,
        chosen === null ? list(groups) : detail(groups.find((group) => idOf(group) === chosen)),
      );
    };
  },
};
