// Apart from ports.ts, so that a project which only imports our types needs none of Node's.

export interface PortOptions {
  /** Loopback unless told. */
  host?: string;
  /** For the page and WebSockets. 0 picks a free one. */
  port?: number;
  /** Opens a port for plain TCP clients too. 0 picks a free one. */
  tcpPort?: number;
  /** For browsers' unreliable pushes; by default the number of `port`. 0 picks a free one. */
  udpPort?: number | "off";
  /** `host` or `host:port`: where players reach the UDP port, behind NAT or a proxy. */
  udpAddress?: string;
  /** In PEM. With them, both ports speak TLS only. */
  tls?: { cert: string; key: string };
  /** Takes a WebSocket client's address from the last entry of `X-Forwarded-For`. */
  trustProxy?: boolean;
  /** Opens a port for Prometheus. 0 picks a free one. */
  metricsPort?: number;
  /** Its address: loopback unless told, whatever `host` is. */
  metricsHost?: string;
}
