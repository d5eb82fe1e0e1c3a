import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";

const HOST = "127.0.0.1";

/** A bad network between UDP clients and one server on loopback. Each setting holds for both directions. */
export class Relay {
  serverPort = 0;
  /** The share of packets that is dropped, each by itself; and the share that arrives twice. */
  loss = 0;
  repeats = 0;
  delayMs = 0;
  private readonly front = createSocket("udp4");
  /** One for each client, as a NAT would have. */
  private readonly backs = new Map<string, Socket>();
  private isOpen = true;

  constructor(private seed = 12_345) {}

  /** Resolves with the address that clients are to be told. */
  async listen(): Promise<string> {
    this.front.on("message", (packet, client) => {
      const key = `${client.address} ${client.port}`;
      let back = this.backs.get(key);
      if (back === undefined) {
        back = createSocket("udp4").bind(0, HOST);
        back.on("message", (answer) => this.pass(this.front, answer, client.port, client.address));
        this.backs.set(key, back);
      }
      this.pass(back, packet, this.serverPort, HOST);
    });
    await once(this.front.bind(0, HOST), "listening");
    return `${HOST}:${this.front.address().port}`;
  }

  close(): void {
    this.isOpen = false;
    for (const socket of [this.front, ...this.backs.values()]) socket.close();
  }

  private pass(socket: Socket, packet: Buffer, port: number, address: string): void {
    if (this.random() < this.loss) return;
    const send = (): void => {
      if (this.isOpen) socket.send(packet, port, address, () => undefined);
    };
    for (let copies = this.random() < this.repeats ? 2 : 1; copies > 0; copies--) {
      if (this.delayMs === 0) send();
      else setTimeout(send, this.delayMs);
    }
  }

  /** Park and Miller's generator. */
  private random(): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed / 2_147_483_647;
  }
}
