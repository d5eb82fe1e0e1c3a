import { type NetworkProfile, PROFILES } from "../../src/core/sim/profiles.js";
import { quantiles } from "../lib/statistics.js";
import type { Row } from "../lib/suite.js";
import { FRAME_MS, type Player, type Trial } from "./match.js";
import { distance, homeward, IDLE, type Place, RADIUS, SPEED, steering } from "./rules.js";

/** What one trial has recorded, by name. The samples of all rounds are pooled. */
export type Samples = Record<string, number[]>;

export interface Figure extends Pick<Row, "name" | "unit" | "better"> {
  of: (samples: Samples) => number;
}

export interface Experiment {
  run(trial: Trial): Promise<Samples>;
  figures: Figure[];
}

interface Link {
  /** It ends the names of the rows. */
  suffix: string;
  link: NetworkProfile;
  hasDatagrams: boolean;
}

const WIFI: Link = { suffix: "-wifi", link: PROFILES.wifi, hasDatagrams: true };
const MOBILE: Link = { suffix: "-mobile", link: PROFILES.mobile, hasDatagrams: true };
const LOSSY: Link = { suffix: "", link: { delay: 0.04, jitter: 0.004, loss: 0.05 }, hasDatagrams: true };
const onStream = (link: Link): Link => ({ ...link, suffix: `${link.suffix}-stream`, hasDatagrams: false });
const LINKS = [WIFI, onStream(WIFI), MOBILE, onStream(MOBILE)];

const ORIGIN: Place = { x: 0, z: 0 };
/** A short WebSocket message from a client has two bytes of header and four of mask. */
const WEBSOCKET_HEADER_BYTES = 6;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
const mean = (values: number[]): number => sum(values) / values.length;
const lower = (name: string, unit: string, of: Figure["of"]): Figure => ({ name, unit, better: "lower", of });

/** A key goes down between two frames, now and then. The samples count the frames until the hero has moved. */
function ownMovement(roundTripMs: number): Experiment {
  return {
    figures: [
      lower(`own-movement-${roundTripMs}ms`, "frames, at worst", ({ frames }) => Math.max(...frames)),
    ],
    async run(trial) {
      const frames: number[] = [];
      let [frame, x, restedAt] = [0, 0, 0];
      const player: Player = {
        start: ORIGIN,
        sample: () => ({ ...IDLE, x }),
        onFrame(shown) {
          const own = shown(0)?.x ?? 0;
          frame++;
          if (x === 0 && frame >= 20) [frame, x, restedAt] = [0, own > 0 ? -1 : 1, own];
          else if (x !== 0 && Math.abs(own - restedAt) > 1e-6) {
            if (trial.isRecording) frames.push(frame);
            [frame, x] = [0, 0];
          }
        },
      };
      await trial.play({ link: { delay: roundTripMs / 2000 }, hasDatagrams: false, players: [player] });
      return { frames };
    },
  };
}

/** Both players dodge, and one fires 12 times a second, `aside` metres from the middle of the other. */
function shots(link: Link, name: "hits" | "misses", aside: number): Experiment {
  const share = ({ hits }: Samples): number => 100 * (name === "hits" ? mean(hits) : 1 - mean(hits));
  return {
    figures: [{ name: name + link.suffix, unit: "%", better: "higher", of: share }],
    async run(trial) {
      const hits: number[] = [];
      const [shooter, target] = [ORIGIN, { x: 0, z: 15 }].map((start, seat): Player => {
        const steer = steering(trial.seed * 10 + seat, false);
        return { start, sample: (own) => ({ ...steer(), ...homeward(own, start, 5), fire: false }) };
      });
      let count = 0;
      const sample: Player["sample"] = (own, aimAt) => {
        const [input, seen] = [shooter.sample(own, aimAt), aimAt(1)];
        if (seen === undefined || ++count % 5 !== 0) return input;
        const turn = Math.asin(aside / distance(own, seen)) * (count % 2 === 0 ? 1 : -1);
        return { ...input, aim: Math.atan2(seen.x - own.x, seen.z - own.z) + turn, fire: true };
      };
      await trial.play({
        ...link,
        players: [{ ...shooter, sample }, target],
        onShot: (hasHit) => void (trial.isRecording && hits.push(Number(hasHit))),
      });
      return { hits };
    },
  };
}

function inputBytes(suffix: string, hasMouse: boolean, hasDatagrams: boolean): Experiment {
  const perSecond = (header: number) => (samples: Samples) =>
    (sum(samples.sizes) + header * samples.sizes.length) / sum(samples.seconds);
  return {
    figures: [
      ...(hasDatagrams ? [] : [lower(`input-bytes${suffix}`, "B/s", perSecond(WEBSOCKET_HEADER_BYTES))]),
      lower(`input-payload${suffix}`, "B/s", perSecond(0)),
      lower(`input-packets${suffix}`, "a second", ({ sizes, seconds }) => sizes.length / sum(seconds)),
    ],
    async run(trial) {
      const sizes: number[] = [];
      await trial.play({
        link: PROFILES.wifi,
        hasDatagrams,
        players: [{ start: ORIGIN, sample: steering(trial.seed, hasMouse) }],
        onSent: (bytes) => void (trial.isRecording && sizes.push(bytes)),
      });
      return { sizes, seconds: [trial.seconds] };
    },
  };
}

/** Four players jostle for one spot. Each input has its number as its aim, so that the server's step of it is known. */
function corrections(link: Link): Experiment {
  return {
    figures: [
      lower(`correction-lossy${link.suffix}`, "m, p99", ({ errors }) => quantiles(errors, [0.99])[0]),
    ],
    async run(trial) {
      const errors: number[] = [];
      const seen: (Place | undefined)[][] = [[], [], [], []];
      const players = seen.map((places, seat): Player => {
        const steer = steering(trial.seed * 10 + seat, false);
        let number = 0;
        return {
          start: { x: seat, z: seat % 2 },
          sample: (own) => ({ ...steer(), ...homeward(own, ORIGIN, 2), aim: ++number, fire: false }),
          onFrame: (shown) => void (places[number] ??= shown(seat)),
        };
      });
      await trial.play({
        ...link,
        players,
        hasPushes: true,
        onStep(seat, { aim }, truth) {
          const place = seen[seat][aim];
          if (trial.isRecording && aim > 0 && place !== undefined) errors.push(distance(place, truth));
        },
      });
      return { errors };
    },
  };
}

/** One player runs to and fro along a line, and another watches. */
function delays(link: Link): Experiment {
  const reach = 20;
  const stride = (SPEED * FRAME_MS) / 1000;
  return {
    figures: [
      lower(`input-delay${link.suffix}`, "ms", ({ told }) => mean(told)),
      lower(`step-delay${link.suffix}`, "ms", ({ stepped }) => mean(stepped)),
      lower(`others-delay${link.suffix}`, "ms", ({ behind }) => mean(behind)),
      lower(`others-stutter${link.suffix}`, "% of frames", ({ stutters }) => 100 * mean(stutters)),
    ],
    async run(trial) {
      const { time } = trial;
      const samples = { stepped: [], told: [], behind: [], stutters: [] } as Samples;
      const sampledAt = [0];
      let untold: number[] = [];
      let [x, ownX, ownAt, lastX] = [1, 0, 0, 0];
      const runner: Player = {
        start: ORIGIN,
        sample(own) {
          if (own.x * x > reach) x = -x;
          return { ...IDLE, x, aim: sampledAt.push(time.now) - 1 };
        },
        onFrame: (shown) => void ([ownX, ownAt] = [shown(0)?.x ?? 0, time.now]),
      };
      const watcher: Player = {
        start: { x: 0, z: 5 },
        sample: () => IDLE,
        onFrame(shown) {
          const seenX = shown(0)?.x ?? 0;
          // Near a turn, the two screens show opposite directions.
          if (trial.isRecording && ownX * x > -reach / 2) {
            samples.behind.push(((ownX - seenX) * x * 1000) / SPEED + time.now - ownAt);
            samples.stutters.push(Number(Math.abs((seenX - lastX) * x - stride) > stride / 4));
          }
          lastX = seenX;
        },
      };
      await trial.play({
        ...link,
        players: [runner, watcher],
        onStep(_, { aim }) {
          if (!trial.isRecording || aim === 0) return;
          samples.stepped.push(time.now - sampledAt[aim]);
          untold.push(sampledAt[aim]);
        },
        onBroadcast() {
          for (const at of untold) samples.told.push(time.now - at);
          untold = [];
        },
      });
      return samples;
    },
  };
}

/** `--workloads` chooses among these. */
export const WORKLOADS = [
  { name: "own-movement", experiments: [ownMovement(120), ownMovement(300)] },
  {
    name: "shots",
    experiments: LINKS.flatMap((link) => [shots(link, "hits", 0), shots(link, "misses", RADIUS + 0.2)]),
  },
  {
    name: "input-bytes",
    experiments: [
      inputBytes("", true, false),
      inputBytes("-keys", false, false),
      inputBytes("-datagrams", true, true),
    ],
  },
  { name: "correction-lossy", experiments: [corrections(LOSSY), corrections(onStream(LOSSY))] },
  { name: "delays", experiments: LINKS.map(delays) },
];
