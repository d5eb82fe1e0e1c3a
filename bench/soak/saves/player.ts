import { setTimeout as sleep } from "node:timers/promises";
import { type Client, connect, type Schema } from "../../../src/client/node.js";

export interface Earning {
  gold: number;
  pid: number;
  /** In Unix milliseconds. */
  at: number;
}

const ROOMS = 12;
const EARN_MS = 200;
/** The chance of each move after an earning. A session lasts about ten seconds. */
const MOVE_CHANCE = 0.007;
/** A player gives up on a room that does not answer, as from a stalled process, and signs in on another device. */
const LONGEST_WAIT_MS = 4000;

function anyRoom(): string {
  const number = Math.floor(Math.random() * ROOMS);
  return number === 0 ? "main" : `room ${number}`;
}

/** An account that earns gold, changes rooms, leaves, and signs in again while it is still signed in. */
export class Player {
  last: Earning | undefined;
  client!: Client;
  private isPlaying = true;
  private readonly clients = new Set<Client>();

  constructor(
    readonly uid: number,
    private readonly url: string,
    private readonly schema: Schema,
    private readonly onEarned: (player: Player, earning: Earning) => void,
  ) {}

  async play(): Promise<void> {
    this.signIn();
    while (this.isPlaying) {
      const signal = AbortSignal.timeout(LONGEST_WAIT_MS);
      const reply = await this.client
        .request("E_EARN", {}, { reply: "E_EARNED", signal })
        .catch(() => undefined);
      if (reply !== undefined) {
        const earning = { gold: reply.gold, pid: reply.pid, at: Date.now() };
        this.onEarned(this, earning);
        this.last = earning;
      }
      await sleep(EARN_MS);
      const roll = Math.random() / MOVE_CHANCE;
      if (roll < 1) void this.client.close();
      // Half of the players wait for their own client to find the room again.
      if (roll < 2 || !this.clients.has(this.client) || (signal.aborted && this.uid % 2 === 0)) this.signIn();
      else if (roll < 3) void this.client.join({ room: anyRoom() });
    }
    await Promise.all([...this.clients].map((client) => client.close()));
  }

  stop(): void {
    this.isPlaying = false;
  }

  private signIn(): void {
    const client = connect(this.url, {
      schema: this.schema,
      token: String(this.uid),
      room: anyRoom(),
      log() {},
    });
    this.clients.add((this.client = client));
    void client.closed.then(() => this.clients.delete(client));
  }
}
