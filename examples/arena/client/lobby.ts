// The lobby's party, chat, friends, mail and board. What players write only ever becomes a text node.

import { asyncCallback, fn, type FromLua, list } from "tidewire/host";
import { byId, element } from "./menus.js";

const NOTICE_MS = 4000;
const KEPT_LINES = 100;

const FRIEND = { uid: "integer", name: "string", online: "boolean" } as const;
const LINE = { uid: "integer", name: "string", text: "string" } as const;
const OVERVIEW = {
  name: "string",
  friends: list(FRIEND),
  requests: list(FRIEND),
  partner: "integer",
  inviter: "integer",
  letters: list({ id: "integer", sender: "string", text: "string", coins: "integer", time: "integer" }),
  standings: list({ rank: "integer", uid: "integer", name: "string", points: "integer", prize: "integer" }),
} as const;

// Each action resolves with whether it has worked.
const PLAIN = asyncCallback([], "boolean");
const WITH_PLAYER = asyncCallback([{ uid: "integer" }], "boolean");
const ACTIONS = {
  refresh: PLAIN,
  befriend: WITH_PLAYER,
  accept: WITH_PLAYER,
  unfriend: WITH_PLAYER,
  invite: WITH_PLAYER,
  joinParty: WITH_PLAYER,
  leaveParty: PLAIN,
  search: PLAIN,
  cancelSearch: PLAIN,
  say: asyncCallback([{ text: "string" }], "boolean"),
  takeLetter: asyncCallback([{ id: "integer" }], "boolean"),
  sendLetter: asyncCallback([{ to: "integer", text: "string", coins: "integer" }], "boolean"),
} as const;

type Overview = FromLua<typeof OVERVIEW>;

let actions: FromLua<typeof ACTIONS>;
let noticeTimer: number | undefined;

function button(text: string, className: string, act: () => Promise<boolean>): HTMLElement {
  const made = element("button", className, text);
  made.addEventListener("click", () => void act());
  return made;
}

function row(className: string, title: string, detail: string, ...rest: (Node | string)[]): HTMLElement {
  const text = element("span", "", element("b", "", title), element("small", "", detail));
  return element("li", `row ${className}`, text, ...rest);
}

function onSubmit(id: string, act: (field: (name: string) => string) => Promise<boolean>): void {
  const form = byId(id) as HTMLFormElement;
  const submit = form.querySelector("button")!;
  async function send(): Promise<void> {
    const data = new FormData(form);
    submit.disabled = true;
    if (await act((name) => data.get(name) as string)) form.reset();
    submit.disabled = false;
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    void send();
  });
}

function tabButtons(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>("[data-tab]")];
}

function openTab(chosen: HTMLElement): void {
  for (const tab of tabButtons()) {
    tab.setAttribute("aria-pressed", `${tab === chosen}`);
    byId(tab.dataset.tab!).hidden = tab !== chosen;
  }
  // The server does not say when other players earn points.
  if (chosen.dataset.tab === "board") void actions.refresh();
}

function listen(given: typeof actions): void {
  actions = given;
  for (const tab of tabButtons()) tab.addEventListener("click", () => openTab(tab));
  byId("search").addEventListener("click", () => void actions.search());
  byId("cancel").addEventListener("click", () => void actions.cancelSearch());
  onSubmit("say", (field) => actions.say({ text: field("text") }));
  onSubmit("befriend", (field) => actions.befriend({ uid: Number(field("uid")) }));
  onSubmit("write", (field) =>
    actions.sendLetter({ to: Number(field("to")), text: field("text"), coins: Number(field("coins")) }),
  );
}

function showParty({ name, friends, partner, inviter }: Overview): void {
  const other = friends.find(({ uid }) => uid === (partner || inviter));
  const show = (text: string, ...buttons: HTMLElement[]): void =>
    byId("party").replaceChildren(element("span", "", text), ...buttons);
  if (other === undefined) show(`You are ${name}. Invite a friend to your party.`);
  else if (partner !== 0)
    show(`Your partner is ${other.name}.`, button("Leave", "quiet", actions.leaveParty));
  else
    show(
      `${other.name} invites you to a party.`,
      button("Join", "", () => actions.joinParty(other)),
    );
}

function showFriends({ friends, requests, partner }: Overview): void {
  const asking = requests.map((other) =>
    row(
      "request",
      other.name,
      "wants to be friends",
      button("Accept", "", () => actions.accept(other)),
      button("Decline", "quiet", () => actions.unfriend(other)),
    ),
  );
  const known = friends
    .toSorted((a, b) => Number(b.online) - Number(a.online))
    .map((friend) => {
      const status = friend.online ? "online" : "offline";
      const line = row(status, friend.name, friend.uid === partner ? `${status}, in your party` : status);
      if (friend.online && partner === 0) line.append(button("Invite", "", () => actions.invite(friend)));
      if (friend.uid !== partner) line.append(button("Remove", "quiet", () => actions.unfriend(friend)));
      return line;
    });
  byId("contacts").replaceChildren(...asking, ...known);
}

function showMail({ letters, friends }: Overview): void {
  const rows = letters.toReversed().map((letter) => {
    const take = () => actions.takeLetter(letter);
    const detail = `${letter.sender}, ${new Date(letter.time).toLocaleDateString()}`;
    const end =
      letter.coins > 0 ? button(`Take ● ${letter.coins}`, "gold", take) : button("Delete", "quiet", take);
    return row("", letter.text, detail, end);
  });
  byId("letters").replaceChildren(...rows);
  const select = byId("to") as HTMLSelectElement;
  const options = friends.map(
    ({ uid, name }) => new Option(name, `${uid}`, false, select.value === `${uid}`),
  );
  select.replaceChildren(new Option("To…", ""), ...options);
}

function showBoard(ownUid: number, { standings }: Overview): void {
  const rows = standings.map(({ rank, uid, name, points, prize }) => {
    const line = row(uid === ownUid ? "own" : "", name, points === 1 ? "1 point" : `${points} points`);
    line.prepend(element("i", "", `${rank}`));
    if (prize > 0) line.append(element("b", "coin", `${prize}`));
    return line;
  });
  byId("places").replaceChildren(...rows);
}

function showOverview(ownUid: number, overview: Overview): void {
  byId("number").textContent = `${ownUid}`;
  const counts: Record<string, number> = { friends: overview.requests.length, mail: overview.letters.length };
  for (const { dataset } of tabButtons()) dataset.count = `${counts[dataset.tab!] ?? 0}`;
  showParty(overview);
  showFriends(overview);
  showMail(overview);
  showBoard(ownUid, overview);
}

function showChat(ownUid: number, lines: FromLua<typeof LINE>[], replaces: boolean): void {
  const log = byId("lines");
  if (replaces) log.replaceChildren();
  for (const { uid, name, text } of lines) {
    const isOther = uid !== 0 && uid !== ownUid;
    const speaker = isOther
      ? button(name, "name", () => actions.befriend({ uid }))
      : element("b", "name", name);
    log.prepend(element("li", uid === 0 ? "announcement" : "", speaker, " ", element("bdi", "", text)));
  }
  while (log.children.length > KEPT_LINES) log.lastChild!.remove();
}

function showSearch(isSearching: boolean): void {
  byId("search").hidden = isSearching;
  byId("cancel").hidden = !isSearching;
}

function notify(text: string): void {
  byId("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => byId("notice").replaceChildren(), NOTICE_MS);
}

export const LobbyView = {
  OnActions: fn([ACTIONS], (given) => listen(given)),
  Show: fn(["integer", OVERVIEW], (uid, overview) => showOverview(uid, overview)),
  ShowChat: fn(["integer", list(LINE), "boolean"], (uid, lines, replaces) => showChat(uid, lines, replaces)),
  ShowSearch: fn(["boolean"], (isSearching) => showSearch(isSearching)),
  Notify: fn(["string"], (text) => notify(text)),
};
