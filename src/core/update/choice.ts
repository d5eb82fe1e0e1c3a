import type { PackageInfo, Release } from "./format.js";
import { type Installed, isOnHold, type State } from "./state.js";

/** What a device knows when it chooses among the releases of a pointer. */
export interface Situation {
  info: PackageInfo;
  state: State;
  /** The lowest order that may play, by the pointer's word or a server's; or 0. */
  least: number;
  /** Releases that have failed to start since the player opened the game. */
  failed: number[];
  now: number;
}

/** The installed release that would start. Without one, the package starts. */
export function releaseToStart(state: State, failed: number[]): Installed | undefined {
  return state.installed.find(({ order }) => !failed.includes(order));
}

function canRun({ leastHost, features }: Release, info: PackageInfo): boolean {
  return (
    leastHost <= info.hostVersion && (features ?? []).every((name) => info.features?.includes(name) === true)
  );
}

/** The release to take, if any; or why the device cannot reach the order that it must have. */
export function chooseRelease(releases: Release[], situation: Situation): Release | string | undefined {
  const { info, state, least, failed, now } = situation;
  const newest = state.installed[0]?.order ?? info.order;
  const allowed = releases
    .filter(({ order }) => order >= least)
    .sort((first, second) => second.order - first.order);
  const runnable = allowed.filter((release) => canRun(release, info));
  const untried = runnable.filter(({ order }) => order > newest && !failed.includes(order));
  const inRollout = untried.filter(({ rollout }) => rollout > state.cohort);
  const usual = inRollout.find(({ order }) => !isOnHold(state, order, now));
  if (usual !== undefined || (releaseToStart(state, failed)?.order ?? info.order) >= least) return usual;

  // The device cannot play on what it has. So it ignores a hold, and then the rollout, for the oldest release that will do.
  if (inRollout.length > 0) return inRollout[0];
  const areAllPaused = runnable.every(({ rollout }) => rollout === 0);
  const outside = untried.filter(({ rollout }) => rollout > 0 || areAllPaused);
  if (outside.length > 0) return outside[outside.length - 1];
  if (runnable.length > 0 || newest >= least)
    return "the release that is needed did not start on this device";
  if (allowed.length > 0) return "the release that is needed takes a newer version of the app";
  return "the release that is needed has not been published";
}
