import { InputError } from "../../core/js/input-error.js";
import { SUCCESS } from "../../core/rpc/net-error.js";
import { type Detail, type MessageUpdate, type MessageQuery, type MessageRow, MOST_ROWS } from "./api.js";
import { History } from "./history.js";
import { decode } from "./payloads.js";
import { hasBody, rowOf } from "./rows.js";
import { Search } from "./search.js";
import type { Exchange, Traffic } from "./traffic.js";

const DETAIL_CHARACTERS = 100_000;
/** The first page of a list is built only once, so its search may decode this many times as much. */
const NEW_LIST_FACTOR = 8;

/** Turns the recorded traffic into a page's rows. */
export class MessageFeed {
  /**
   * The rows that pages have been sent. They are kept so that a row of a paused list can be opened after the
   * history has evicted it.
   */
  private readonly listed = new History<Exchange>({ items: 4 * MOST_ROWS, bytes: 16 * 2 ** 20 });

  constructor(private readonly traffic: Traffic) {}

  /** Returns the newest matching rows that have been added or changed since the query's revision. */
  read(room: string | undefined, query: MessageQuery): MessageUpdate {
    const { since } = query;
    const search = new Search(query.words, since === 0 ? NEW_LIST_FACTOR : 1);
    const hasChanged = (exchange: Exchange): boolean =>
      exchange.revision > since && isInScope(exchange, room, query);
    // A listed request may have been evicted from the history by the time its reply comes.
    const changed =
      since === 0 ? [] : this.listed.items.filter((listed) => listed.number <= since && hasChanged(listed));
    const found: [Exchange, MessageRow][] = [];
    const gone: number[] = [];
    for (const exchange of new Set([
      ...changed,
      ...this.traffic.history.items.filter(hasChanged).reverse(),
    ])) {
      const row = search.match(exchange);
      if (row === undefined && exchange.number <= since) gone.push(exchange.number);
      if (row !== undefined && found.push([exchange, row]) === MOST_ROWS) break;
    }
    found.sort(([first], [second]) => first.number - second.number);
    for (const [exchange] of found) this.listed.add(exchange);
    return {
      rows: found.map(([, row]) => row),
      gone,
      revision: this.traffic.revision,
      isPartial: search.hasSkipped || (since > 0 && found.length === MOST_ROWS),
    };
  }

  detail(number: number): Detail {
    const exchange = this.find(number);
    const { reply, uids } = exchange;
    return {
      row: rowOf(exchange),
      uids,
      message: decode(exchange, DETAIL_CHARACTERS, "lines"),
      reply: hasBody(reply) ? decode(reply, DETAIL_CHARACTERS, "lines") : undefined,
    };
  }

  find(number: number): Exchange {
    const isIt = (exchange: Exchange): boolean => exchange.number === number;
    const exchange = this.listed.items.find(isIt) ?? this.traffic.history.items.find(isIt);
    if (exchange === undefined) throw new InputError("That message is no longer kept.");
    return exchange;
  }
}

function isInScope(exchange: Exchange, room: string | undefined, { uid, only }: MessageQuery): boolean {
  if (room !== undefined && exchange.room !== room) return false;
  if (uid !== undefined && !exchange.uids.includes(uid)) return false;
  if (only === "failed") return (exchange.reply?.code ?? SUCCESS) !== SUCCESS;
  return only === "all" || (only === "out") === exchange.direction.endsWith("push");
}
