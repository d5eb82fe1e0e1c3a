/** What a transport tells its bus. */
export interface TransportListener {
  /** The transport can be used, and has no subscriptions yet. */
  onUp(): void;
  /** Packets may have been lost in both directions. The transport tries to connect again by itself. */
  onDown(): void;
  /** The bus keeps views of the packet, so the transport must not use its memory again. */
  onPacket(channel: string, packet: Uint8Array): void;
}

/**
 * Carries packets between processes. While it is up it loses none, and one process's calls take effect in their order.
 * The bus calls `subscribe`, `unsubscribe` and `publish` only while it is up.
 */
export interface BusTransport {
  /** Calls `onUp` at once if it is connected already. */
  start(listener: TransportListener): void;
  subscribe(channel: string): void;
  unsubscribe(channel: string): void;
  /**
   * Gives a packet to each subscriber of the channel; the sender may be among them. `done` is called exactly once: with the
   * number of subscribers, or with undefined if the packet may have been lost.
   */
  publish(channel: string, packet: Uint8Array, done: (receivers: number | undefined) => void): void;
  close(): void;
}
