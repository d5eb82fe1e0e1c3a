import { call, type Result } from "../call.js";
import { ask, type Field } from "../dialog.js";
import { button, updateChildren } from "../dom.js";
import { dateAndTime } from "../format.js";
import type { View } from "../view.js";
import { addBody, card, heading, isolated, note, playerLink, table, timeAgo } from "../widgets.js";

const MOST_LISTED = 200;
const HOUR = 3600;
const DURATIONS: [string, string][] = [
  [`${HOUR}`, "1 hour"],
  [`${24 * HOUR}`, "1 day"],
  [`${7 * 24 * HOUR}`, "7 days"],
  [`${30 * 24 * HOUR}`, "30 days"],
  ["", "Until it is lifted"],
];

export function endOf({ expiresAt }: Result<"ban">): string {
  return expiresAt === null ? "it is lifted" : dateAndTime(expiresAt);
}

export function askToBan(uid?: number): void {
  const who: Field[] = uid === undefined ? [{ name: "uid", label: "UID", type: "integer" }] : [];
  ask({
    title: uid === undefined ? "Ban a player" : `Ban player ${uid}`,
    text: "The player's session ends, and no room takes the player until the ban does.",
    fields: [
      ...who,
      { name: "reason", label: "What the player is told", isOptional: true },
      { name: "seconds", label: "For", choices: DURATIONS, value: `${24 * HOUR}`, isOptional: true },
    ],
    confirm: "Ban",
    isDangerous: true,
    async submit(values) {
      const seconds = values.seconds === "" ? undefined : Number(values.seconds);
      const ban = await call("ban", { uid: uid ?? Number(values.uid), reason: values.reason, seconds });
      return `Player ${ban.uid} is banned until ${endOf(ban)}.`;
    },
  });
}

export function askToUnban(uid: number): void {
  ask({
    title: `Unban player ${uid}`,
    text: "The player can join again at once.",
    confirm: "Unban",
    submit: () => call("unban", { uid }).then(() => `Player ${uid} can join again.`),
  });
}

export const view: View = {
  name: "bans",
  title: "Bans",
  route: "bans",
  open(page) {
    page.append(
      heading(
        "Bans",
        button("Ban a player…", () => askToBan(), "danger"),
      ),
    );
    const body = addBody(page);
    return async () => {
      const { bans } = await call("bans", { most: MOST_LISTED });
      const list = table(bans, "Nobody is banned.", [
        { title: "UID", cell: ({ uid }) => playerLink(uid) },
        { title: "Reason", cell: ({ reason }) => isolated(reason), style: "wrapped" },
        { title: "Banned", cell: ({ bannedAt }) => timeAgo(bannedAt) },
        { title: "Until", cell: endOf },
        { title: "", cell: ({ uid }) => button("Unban…", () => askToUnban(uid)), style: "number" },
      ]);
      const rest =
        bans.length < MOST_LISTED
          ? []
          : [note(`These are the latest ${MOST_LISTED}. A player's page shows any other.`)];
      updateChildren(body, [card([], list), ...rest]);
    };
  },
};
