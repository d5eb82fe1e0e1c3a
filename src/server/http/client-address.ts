import type { IncomingMessage } from "node:http";
import { isIP, SocketAddress } from "node:net";

/** Reads `ip`, `ip:port` or `[ip]:port`, as proxies write them, and gives each address one spelling. */
export function normalizeAddress(text = ""): string | undefined {
  const address = /^\[(.+)\](?::\d+)?$/.exec(text)?.[1] ?? /^([\d.]+):\d+$/.exec(text)?.[1] ?? text;
  if (isIP(address) !== 6) return isIP(address) === 4 ? address : undefined;
  return new SocketAddress({ address, family: "ipv6" }).address.replace(/^::ffff:(?=\d+\.)/, "");
}

/**
 * The client's address behind `hops` trusted proxies. Each proxy adds one entry to the end of `X-Forwarded-For`,
 * and the client may have written any entries before those.
 */
export function forwardedAddress(request: IncomingMessage, hops: number): string | undefined {
  if (hops === 0) return undefined;
  const entries = request.headersDistinct["x-forwarded-for"]?.join().split(",");
  return normalizeAddress(entries?.slice(-hops)[0].trim());
}
