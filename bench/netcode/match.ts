import type { NetworkProfile } from "../../src/core/sim/profiles.js";
import { Random } from "../../src/core/sim/random.js";
import { VirtualTime } from "../../src/core/time/virtual-time.js";
import type { Input, Place } from "./rules.js";

/** A real screen's rate is never exactly the server's, so frames pass through every phase of a tick. */
export const FRAME_MS = 1000 / 59.94;
/** Clocks and buffers settle during this time, and nothing is recorded. */
const WARM_UP_SECONDS = 5;

export interface Player {
  readonly start: Place;
  /** `own` is the exact predicted place. `aimAt` gives where another seat is on the screen that this input answers. */
  sample(own: Place, aimAt: (seat: number) => Place | undefined): Input;
  /** `shown` gives where a seat is drawn in this frame. */
  onFrame?(shown: (seat: number) => Place | undefined): void;
}

export interface Scenario {
  link: NetworkProfile;
  hasDatagrams: boolean;
  seed: number;
  players: Player[];
  hasPushes?: boolean;
  /** The server has stepped an input, and the hero is now at `place`. */
  onStep?(seat: number, input: Input, place: Place): void;
  onShot?(hasHit: boolean): void;
  /** The server tells the clients what its steps have done. */
  onBroadcast?(): void;
  /** A client sends a WebSocket message or a datagram. */
  onSent?(bytes: number): void;
}

export interface Match {
  /** For each seat, the function that runs one frame of its client. */
  frames: (() => void)[];
  close(): Promise<void>;
}

export interface System {
  name: string;
  start(scenario: Scenario, time: VirtualTime): Promise<Match>;
}

/** One run of a scenario, in virtual time. */
export class Trial {
  readonly time = new VirtualTime();
  isRecording = false;

  constructor(
    private readonly system: System,
    readonly seed: number,
    readonly seconds: number,
  ) {}

  async play(scenario: Omit<Scenario, "seed">): Promise<void> {
    const { time, seed } = this;
    const random = new Random(seed);
    const match = await this.system.start({ ...scenario, seed }, time);
    for (const frame of match.frames) {
      const run = (): void => {
        time.scheduler.at(time.now + FRAME_MS, run);
        frame();
      };
      time.scheduler.at(time.now + random.uniform(0, FRAME_MS), run);
    }
    time.advance(WARM_UP_SECONDS);
    this.isRecording = true;
    time.advance(this.seconds);
    this.isRecording = false;
    await match.close();
  }
}
