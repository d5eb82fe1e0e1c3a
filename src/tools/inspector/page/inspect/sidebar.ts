import type { PredictionRow, Truncated, Update } from "../../api.js";
import { byId, make, updateChildren } from "../dom.js";
import { counted, duration } from "../format.js";

/** Round trips from here on are coloured. */
const SLOW_MS = { warn: 100, error: 250 };
/** In characters. */
const WIDEST_ROOM_COLUMN = 14;

/** What the rest of the page is about. */
export interface Scope {
  room?: string;
  uid?: number;
}

/** The rooms and players, of which one can be chosen. */
export class Sidebar {
  scope: Scope = {};
  private longestName = 0;
  readonly search = byId<HTMLInputElement>("search");

  constructor(private readonly onChoice: () => void) {
    byId("inspect")
      .querySelector("nav")!
      .addEventListener("click", ({ target }) => {
        const chosen = (target as Element).closest("button");
        if (chosen === null) return;
        const { room, uid } = chosen.dataset;
        const isPlayer = uid !== undefined && Number(uid) !== this.scope.uid;
        this.choose({ room, uid: isPlayer ? Number(uid) : undefined });
      });
  }

  choose(scope: Scope): void {
    this.scope = scope;
    this.onChoice();
  }

  show({ rooms, players, totals, target }: Update): void {
    const { room, uid } = this.scope;
    const namesRooms = room === undefined && totals.rooms > 1;
    document.body.classList.toggle("many-rooms", namesRooms);
    this.longestName = Math.max(this.longestName, ...rooms.rows.map(({ name }) => name.length + 1));
    document.body.style.setProperty("--longest-room", String(Math.min(this.longestName, WIDEST_ROOM_COLUMN)));
    const hasKinds = rooms.rows.some(({ kind }) => kind !== "main");
    const roomChoices = rooms.rows.map(({ name, kind, players: count, worstRoundTrip }) =>
      choice({ room: name }, name === room, [
        span(name),
        span(String(count), "faint"),
        delay(worstRoundTrip),
        make("small", "", hasKinds ? kind : ""),
      ]),
    );
    if (room !== undefined && target === undefined)
      roomChoices.unshift(choice({ room }, true, [span(room), span(""), span("closed", "faint")]));
    updateChildren(byId("rooms"), [
      choice({}, room === undefined, [span("All rooms"), span(String(totals.players), "faint")]),
      ...roomChoices,
      ...rest(rooms),
    ]);

    const playerChoices = players.rows.map((player) =>
      choice({ room: player.room, uid: String(player.uid) }, player.uid === uid, [
        span(String(player.uid)),
        span(""),
        player.isAway ? span("away", "warn") : delay(player.roundTrip),
        Object.assign(make("small", "", namesRooms ? `${player.room} ` : "", player.account), {
          title: player.account,
        }),
        ...predictionLines(player.prediction),
      ]),
    );
    if (room !== undefined && uid !== undefined && target?.uids.includes(uid) !== true)
      playerChoices.unshift(
        choice({ room, uid: String(uid) }, true, [span(String(uid)), span(""), span("left", "faint")]),
      );
    const nobody = playerChoices.length === 0 ? [make("p", "faint", "Nobody")] : [];
    updateChildren(byId("players"), [...playerChoices, ...nobody, ...rest(players)]);
  }
}

function span(text: string, className = ""): HTMLElement {
  return make("span", className, text);
}

function choice(data: Record<string, string>, isChosen: boolean, cells: HTMLElement[]): HTMLElement {
  const element = make("button", "", ...cells);
  Object.assign(element.dataset, data);
  return Object.assign(element, { ariaPressed: String(isChosen), title: data.room ?? "" });
}

function delay(roundTrip: number | undefined): HTMLElement {
  if (roundTrip === undefined) return span("–", "faint");
  const className = roundTrip >= SLOW_MS.error ? "error" : roundTrip >= SLOW_MS.warn ? "warn" : "good";
  return span(duration(roundTrip), className);
}

function predictionLines(prediction: PredictionRow | undefined): HTMLElement[] {
  if (prediction === undefined) return [];
  const { buffer, lateShare, corrections, latestCorrection } = prediction;
  const latest = corrections === 0 ? "" : `, last ${latestCorrection.toFixed(2)} m`;
  return [
    make("small", "", `input buffer ${Math.round(buffer)} ms, ${Math.round(lateShare * 100)}% late`),
    make("small", "", counted(corrections, "correction") + latest),
  ];
}

function rest({ more }: Truncated<unknown>): HTMLElement[] {
  return more === 0 ? [] : [make("p", "faint", `${more} more: search to find them`)];
}
