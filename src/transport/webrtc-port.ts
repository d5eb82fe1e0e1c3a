import type { AnswerOffer, ServerChannelListener } from "../core/link/channel.js";
import { type Log, warnOnce } from "../core/log.js";
import { defaultAddresses, isUsablePort, type PublicAddress, resolveHost } from "./udp-address.js";
import { type Credentials, parseCredentials } from "./webrtc-description.js";
import type { Report } from "./webrtc-messages.js";
import { WebRtcProcess } from "./webrtc-process.js";

export interface WebRtcOptions {
  /** An IP address. */
  host: string;
  port: number;
  publicAddress: PublicAddress | undefined;
  log: Log;
}

/** Handshakes are spaced out, so that a flood of them leaves time for the other clients' datagrams. */
const MS_BETWEEN_PEERS = 10;
/** The wait for a new process after one that has worked, and after one that could not start. */
const RESTART_MS = 2000;
const RETRY_MS = 60_000;

/** A server's UDP port. Nothing is loaded or bound until a client makes an offer. */
export class WebRtcPort {
  private state: "idle" | "starting" | "ready" | "restarting" | "unable" | "closed" = "idle";
  private process: WebRtcProcess | undefined;
  /** The last words of each answer. */
  private portAndAddresses = "";
  private lastId = 0;
  private readonly waiting = new Map<
    number,
    { client: Credentials; listener: ServerChannelListener<Uint8Array> }
  >();
  private readonly peers = new Map<number, ServerChannelListener<Uint8Array>>();
  /** Offers wait while this timer runs. */
  private delay: NodeJS.Timeout | undefined;
  private readonly warnOnce: (text: string) => void;

  constructor(private readonly options: WebRtcOptions) {
    this.warnOnce = warnOnce(options.log);
  }

  readonly answerOffer: AnswerOffer<Uint8Array> = (offer, listener) => {
    const id = ++this.lastId;
    const client = parseCredentials(offer);
    if (client === undefined || this.state === "unable" || this.state === "closed") {
      queueMicrotask(() => listener.closed(true));
    } else {
      this.waiting.set(id, { client, listener });
      this.openNextPeer();
    }
    return {
      send: (datagram) => {
        if (this.peers.has(id)) this.process!.command("send", id, datagram);
      },
      close: () => {
        this.waiting.delete(id);
        if (this.peers.delete(id)) this.process!.command("close", id);
      },
    };
  };

  async close(): Promise<void> {
    this.state = "closed";
    clearTimeout(this.delay);
    await this.process?.stop();
  }

  private openNextPeer(): void {
    const next = this.waiting.entries().next().value;
    if (next === undefined || this.delay !== undefined) return;
    if (this.state === "idle") this.start().catch((error: Error) => this.onEnded(error.message));
    if (this.state !== "ready") return;
    const [id, { client, listener }] = next;
    this.waiting.delete(id);
    this.peers.set(id, listener);
    this.process!.command("open", id, client);
    this.wait(MS_BETWEEN_PEERS, "ready");
  }

  private wait(milliseconds: number, nextState: "idle" | "ready"): void {
    clearTimeout(this.delay);
    this.delay = setTimeout(() => {
      this.delay = undefined;
      this.state = nextState;
      this.openNextPeer();
    }, milliseconds);
  }

  private async start(): Promise<void> {
    const { host, port, publicAddress } = this.options;
    this.state = "starting";
    const addresses = publicAddress ? await resolveHost(publicAddress.host) : defaultAddresses(host);
    if (this.isClosed()) return;
    this.process = new WebRtcProcess(host, port, {
      onReport: (report) => this.onReport(report, addresses),
      ended: (reason) => this.onEnded(reason),
    });
  }

  private onReport(report: Report, addresses: string[]): void {
    if (report[0] === "ready") {
      const port = this.options.publicAddress?.port ?? report[1];
      if (!isUsablePort(port))
        return this.process!.end(`browsers send nothing to UDP port ${port}; choose one from 1024 up`);
      this.portAndAddresses = [port, ...addresses].join(" ");
      this.state = "ready";
      this.openNextPeer();
    } else if (report[0] === "answered")
      this.peers.get(report[1])?.answered(`${report[2]} ${this.portAndAddresses}`);
    else if (report[0] === "opened") this.peers.get(report[1])?.opened();
    else if (report[0] === "received")
      for (const [id, datagram] of report[1]) this.peers.get(id)?.receive(datagram);
    else if (report[0] === "closed") this.peers.get(report[1])?.closed(false);
  }

  private onEnded(reason: string): void {
    if (this.isClosed()) return;
    const isUnable = this.state === "starting";
    const lost = isUnable
      ? [...this.waiting.values()].map(({ listener }) => listener)
      : [...this.peers.values()];
    this.peers.clear();
    this.state = isUnable ? "unable" : "restarting";
    this.wait(isUnable ? RETRY_MS : RESTART_MS, "idle");
    if (isUnable) this.warnOnce(`WebRTC cannot start, so unreliable pushes take the WebSocket: ${reason}`);
    else this.options.log("warn", `WebRTC has failed, and starts again when a client asks: ${reason}`);
    for (const listener of lost) listener.closed(isUnable);
  }

  private isClosed(): boolean {
    return this.state === "closed";
  }
}
