import { Client } from "../../src/client/typed-client.js";
import { serverClock } from "../../src/core/clock/clock.js";
import type { Schema } from "../../src/core/codec/schema.js";
import type { Dial } from "../../src/core/link/socket.js";
import { Device } from "../../src/core/sim/device.js";
import { Random } from "../../src/core/sim/random.js";
import type { Scheduler, Timer } from "../../src/core/time/scheduler.js";
import type { Peer } from "./peers.js";
import { type Probe, tapProbes } from "./probes.js";

/** No multiple of the probes' period, so that every moment between two probes gets its turn. */
const SAMPLE_SECONDS = 0.097;

interface Sample {
  /** How many probes had been answered. */
  answered: number;
  trueOffset: number;
  error: number;
}

/** One real client with a drifting clock, whose error is sampled from the moment that it is ready. */
export class Trial {
  private readonly probes: Probe[] = [];
  private readonly samples: Sample[] = [];
  private readonly client: Client;
  private timer: Timer | undefined;

  /** The server keeps the `world`'s time. */
  constructor(
    private readonly world: Scheduler,
    schema: Schema,
    dial: Dial<Uint8Array>,
    seed: number,
  ) {
    const drift = new Random(seed).uniform(50e-6, 100e-6) * (seed % 2 === 0 ? 1 : -1);
    const { scheduler } = new Device(world, drift);
    const truth = serverClock(world);
    const sample = (): void => {
      const error = this.client.clock.now() - truth.now();
      this.samples.push({ answered: this.probes.length, trueOffset: truth.now() - scheduler.now(), error });
      this.timer = world.after(SAMPLE_SECONDS, sample);
    };
    const onLost = (reason: string): never => {
      throw new Error(`The session was lost: ${reason}`);
    };
    const tapped = tapProbes(dial, scheduler.now, this.probes);
    this.client = new Client(schema, scheduler, tapped, { onClockReady: sample, onLost });
  }

  stop(): void {
    if (this.samples.length === 0) throw new Error("The clock never became ready");
    this.world.cancel(this.timer);
    void this.client.close();
  }

  ourErrors(): number[] {
    return this.samples.map(({ error }) => Math.abs(error));
  }

  /** At the same moments, from the same probes. */
  async errorsOf(peer: Peer): Promise<number[]> {
    const offsets = await peer(this.probes);
    return this.samples.map(({ answered, trueOffset }) => Math.abs(offsets[answered - 1] - trueOffset));
  }
}
