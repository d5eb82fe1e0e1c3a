// The page's half of the client: it draws and reads input, and knows no rules. Lua calls it as `View`.

import { callback, defineHost, fn, type FromLua, list, optional } from "tidewire/host";

const CARD = { suit: "string", rank: "integer" } as const;
const PLAYER = {
  name: "string",
  cards: "integer",
  tricks: "integer",
  away: "boolean",
  played: optional(CARD),
} as const;
const SEAT = {
  you: PLAYER,
  rival: PLAYER,
  hand: list(CARD),
  your_turn: "boolean",
  won: "boolean?",
  seconds_left: "number",
  has_begun: "boolean",
} as const;
const ROW = { uid: "integer", rank: "integer", name: "string", wins: "integer", losses: "integer" } as const;
const STANDINGS = { top: list(ROW), own: ROW } as const;
const URGENT_SECONDS = 5;

const byId = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;
let turn = { endsAt: 0, isYours: false };
let play = (_index: number): void => {};

function make(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function show(screen: string, status: string): void {
  document.body.dataset.screen = screen;
  byId("status").textContent = status;
}

function face(tag: string, { suit, rank }: FromLua<typeof CARD>): HTMLElement {
  return make(tag, `card ${suit}`, "JQKA"[rank - 11] ?? String(rank), make("b", "", suit));
}

function showClock(): void {
  const seconds = Math.ceil((turn.endsAt - performance.now()) / 1000);
  const text = turn.isYours ? `A card is played for you in ${seconds} s` : `${seconds} s`;
  byId("clock").textContent = seconds > 0 ? text : "";
  byId("clock").classList.toggle("urgent", seconds <= URGENT_SECONDS);
}

function showStandings({ top, own }: FromLua<typeof STANDINGS>): void {
  const rows = top.some(({ uid }) => uid === own.uid) ? top : [...top, own];
  byId("standings").replaceChildren(
    ...rows.map(({ uid, rank, name, wins, losses }) => {
      const cells = [rank || "–", name, wins, losses].map((cell) => make("td", "", `${cell}`));
      return make("tr", uid === own.uid ? "own" : "", ...cells);
    }),
  );
}

function showSeat(seat: FromLua<typeof SEAT>, playable: number[]): void {
  const { you, rival, hand, your_turn, won } = seat;
  if (won !== undefined) show("match over", won ? "You won!" : `${rival.name} won.`);
  else if (!seat.has_begun) show("match", `Waiting for ${rival.name} to come…`);
  else show("match", your_turn ? "Your turn" : "Wait…");
  turn = { endsAt: performance.now() + seat.seconds_left * 1000, isYours: your_turn };
  showClock();
  byId("rival").textContent = `${rival.name}${rival.away ? " (away)" : ""} · ${rival.tricks}`;
  byId("you").textContent = `${you.name} · ${you.tricks}`;
  byId("backs").replaceChildren(...Array.from({ length: rival.cards }, () => make("div", "card back")));
  byId("trick").replaceChildren(
    ...[rival, you].map(({ played }) => (played ? face("div", played) : make("div", "card gap"))),
  );
  const buttons = hand.map((card, i) =>
    Object.assign(face("button", card), { disabled: !playable.includes(i + 1), onclick: () => play(i + 1) }),
  );
  byId("hand").replaceChildren(...buttons);
}

setInterval(showClock, 250);

export default defineHost({
  expose: {
    View: {
      Show: fn(["string", "string"], show),
      ShowStandings: fn([STANDINGS], showStandings),
      ShowSeat: fn([SEAT, list("integer")], showSeat),
      OnSignIn: fn([callback(["string", "string"])], (signIn) => {
        byId("sign-in").onsubmit = (event) => {
          event.preventDefault();
          signIn(byId<HTMLInputElement>("name").value, byId<HTMLInputElement>("password").value);
          // The form comes back after a sign-out, perhaps for someone else.
          byId<HTMLInputElement>("password").value = "";
        };
      }),
      OnPlay: fn([callback(["integer"])], (listener) => void (play = listener)),
      OnClick: fn(["string", callback([])], (id, listener) => byId(id).addEventListener("click", listener)),
    },
  },
});
