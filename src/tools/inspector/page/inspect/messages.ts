import { type Body, type MessageUpdate, type MessageQuery, type MessageRow, MOST_ROWS } from "../../api.js";
import { byId, isAtEnd, keepLast, make, scrollToEnd } from "../dom.js";
import { duration, size, timeOfDay } from "../format.js";

/** The notice of a flood stays this long after the last, so that it does not flicker. */
const NOTICE_MS = 2000;

/** The live list. It follows the newest message, and pauses when it is scrolled away from that. */
export class MessageList {
  private readonly list = byId("messages");
  private readonly words = byId<HTMLInputElement>("words");
  private readonly only = byId<HTMLSelectElement>("only");
  private pause: "by button" | "by scrolling" | undefined;
  /** The revision up to which the list is complete. */
  private since = 0;
  /** What came before this was cleared away. */
  private clearedAt = 0;
  private chosen: number | undefined;
  private partialAt = -Infinity;

  constructor(
    private readonly onChoice: (number: number) => void,
    private readonly onNewQuery: () => void,
  ) {
    const { list } = this;
    this.words.oninput = this.only.onchange = () => this.restart();
    byId("pause").onclick = () => this.setPause(this.pause === undefined ? "by button" : undefined);
    byId("clear").onclick = () => {
      this.clearedAt = this.since;
      list.replaceChildren();
    };
    // Not a click, since the row may have moved on before the button is let go.
    list.onpointerdown = ({ target }) => this.chooseRow((target as Element).closest(".message"));
    list.onkeydown = (event) => this.step(event);
    let lastTop = 0;
    list.onscroll = () => {
      if (isAtEnd(list)) this.setPause(this.pause === "by button" ? this.pause : undefined);
      else if (list.scrollTop < lastTop) this.setPause(this.pause ?? "by scrolling");
      lastTop = list.scrollTop;
    };
  }

  /** Fills the list again, for another filter or scope. */
  restart(): void {
    this.since = 0;
    this.onNewQuery();
  }

  query(uid: number | undefined): MessageQuery | undefined {
    if (this.pause !== undefined && this.since > 0) return undefined;
    return { since: this.since, uid, words: this.words.value, only: this.only.value as MessageQuery["only"] };
  }

  show({ rows, gone, revision, isPartial }: MessageUpdate): void {
    const { list } = this;
    if (this.since === 0) list.replaceChildren();
    else if (this.pause !== undefined) return;
    this.since = revision;
    if (isPartial) this.partialAt = performance.now();
    byId("partial").hidden = performance.now() - this.partialAt > NOTICE_MS;
    for (const number of gone) list.querySelector(`[data-number="${number}"]`)?.remove();
    if (rows.length === 0) return;
    for (const row of rows) if (row.number > this.clearedAt) this.place(row);
    keepLast(list, MOST_ROWS);
    scrollToEnd(list);
  }

  choose(number: number): void {
    this.chosen = number;
    for (const row of this.list.children) row.ariaSelected = String(numberOf(row) === number);
    this.onChoice(number);
  }

  private chooseRow(row: Element | null): void {
    if (row !== null) this.choose(numberOf(row));
  }

  private step(event: KeyboardEvent): void {
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    const current = this.list.querySelector('[aria-selected="true"]');
    const next =
      current === null
        ? this.list.lastElementChild
        : event.key === "ArrowUp"
          ? current.previousElementSibling
          : current.nextElementSibling;
    this.chooseRow(next);
    next?.scrollIntoView({ block: "nearest" });
  }

  private setPause(pause: MessageList["pause"]): void {
    if (pause === this.pause) return;
    this.pause = pause;
    const isPaused = pause !== undefined;
    Object.assign(byId("pause"), {
      textContent: isPaused ? "Resume" : "Pause",
      ariaPressed: String(isPaused),
    });
    if (!isPaused) scrollToEnd(this.list);
  }

  /** A row comes again when its reply has come. */
  private place(row: MessageRow): void {
    const element = render(row);
    element.ariaSelected = String(row.number === this.chosen);
    let before = this.list.lastElementChild;
    while (before !== null && numberOf(before) > row.number) before = before.previousElementSibling;
    if (before === null) this.list.prepend(element);
    else if (numberOf(before) === row.number) before.replaceWith(element);
    else before.after(element);
  }
}

function numberOf(row: Element): number {
  return Number((row as HTMLElement).dataset.number);
}

function render(row: MessageRow): HTMLElement {
  const side = row.direction.endsWith("push") ? "out" : "in";
  const arrow = side === "in" ? "↑" : row.direction === "push" ? "↓" : "⇣";
  const who = row.players > 1 ? `${row.players} players` : String(row.uid);
  const element = make(
    "div",
    "message",
    make("span", "faint", timeOfDay(row.time)),
    make("span", "room faint", row.room),
    Object.assign(make("span", "", make("b", side, arrow), ` ${who}`), {
      title: `${row.direction}, in ${row.room}`,
    }),
    make(
      "span",
      row.direction === "request" ? "" : "wide",
      row.isInjected ? make("i", "", "✎ ") : "",
      ...renderBody(row, side),
    ),
    row.direction === "request" ? make("span", "", ...renderReply(row.reply)) : "",
    make("span", "faint", size(row.size)),
  );
  element.role = "option";
  element.dataset.number = String(row.number);
  return element;
}

function renderBody({ name, text }: Body, className: string): (Node | string)[] {
  return [make("b", className, name), " ", text ?? make("span", "faint", "choose it to decode")];
}

function renderReply(reply: MessageRow["reply"]): (Node | string)[] {
  if (reply === undefined) return [make("span", "warn", "waiting…")];
  const { code, status, after, body } = reply;
  const outcome =
    code === 0 && body !== undefined ? "" : make("b", code === 0 ? "good" : "error", `${status} `);
  return [
    make("span", "faint", `${duration(after)} `),
    outcome,
    ...(body === undefined ? [] : renderBody(body, "good")),
  ];
}
