// What the limits for one address share.

/**
 * The key under which an IP address is counted. One IPv6 host can use any address of its /64, so that is counted as one.
 * Loopback gives "", which has no limit, since a proxy or a load test on this machine speaks for many.
 */
export function addressKey(address: string): string {
  const plain = address.replace(/^::ffff:(?=\d+\.)/, "");
  if (/^(127\.|::1$)/.test(plain)) return "";
  if (!/^[\da-f]*(:[\da-f]*){2,7}$/i.test(plain)) return plain;
  const [head, tail = []] = plain.split("::").map((part) => part.split(":").filter((group) => group !== ""));
  const zeros = Array<string>(Math.max(8 - head.length - tail.length, 0)).fill("0");
  const groups = [...head, ...zeros, ...tail].map((group) => Number.parseInt(group, 16).toString(16));
  return `${groups.slice(0, 4).join(":")}::/64`;
}

/** How many of something each address key has. */
export class AddressCounts {
  private readonly counts = new Map<string, number>();

  get(key: string): number {
    return this.counts.get(key) ?? 0;
  }

  add(key: string, change: 1 | -1): void {
    if (key === "") return;
    const count = this.get(key) + change;
    if (count === 0) this.counts.delete(key);
    else this.counts.set(key, count);
  }
}

/** A browser opens several sockets for a page's files, so an address with no more than these is not the one to blame. */
export const FEW_SOCKETS = 64;

/** New sockets are dealt out evenly to a server's workers, so each worker allows an address its part of the limit. */
export function workersShare<Limits extends { connectionsPerAddress: number }>(
  limits: Limits,
  workers = 1,
): Limits {
  return { ...limits, connectionsPerAddress: Math.ceil(limits.connectionsPerAddress / workers) };
}

/**
 * The sockets that have not finished one step of their handshake. When there are too many, the oldest is dropped and
 * not the newest, so that silent sockets cannot keep out a client that speaks at once.
 */
export class PendingSockets<Item> {
  /** From the oldest, with each one's address key. */
  private readonly all = new Map<Item, string>();
  private readonly byAddress = new Map<string, Set<Item>>();

  constructor(
    private readonly limits: { connections: number; connectionsPerAddress: number },
    private readonly drop: (item: Item) => void,
  ) {}

  add(item: Item, key: string): void {
    const { connections, connectionsPerAddress } = this.limits;
    const own = this.byAddress.get(key) ?? new Set();
    this.byAddress.set(key, own.add(item));
    this.all.set(item, key);
    const hasTooMany = key !== "" && own.size > connectionsPerAddress + FEW_SOCKETS;
    if (!hasTooMany && this.all.size <= connections + FEW_SOCKETS) return;
    const [oldest] = own.size > FEW_SOCKETS ? own : this.all.keys();
    this.remove(oldest);
    this.drop(oldest);
  }

  remove(item: Item): void {
    const key = this.all.get(item);
    if (key === undefined) return;
    const own = this.byAddress.get(key)!;
    this.all.delete(item);
    own.delete(item);
    if (own.size === 0) this.byAddress.delete(key);
  }
}
