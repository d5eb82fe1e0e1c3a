import { fail } from "../lib/load.js";
import { type Input, type Move, TICK_RATE } from "./rules.js";
import type { Seat, SeatEvents } from "./system.js";

/** Each input aims one step further round, so a hero's heading tells which input the server had when it sent it. */
const AIMS = 256;
const RADIANS_PER_AIM = (2 * Math.PI) / AIMS;

/** Keys that walk a hero round an octagon. */
const KEYS = Array.from({ length: 8 }, (_, side) => ({
  x: Math.round(Math.sin((side * Math.PI) / 4)),
  z: Math.round(Math.cos((side * Math.PI) / 4)),
}));

export function cardOf(turn: number): number {
  return (turn * 7 + 3) % 52;
}

/** One client. It checks what it is sent, and times the inputs and moves of others. */
export class Player implements SeatEvents {
  seat!: Seat;
  /** The player whose hero this one watches. */
  rival: Player | undefined;
  /** Updates and moves that have arrived. */
  received = 0;
  private sent = 0;
  private readonly sentAt = new Float64Array(AIMS);
  private seenOfRival = 0;
  private lastTick = -1;
  private readonly phase = Math.random() * KEYS.length;

  /** `movedAt` has the times of the room's moves, by turn. */
  constructor(
    private readonly latencies: number[],
    private readonly movedAt: number[],
  ) {}

  sample = (): Input => {
    const now = performance.now();
    const aim = ++this.sent % AIMS;
    const { x, z } = KEYS[Math.floor(now / 1000 + this.phase) % KEYS.length];
    this.sentAt[aim] = now;
    return { x, z, aim: aim * RADIANS_PER_AIM };
  };

  onUpdate = (tick: number): void => {
    if (tick !== this.lastTick) this.received++;
    this.lastTick = tick;
    const { rival } = this;
    const hero = rival && this.seat.hero(rival.seat.id);
    if (rival === undefined || hero === undefined) return;
    const aim = Math.round(hero.heading / RADIANS_PER_AIM);
    const shown = rival.sent - ((rival.sent - aim + AIMS) % AIMS);
    if (shown < this.seenOfRival) return;
    const now = performance.now();
    while (this.seenOfRival < shown) this.latencies.push(now - rival.sentAt[++this.seenOfRival % AIMS]);
  };

  onMoved = ({ turn, card }: Move): void => {
    if (turn !== this.received++ || card !== cardOf(turn))
      fail(`move ${turn} is out of turn, or has the card ${card}`);
    this.latencies.push(performance.now() - this.movedAt[turn]);
  };

  onLost = (reason: string): void => fail(`a client was lost: ${reason}`);

  /** A rival whose inputs have stopped showing would otherwise add no latency at all. */
  checkRival(): void {
    const { sent } = this.rival!;
    if (sent < TICK_RATE || sent - this.seenOfRival > AIMS / 4)
      fail(`a rival has sent ${sent} inputs, and ${this.seenOfRival} have shown`);
  }
}
