// This file is separate from ports.ts, so that a project which imports our types does not need Node's types.

/** A certificate chain and its private key, in PEM. */
export interface Certificate {
  cert: string;
  key: string;
}

export interface PortOptions {
  /** The address to listen on, by default loopback. */
  host?: string;
  /** For the page and WebSockets. 0 picks a free one. */
  port?: number;
  /** Opens a port for plain TCP clients too. 0 picks a free one. */
  tcpPort?: number;
  /** For browsers' unreliable pushes; by default the number of `port`. 0 picks a free one. */
  udpPort?: number | "off";
  /** `host` or `host:port`: where players reach the UDP port, behind NAT or a proxy. */
  udpAddress?: string;
  /** With this, both ports speak TLS only. */
  tls?: Certificate;
  /** How many entries of `X-Forwarded-For` your proxies write; `true` is 1. The first of those is the client's address. */
  trustProxy?: boolean | number;
  /** Opens a port for Prometheus. 0 picks a free one. */
  metricsPort?: number;
  /** The metrics port's address. It is loopback by default, whatever `host` is. */
  metricsHost?: string;
  /** Opens a port for the admin console and its API, which needs `adminToken`. 0 picks a free one. */
  adminPort?: number;
  /** The admin port's address. It is loopback by default, whatever `host` is. Any other speaks TLS if `tls` is given. */
  adminHost?: string;
  /** By default the variable `TIDEWIRE_ADMIN_TOKEN`. */
  adminToken?: string;
}
