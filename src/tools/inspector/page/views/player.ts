import { call, type Result } from "../call.js";
import { ask, tell } from "../dialog.js";
import { button, make, updateChildren } from "../dom.js";
import { counted, dateAndTime, duration } from "../format.js";
import type { View } from "../view.js";
import {
  addBody,
  badge,
  card,
  facts,
  heading,
  isolated,
  mono,
  note,
  roomLink,
  table,
  timeAgo,
} from "../widgets.js";
import { auditTable } from "./audit.js";
import { askToBan, askToUnban, endOf } from "./bans.js";
import { askToRun, playerParameter } from "./commands.js";
import { documentCard } from "./documents.js";

const LATEST_ACTS = 20;
const SCORES = "$scores/";

type Player = Result<"player">;

function kick(uid: number): void {
  ask({
    title: `Kick player ${uid}`,
    text: "The session ends. The player can join again.",
    fields: [{ name: "reason", label: "What the player is told", isOptional: true }],
    confirm: "Kick",
    isDangerous: true,
    submit: async ({ reason }) =>
      (await call("kick", { uid, reason })).wasOnline ? "Kicked." : "The player had left.",
  });
}

function resetPassword({ uid, account }: Player): void {
  ask({
    title: `Reset the password of player ${uid}`,
    text: "The account gets a new password, which you see once. All its devices are signed out, and its session ends.",
    fields: [{ name: "name", label: "The account's name", value: account?.name }],
    confirm: "Reset",
    isDangerous: true,
    async submit(values) {
      const { name, password } = await call("resetPassword", { uid, name: values.name });
      tell(`The new password of ${name}`, "Give it to the player. It is kept nowhere.", password);
    },
  });
}

function revoke({ uid, account }: Player): void {
  const hasWayIn = account!.name !== undefined || account!.services.length > 0;
  ask({
    title: `Revoke the credentials of player ${uid}`,
    text: `Every device loses its credential, and the session ends. ${
      hasWayIn
        ? "The player can sign in again."
        : "This account has no password, so nobody can get into it until you set one."
    }`,
    confirm: "Revoke",
    isDangerous: true,
    submit: () => call("revoke", { uid }).then(() => "Every device is signed out."),
  });
}

function sessionCard({ uid, online }: Player): HTMLElement {
  if (online === null) return card(["Session"], note("The player is offline."));
  return card(
    ["Session", button("Kick…", () => kick(uid), "danger")],
    facts({
      Room: roomLink(online.room),
      Joined: timeAgo(online.joinedAt),
      Address: online.address,
      "Round trip": online.roundTrip === undefined ? undefined : duration(online.roundTrip),
      Release: online.release?.toString(),
      Process: mono(online.process),
    }),
  );
}

function accountCard(player: Player): HTMLElement {
  const { account } = player;
  if (account === null) return card(["Account"], note(player.storeProblem ?? "No account has this UID."));
  return card(
    [
      "Account",
      button("Reset password…", () => resetPassword(player)),
      button("Revoke…", () => revoke(player)),
    ],
    facts({
      Name: account.name === undefined ? "none" : isolated(account.name),
      Created: dateAndTime(account.createdAt),
      "Signed in on": counted(account.devices, "device"),
      Services: account.services.length === 0 ? undefined : isolated(account.services.join(", ")),
    }),
  );
}

function banCard({ uid, ban }: Player): HTMLElement {
  if (ban === null)
    return card(["Ban", button("Ban…", () => askToBan(uid), "danger")], note("The player is not banned."));
  return card(
    ["Ban", button("Change…", () => askToBan(uid)), button("Unban…", () => askToUnban(uid))],
    facts({ Reason: isolated(ban.reason || "none"), Since: dateAndTime(ban.bannedAt), Until: endOf(ban) }),
  );
}

function title({ uid, account, online, ban }: Player): HTMLElement {
  const name = account?.name ?? online?.name;
  const presence =
    online === null
      ? badge("offline", "faint")
      : online.isAway
        ? badge("away", "warn")
        : badge("online", "good");
  const named = name === undefined ? [`Player ${uid}`] : [isolated(name), make("span", "faint", String(uid))];
  return make("span", "bar", ...named, presence, ...(ban === null ? [] : [badge("banned", "error")]));
}

function storeCards({ documents, documentCount, storeProblem }: Player): HTMLElement[] {
  const scores = documents.filter(({ collection }) => collection.startsWith(SCORES));
  const cards = documents.filter((each) => !scores.includes(each)).map(documentCard);
  if (cards.length === 0)
    cards.push(card(["Documents"], note(storeProblem ?? "The store has no document of this player.")));
  if (documentCount > documents.length)
    cards.push(note(`The player has ${documentCount} documents. The Documents tab opens the others.`));
  if (scores.length === 0) return cards;
  const list = table(scores, "", [
    { title: "Leaderboard and period", cell: ({ collection }) => collection.slice(SCORES.length) },
    { title: "Key", cell: ({ key }) => isolated(key) },
    { title: "Score", cell: ({ value }) => String((value as { score: number }).score), style: "number" },
  ]);
  return [...cards, card(["Scores"], list)];
}

export const view: View = {
  name: "player",
  title: "Players",
  route: "player",
  open(page, parameters) {
    const uid = Number(parameters.get("uid"));
    const body = addBody(page);
    return async () => {
      const [player, { commands }, acts] = await Promise.all([
        call("player", { uid }),
        call("commands", {}),
        call("audit", { uid, most: LATEST_ACTS }).then(
          ({ entries }) => auditTable(entries, "No operator has done anything to this player."),
          (error: Error) => note(error.message),
        ),
      ]);
      const buttons = commands
        .filter((command) => playerParameter(command) !== undefined)
        .map((command) =>
          Object.assign(
            button(`${command.name}…`, () => askToRun(command, uid)),
            { title: command.description },
          ),
        );
      updateChildren(body, [
        heading(title(player), ...buttons),
        make("div", "columns", sessionCard(player), accountCard(player), banCard(player)),
        ...storeCards(player),
        card(["What operators have done"], acts),
      ]);
    };
  },
};
