export const CONNECTION_LOST = "the connection was lost";

/**
 * A smaller piece of a stream shares its buffer with other clients' traffic, so it is copied if it has to wait. A larger
 * one takes most of its buffer, and copying many of those would hold up the process.
 */
export const LARGE_PIECE_BYTES = 32 * 1024;

/** What a transport gives a link: a reliable, ordered stream of bytes, which it may split or join anywhere. */
export interface Socket<Bytes> {
  send(bytes: Bytes): void;
  /** The memory taken by what has been sent and has not left yet. */
  unsent(): number;
  /** Asks the transport to stop reading, or to go on. It may still deliver what it has read. */
  setPaused(isPaused: boolean): void;
  /** Closes once what was sent has gone. */
  close(): void;
  /** Closes at once. */
  abort(): void;
}

/** What a link gives a transport. None is called from inside a call to the socket, or from inside another of these. */
export interface SocketListener<Bytes> {
  receive(bytes: Bytes): void;
  /** The connection has broken, which need not end its session. */
  closed(reason: string): void;
  /** The peer has broken the transport's own rules, which does. */
  violated(reason: string): void;
}

export interface DialListener<Bytes> extends SocketListener<Bytes> {
  opened(): void;
}

/**
 * Starts to open a connection: to the game's server, or to the `address` that one has sent the client to.
 * It never calls the listener before it has returned.
 */
export type Dial<Bytes> = (this: void, listener: DialListener<Bytes>, address?: string) => Socket<Bytes>;
