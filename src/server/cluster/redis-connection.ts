import { isIP } from "node:net";

/** A connection that is silent for this share of the lease is replaced, which leaves time to renew the lease over a new connection. */
export const TIMEOUT_IN_LEASES = 0.4;

/** The options of a client that never reconnects or repeats a command by itself. */
export function clientOptions(url: string) {
  const { protocol, hostname } = new URL(url);
  // Node sends no SNI name unless it is given one, and some hosted services route by that name.
  const isNamed = protocol === "rediss:" && isIP(hostname.replace(/^\[|\]$/g, "")) === 0;
  return {
    url,
    name: "tidewire",
    // This feature of Redis Enterprise replaces connections unseen, and looks up an IPv6 address as a name.
    maintNotifications: "disabled",
    socket: isNamed
      ? ({ reconnectStrategy: false, tls: true, servername: hostname } as const)
      : ({ reconnectStrategy: false } as const),
  } as const;
}
