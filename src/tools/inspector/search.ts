import type { Body, MessageRow } from "./api.js";
import { decode } from "./payloads.js";
import { rowOf } from "./rows.js";
import { shorten } from "./text.js";
import type { Exchange, Payload } from "./traffic.js";

const PREVIEW_CHARACTERS = 160;
const SEARCHED_CHARACTERS = 4000;
/** A larger message is decoded only when it is opened. */
const LARGEST_PREVIEWED_BYTES = 16 * 1024;

/** What one search may decode, in all and of one kind of message, so that a flood does not stall the game. */
const DECODED_BYTES = { all: 384 * 1024, ofOneKind: 128 * 1024 };
const OVERHEAD_BYTES = 200;

/** One pass of a filter over messages. */
export class Search {
  /** Whether the decoding budget ran out, so that some messages were matched by their names alone. */
  hasSkipped = false;
  private readonly wanted: string[];
  private readonly unwanted: string[];
  private readonly spentByName = new Map<string, number>();
  private spent = 0;

  /** `budgetFactor` multiplies the budget. */
  constructor(
    filter: string,
    private readonly budgetFactor: number,
  ) {
    const words = filter.toLowerCase().split(/\s+/);
    this.wanted = words.filter((word) => /^[^-]/.test(word));
    this.unwanted = words.filter((word) => /^-./.test(word)).map((word) => word.slice(1));
  }

  /** Returns the message's row if the message matches the filter. */
  match(exchange: Exchange): MessageRow | undefined {
    const { wanted, unwanted } = this;
    const row = rowOf(exchange);
    const { name, room, reply } = row;
    let text =
      `${name} ${room} ${row.players === 1 ? row.uid : ""} ${reply?.status ?? ""} ${reply?.body?.name ?? ""}`.toLowerCase();
    const isIn = (word: string): boolean => text.includes(word);
    if (unwanted.some(isIn)) return undefined;
    text += this.read(exchange, row);
    if (reply?.body !== undefined) text += this.read(exchange.reply!, reply.body);
    return wanted.every(isIn) && !unwanted.some(isIn) ? row : undefined;
  }

  /** Gives the body its preview, and returns the text to search. */
  private read(payload: Payload, body: Body): string {
    if (body.size > LARGEST_PREVIEWED_BYTES || !this.spend(body)) return "";
    const hasWords = this.wanted.length + this.unwanted.length > 0;
    const { text } = decode(payload, hasWords ? SEARCHED_CHARACTERS : PREVIEW_CHARACTERS, "line");
    body.text = shorten(text, PREVIEW_CHARACTERS);
    return ` ${text.toLowerCase()}`;
  }

  private spend({ name, size }: Body): boolean {
    const ofKind = this.spentByName.get(name) ?? 0;
    if (
      this.spent > this.budgetFactor * DECODED_BYTES.all ||
      ofKind > this.budgetFactor * DECODED_BYTES.ofOneKind
    ) {
      this.hasSkipped = true;
      return false;
    }
    this.spentByName.set(name, ofKind + size + OVERHEAD_BYTES);
    this.spent += size + OVERHEAD_BYTES;
    return true;
  }
}
