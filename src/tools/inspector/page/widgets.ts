// The parts that the views are made of. Every string becomes a text node.

import { make } from "./dom.js";
import { ago, dateAndTime } from "./format.js";
import { refresh } from "./polling.js";

export type Content = Node | string;

export interface Column<Row> {
  title: string;
  cell(row: Row): Content | Content[];
  /** A `rest` column takes the spare width and cuts its text short, and a `wrapped` one shows all of it. */
  style?: "number" | "rest" | "wrapped";
}

export function link(
  content: Content,
  view: string,
  parameters: Record<string, string> = {},
): HTMLAnchorElement {
  const query = new URLSearchParams(parameters).toString();
  return Object.assign(make("a", "", content), { href: `#${view}${query && "?"}${query}` });
}

export function playerLink(uid: number): HTMLElement {
  return link(String(uid), "player", { uid: String(uid) });
}

export function roomLink(room: string): HTMLElement {
  return link(isolated(room), "players", { room });
}

/** For what a player has written, which must not reorder the text around it. */
export function isolated(text: string): HTMLElement {
  return make("bdi", "", text);
}

export function faint(text: string): HTMLElement {
  return make("span", "faint", text);
}

export function mono(text: string): HTMLElement {
  return make("span", "mono", text);
}

export function badge(text: string, color: "good" | "warn" | "error" | "faint"): HTMLElement {
  return make("span", `badge ${color}`, text);
}

export function timeAgo(time: number): HTMLElement {
  return Object.assign(make("span", "", ago(time)), { title: dateAndTime(time) });
}

export function heading(title: Content, ...tools: Content[]): HTMLElement {
  return make("div", "bar", make("h2", "", title), ...tools);
}

/** The first part of the title is at the left, and the others are at the right. */
export function card(title: Content[], ...content: Content[]): HTMLElement {
  const [first, ...tools] = title;
  return make(
    "section",
    "card",
    ...(title.length === 0 ? [] : [make("h3", "", make("span", "", first), ...tools)]),
    ...content,
  );
}

export function note(text: string): HTMLElement {
  return make("p", "faint", text);
}

export function table<Row>(rows: Row[], ifEmpty: string, columns: Column<Row>[]): HTMLElement {
  if (rows.length === 0) return note(ifEmpty);
  const cells = (row: Row): HTMLElement[] =>
    columns.map((column) => make("td", column.style ?? "", ...[column.cell(row)].flat()));
  return make(
    "table",
    "",
    make("thead", "", make("tr", "", ...columns.map(({ title, style = "" }) => make("th", style, title)))),
    make("tbody", "", ...rows.map((row) => make("tr", "", ...cells(row)))),
  );
}

/** A fact without a value is left out. */
export function facts(values: Record<string, Content | undefined>): HTMLElement {
  const rows = Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : [make("dt", "", name), make("dd", "", value)],
  );
  return make("dl", "", ...rows);
}

export function searchBox(placeholder: string): HTMLInputElement {
  return Object.assign(make("input", ""), {
    type: "search",
    placeholder,
    ariaLabel: placeholder,
    oninput: refresh,
  });
}

/** Adds the part of a page that each update draws again. */
export function addBody(page: HTMLElement): HTMLElement {
  return page.appendChild(make("div", "stack"));
}
