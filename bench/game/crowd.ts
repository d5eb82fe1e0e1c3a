import { fail, inParallel } from "../lib/load.js";
import { quantiles } from "../lib/statistics.js";
import { cardOf, Player } from "./player.js";
import { repeat } from "./repeat.js";
import { CAPACITY, CHASERS, INPUT_RATE, type Kind, MOVE_SECONDS, type Place, TICK_RATE } from "./rules.js";
import type { Seat, SeatEvents } from "./system.js";

const ROOMS_FILLED_AT_ONCE = 10;

/** The least and the most entities in the average view. */
const VIEWS = { arena: [CAPACITY.arena + CHASERS, CAPACITY.arena + CHASERS], town: [45, 60] };

export interface Report {
  /** Of the ticks or moves that were due, the share that has arrived. */
  arrived: number;
  /** The 99th percentile, in ms. */
  latency: number;
}

function keyOf({ x, z }: Place): string {
  return `${x},${z}`;
}

/** All the players of one game. */
export class Crowd {
  private readonly players: Player[] = [];
  private readonly latencies: number[] = [];
  private rooms = 0;
  private start = { time: 0, received: 0, places: new Set<string>() };

  constructor(
    private readonly kind: Kind,
    private readonly join: (room: string | undefined, events: SeatEvents) => Promise<Seat>,
  ) {}

  /** Fills rooms until there are this many. Each starts to play once it is full. */
  async grow(rooms: number): Promise<void> {
    await inParallel(ROOMS_FILLED_AT_ONCE, async () => {
      while (this.rooms < rooms) await this.fillRoom();
    });
  }

  startCounting(): void {
    const places = this.kind === "table" ? [] : this.players[0].seat.places();
    this.latencies.length = 0;
    this.start = { time: performance.now(), received: this.received(), places: new Set(places.map(keyOf)) };
  }

  report(): Report {
    const { kind, players, start } = this;
    const seconds = (performance.now() - start.time) / 1000;
    const due = players.length * seconds * (kind === "table" ? 1 / MOVE_SECONDS : TICK_RATE);
    const arrived = (this.received() - start.received) / due;
    if (kind !== "table") this.checkViews(VIEWS[kind]);
    return { arrived, latency: quantiles(this.latencies, [0.99])[0] };
  }

  private received(): number {
    return this.players.reduce((sum, player) => sum + player.received, 0);
  }

  private checkViews([least, most]: number[]): void {
    const views = this.players.map(({ seat }) => seat.places());
    const mean = views.flat().length / views.length;
    if (mean < least || mean > most) fail(`the average view has ${mean} entities`);
    const unmoved = views[0].filter((place) => this.start.places.has(keyOf(place)));
    if (unmoved.length > views[0].length / 4) fail(`${unmoved.length} entities in a view have not moved`);
    for (const player of this.players) player.checkRival();
  }

  private async fillRoom(): Promise<void> {
    this.rooms++;
    const movedAt: number[] = [];
    const players: Player[] = [];
    while (players.length < CAPACITY[this.kind]) {
      const player = new Player(this.latencies, movedAt);
      player.seat = await this.join(players.at(0)?.seat.room, player);
      players.push(player);
    }
    this.players.push(...players);
    if (this.kind === "table") {
      return repeat(MOVE_SECONDS, () => {
        const turn = movedAt.push(performance.now()) - 1;
        players[turn % players.length].seat.move({ turn, card: cardOf(turn) });
      });
    }
    players.forEach((player, seat) => {
      player.rival = players[seat ^ 1];
      repeat(1 / (this.kind === "town" ? INPUT_RATE : TICK_RATE), () => player.seat.act());
    });
  }
}
