import { createClient } from "@redis/client";
import type { Log } from "../../core/log.js";
import type { BusTransport, TransportListener } from "./bus-transport.js";
import { clientOptions, TIMEOUT_IN_LEASES } from "./redis-connection.js";

const RETRY_MS = 200;
/** Only an operator can mend a missing permission, so there is no hurry. */
const FORBIDDEN_RETRY_MS = 5000;

/** With RESP3 one connection both subscribes and publishes, so Redis sees a process's calls in their order. */
function createBusClient(url: string) {
  return createClient({ ...clientOptions(url), RESP: 3, commandOptions: { timeout: undefined } });
}

type Client = ReturnType<typeof createBusClient>;

/** A bus's transport over Redis's publish and subscribe. */
export class RedisTransport implements BusTransport {
  /** Redis's channels are the same in every database, and each game has a database of its own. */
  private readonly prefix: string;
  private readonly watchdog: NodeJS.Timeout;
  private client: Client | undefined;
  private listener: TransportListener | undefined;
  private retry: NodeJS.Timeout | undefined;
  private isUp = false;
  private hasWarned = false;
  private silentChecks = 0;

  private constructor(
    private readonly url: string,
    leaseSeconds: number,
    private readonly log: Log,
  ) {
    this.prefix = `tidewire:${Number(new URL(url).pathname.slice(1))}:`;
    this.watchdog = setInterval(
      () => this.checkSilence(),
      (leaseSeconds * TIMEOUT_IN_LEASES * 1000) / 2,
    ).unref();
  }

  /** Resolves after the first try, even if that has failed: the directory's connection reports why Redis is unreachable. */
  static async connect(url: string, leaseSeconds: number, log: Log): Promise<RedisTransport> {
    const transport = new RedisTransport(url, leaseSeconds, log);
    await transport.open();
    return transport;
  }

  start(listener: TransportListener): void {
    this.listener = listener;
    if (this.isUp) listener.onUp();
  }

  subscribe(channel: string): void {
    this.watch(this.client!.subscribe(this.prefix + channel, this.receive, true));
  }

  unsubscribe(channel: string): void {
    this.watch(this.client!.unsubscribe(this.prefix + channel));
  }

  publish(channel: string, packet: Uint8Array, done: (receivers: number | undefined) => void): void {
    const client = this.client!;
    const bytes = Buffer.from(packet.buffer, packet.byteOffset, packet.byteLength);
    const reply = client.sendCommand<number>(["PUBLISH", this.prefix + channel, bytes]);
    void (async () => done(await reply.catch((error: Error) => void this.drop(client, error))))();
  }

  close(): void {
    this.listener = undefined;
    this.drop(this.client);
    clearInterval(this.watchdog);
    clearTimeout(this.retry);
  }

  private readonly receive = (packet: Buffer, channel: Buffer): void => {
    this.silentChecks = 0;
    this.listener?.onPacket(channel.toString().slice(this.prefix.length), packet);
  };

  private async open(): Promise<void> {
    const client = (this.client = createBusClient(this.url));
    this.silentChecks = 0;
    client.on("error", (error: Error) => this.drop(client, error));
    try {
      await client.connect();
      // This fails for a user who may not use the channels.
      await client.publish(this.prefix, "");
    } catch (error) {
      return this.drop(client, error as Error);
    }
    if (client !== this.client) return;
    this.isUp = true;
    this.listener?.onUp();
  }

  private watch(reply: Promise<unknown>): void {
    const { client } = this;
    reply.then(
      () => (this.silentChecks = 0),
      (error: Error) => this.drop(client, error),
    );
  }

  /** Counts checks and not time, so that a stall of this process does not look like Redis's silence. */
  private checkSilence(): void {
    if (++this.silentChecks > 2) this.drop(this.client);
    else if (this.isUp) this.watch(this.client!.ping());
  }

  private drop(client: Client | undefined, error?: Error): void {
    if (client === undefined || client !== this.client) return;
    const wasUp = this.isUp;
    const isForbidden = error?.message.startsWith("NOPERM") === true;
    this.client = undefined;
    this.isUp = false;
    if (client.isOpen) client.destroy();
    if (isForbidden && !this.hasWarned) {
      this.hasWarned = true;
      this.log("warn", "Rooms cannot reach other processes until Redis's user has the channels &tidewire:*");
    }
    this.retry = setTimeout(() => void this.open(), isForbidden ? FORBIDDEN_RETRY_MS : RETRY_MS).unref();
    if (wasUp) this.listener?.onDown();
  }
}
