import { lookup } from "node:dns/promises";
import { BlockList, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import { InputError } from "../core/js/input-error.js";
import { SAME_HOST } from "./webrtc-description.js";

/** Where players reach the UDP port, if not where it is bound. */
export interface PublicAddress {
  host: string;
  port: number | undefined;
}

const MOST_ADDRESSES = 8;

/** These are never offered: in a player's own network they are other machines, and a browser may ask for permission to reach them. */
const PRIVATE_RANGES =
  "10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 ::1/128 fc00::/7 fe80::/10";

const family = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

/** Reads `host`, `host:port` or `[host]:port`. */
export function parsePublicAddress(text: string): PublicAddress {
  if (/^(0\.0\.0\.0|\[::\])(:\d+)?$|^::$/.test(text))
    throw new InputError(
      `"${text}" is an address to bind to; name the one at which players reach this machine`,
    );
  if (isIPv6(text)) return { host: text, port: undefined };
  const match = /^(?:([\w.-]+)|\[([\da-f:.]+)\])(?::([1-9]\d*))?$/i.exec(text);
  const port = match?.at(3) === undefined ? undefined : Number(match[3]);
  if (match === null || (port ?? 0) > 65535) {
    throw new InputError(`"${text}" is no UDP address; one looks like 203.0.113.5 or play.example.com:7777`);
  }
  return { host: match.at(1) ?? match[2], port };
}

/** Chromium ignores a candidate with any other port. */
export function isUsablePort(port: number): boolean {
  return port >= 1024 || port === 80 || port === 443;
}

/** Not every browser looks up a name in a candidate. */
export async function resolveHost(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address).slice(0, MOST_ADDRESSES);
}

/** What clients are to try for a socket that is bound to `host`, when nobody has named an address. */
export function defaultAddresses(host: string, own = ownAddresses()): string[] {
  const hidden = new BlockList();
  for (const [network, bits] of PRIVATE_RANGES.split(" ").map((range) => range.split("/"))) {
    hidden.addSubnet(network, Number(bits), family(network));
  }
  const bound = host === "::" ? own : host === "0.0.0.0" ? own.filter((address) => !isIPv6(address)) : [host];
  return [SAME_HOST, ...bound.filter((address) => !hidden.check(address, family(address)))].slice(
    0,
    MOST_ADDRESSES,
  );
}

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
}
