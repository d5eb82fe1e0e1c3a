import type { Protocol } from "../../core/codec/protocol.js";
import type { Direction } from "./api.js";
import { History, type HistoryItem } from "./history.js";

const MIB = 2 ** 20;
const UID_BYTES = 8;

/** A message as it passed, undecoded. */
export interface Payload {
  readonly id: number;
  /** Undefined for a message that was too large to be read. */
  readonly bytes: Uint8Array | undefined;
  /** The room's protocol at that time, since a reload may change what the id means. */
  readonly protocol: Protocol;
}

export interface Reply extends Payload {
  readonly code: number;
  readonly after: number;
}

/** A message, and its reply if it has had one. */
export interface Exchange extends Payload, HistoryItem {
  readonly number: number;
  /** A reading of `performance.now()`. */
  readonly time: number;
  readonly room: string;
  readonly direction: Direction;
  readonly uids: number[];
  readonly isInjected: boolean;
  /** The traffic's revision at the last change to this exchange. */
  revision: number;
  byteSize: number;
  reply: Reply | undefined;
}

export interface TrafficSource {
  readonly name: string;
  /** True while the inspector's form is sending. */
  readonly isInjecting: boolean;
  protocol(): Protocol;
}

/** Records every room's messages. It only copies them: decoding waits until a page asks. */
export class Traffic {
  readonly history = new History<Exchange>({ items: 4000, bytes: 16 * MIB }, { items: 500, bytes: 4 * MIB });
  revision = 0;
  messages = 0;
  bytes = 0;
  private lastPush: { bytes: Uint8Array; exchange: Exchange } | undefined;

  record(source: TrafficSource, direction: Direction, uid: number, id: number, bytes?: Uint8Array): Exchange {
    const protocol = source.protocol();
    const exchange: Exchange = {
      number: ++this.revision,
      revision: this.revision,
      time: performance.now(),
      room: source.name,
      direction,
      uids: [uid],
      isInjected: source.isInjecting,
      id,
      bytes: bytes && new Uint8Array(bytes),
      protocol,
      group: protocol.route(id)?.constant ?? "",
      byteSize: this.count(bytes),
      reply: undefined,
    };
    this.history.add(exchange);
    return exchange;
  }

  /** A broadcast is the same bytes to one player after another, and makes one entry. */
  recordPush(source: TrafficSource, uid: number, id: number, bytes: Uint8Array, unreliable: boolean): void {
    const last = this.lastPush;
    if (last?.bytes === bytes && last.exchange.id === id && last.exchange.revision === this.revision) {
      this.count(bytes);
      last.exchange.uids.push(uid);
      this.change(last.exchange, UID_BYTES);
    } else {
      const exchange = this.record(source, unreliable ? "unreliable push" : "push", uid, id, bytes);
      this.lastPush = { bytes, exchange };
    }
  }

  recordReply(source: TrafficSource, request: Exchange, id: number, code: number, bytes?: Uint8Array): void {
    const after = performance.now() - request.time;
    request.reply = { id, bytes: bytes && new Uint8Array(bytes), protocol: source.protocol(), code, after };
    this.change(request, this.count(bytes));
  }

  private change(exchange: Exchange, addedBytes: number): void {
    exchange.revision = ++this.revision;
    exchange.byteSize += addedBytes;
    this.history.grow(addedBytes);
  }

  private count(bytes: Uint8Array | undefined): number {
    const size = bytes?.length ?? 0;
    this.messages++;
    this.bytes += size;
    return size;
  }
}
