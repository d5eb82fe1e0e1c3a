// A channel carries datagrams between a server and one client. It may lose, delay and reorder them, and stop without a word,
// but it never splits, changes or repeats one. The client's offer and the server's answer are texts that only the
// transport reads. No listener is called from inside a call to the transport.

/** With the headers of SCTP, DTLS, UDP and IPv6, this fits the 1,280 bytes that every path carries whole. */
export const LARGEST_DATAGRAM_BYTES = 1100;

export interface ClientChannel<Bytes> {
  accept(answer: string): void;
  /** Drops what it cannot send soon. */
  send(datagram: Bytes): void;
  close(): void;
}

export interface ClientChannelListener<Bytes> {
  offered(offer: string): void;
  receive(datagram: Bytes): void;
}

/** `address` is as for a `Dial`. */
export type OpenChannel<Bytes> = (
  this: void,
  listener: ClientChannelListener<Bytes>,
  address?: string,
) => ClientChannel<Bytes>;

export interface ServerChannel<Bytes> {
  /** Drops what it cannot send soon. */
  send(datagram: Bytes): void;
  close(): void;
}

export interface ServerChannelListener<Bytes> {
  answered(answer: string): void;
  opened(): void;
  receive(datagram: Bytes): void;
  /** Another offer may fare better, unless the server `isUnable` to make any channel. */
  closed(isUnable: boolean): void;
}

/** `offer` is whatever a client has sent. */
export type AnswerOffer<Bytes> = (
  this: void,
  offer: string,
  listener: ServerChannelListener<Bytes>,
) => ServerChannel<Bytes>;

/** The first word of a Signal frame. */
export const enum Signal {
  Offer = "offer",
  Answer = "answer",
  None = "none",
  Up = "up",
  Down = "down",
  Again = "again",
}

/** A text's first word, and what follows the space after it. */
export function splitWord(text: string): [word: string, rest: string] {
  const space = text.indexOf(" ");
  return space < 0 ? [text, ""] : [text.slice(0, space), text.slice(space + 1)];
}
