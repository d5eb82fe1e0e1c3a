import type { Detail, Part } from "../../api.js";
import { call } from "../call.js";
import { button, byId, make } from "../dom.js";
import { counted, duration, timeOfDay } from "../format.js";

/** A longer text is not coloured, which takes an element for each string. */
const LONGEST_COLOURED = 20_000;
const MOST_UIDS = 20;

/** All of the chosen message and of its reply. */
export class DetailPane {
  private readonly pane = byId("detail");
  private number: number | undefined;
  private awaitsReply = false;

  constructor(private readonly onEdit: (detail: Detail) => void) {}

  async open(number: number): Promise<void> {
    this.number = number;
    this.awaitsReply = false;
    const detail = await call("detail", { number }).catch((error: Error) => error);
    if (this.number !== number) return;
    if (detail instanceof Error) return this.pane.replaceChildren(make("p", "error", detail.message));
    this.awaitsReply = detail.row.direction === "request" && detail.row.reply === undefined;
    const parts = this.render(detail);
    // While a reply is awaited, what has been selected or scrolled stays.
    const isShown = this.awaitsReply && this.pane.dataset.number === String(number);
    if (!isShown) this.pane.replaceChildren(...parts);
    this.pane.dataset.number = String(number);
  }

  async refresh(): Promise<void> {
    if (this.awaitsReply) await this.open(this.number!);
  }

  private render(detail: Detail): HTMLElement[] {
    const { row, uids, message, reply } = detail;
    const isPush = row.direction.endsWith("push");
    const players =
      uids.slice(0, MOST_UIDS).join(", ") + (uids.length > MOST_UIDS ? `, … (${uids.length})` : "");
    const facts = [
      `${row.direction} ${isPush ? "to" : "from"} ${players} in ${row.room}`,
      timeOfDay(row.time),
      counted(row.size, "byte"),
      ...(row.isInjected ? ["sent from here"] : []),
    ];
    const parts = [
      make(
        "h2",
        "",
        make("span", isPush ? "out" : "in", message.name),
        message.isWhole ? button("Edit and send", () => this.onEdit(detail)) : "",
        saveButton(row.number, "message", message),
      ),
      make("p", "faint", facts.join(" · ")),
      renderText(message),
    ];
    if (row.reply === undefined)
      return this.awaitsReply ? [...parts, make("h2", "warn", "Waiting for the reply…")] : parts;
    const { code, status, after } = row.reply;
    const outcome = [
      `reply with ${status} (${code}) after ${duration(after)}`,
      reply ? counted(reply.size, "byte") : "no body",
    ];
    return [
      ...parts,
      make(
        "h2",
        "",
        make("span", code === 0 ? "good" : "error", reply?.name ?? status),
        reply ? saveButton(row.number, "reply", reply) : "",
      ),
      make("p", "faint", outcome.join(" · ")),
      ...(reply ? [renderText(reply)] : []),
    ];
  }
}

function renderText({ text }: Part): HTMLElement {
  if (text.length > LONGEST_COLOURED) return make("pre", "", text);
  const pieces = text.split(/("(?:[^"\\]|\\.)*")/);
  const coloured = pieces.map((piece, index) =>
    index % 2 === 0 ? piece : make("span", pieces[index + 1].startsWith(":") ? "key" : "string", piece),
  );
  return make("pre", "", ...coloured);
}

function saveButton(number: number, part: "message" | "reply", { name }: Part): HTMLElement {
  async function save(): Promise<void> {
    const base64 = await call("bytes", { number, part });
    const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
    Object.assign(make("a", ""), { href, download: `${name}.bin` }).click();
    URL.revokeObjectURL(href);
  }
  const element = button(
    "Save",
    () => void save().catch((error: Error) => element.replaceWith(make("small", "", error.message))),
  );
  return Object.assign(element, { title: "Its bytes, as they were sent" });
}
