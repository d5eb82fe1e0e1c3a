// The state of a device's store, which is the only part of it that changes. docs/updates.md has the format.

const STORE_VERSION = 1;
const HEAD = `tidewire-store ${STORE_VERSION}`;
const MOST_ROLLED_BACK = 64;
/** A device cannot tell a broken release from an outage, so it tries one again: after 15 minutes, then ever later. */
const FIRST_RETRY_MS = 900000;
const RETRY_GROWTH = 4;
const LONGEST_RETRY_MS = 86400000;

/** A release whose files are all on the device. */
export interface Installed {
  order: number;
  leastHost: number;
  /** The hash of its manifest. */
  manifest: string;
  hasStarted: boolean;
  /** Starts in a row that ended before `OnStart` returned. */
  unfinishedStarts: number;
  /** Whether a running game has taken it by `ApplyUpdate`. */
  wasApplied: boolean;
}

/** A release that did not start on this device. */
export interface Rollback {
  order: number;
  /** How often it was rolled back. */
  count: number;
  /** When it was last rolled back, in Unix milliseconds. 0 in a state whose writer did not record that. */
  time: number;
}

/** No run sweeps while another fetches, since a sweep could remove a file that the download has found stored already. */
export type Activity = "idle" | "fetching" | "sweeping";

/** A process or a tab that uses the store. */
export interface Run {
  id: string;
  activity: Activity;
  /** The release whose start has yet to finish, or 0. */
  starting: number;
  /** The manifests whose files it needs. */
  manifestsInUse: string[];
}

export interface State {
  game: string;
  cohort: number;
  /** The sequence of the newest pointer that was accepted, and the key that signed it. */
  sequence: number;
  key: string;
  /** As the newest pointer has it. It is kept so that it holds while the update server cannot be reached. */
  required: number;
  /** The release that starts, and then the releases to fall back on. */
  installed: Installed[];
  /** The latest last. */
  rolledBack: Rollback[];
  /** The manifest of a download that has not finished. */
  downloading: string;
  /** Whether the store may have files that nothing needs. */
  hasGarbage: boolean;
  runs: Run[];
}

export function emptyState(game: string, cohort: number): State {
  return {
    game,
    cohort,
    sequence: 0,
    key: "",
    required: 0,
    installed: [],
    rolledBack: [],
    downloading: "",
    hasGarbage: true,
    runs: [],
  };
}

/** Returns nothing for a text that is damaged, or of another version. */
export function readState(text: string): State | undefined {
  if (!text.startsWith(`${HEAD}\n`) || !text.endsWith("\nend\n")) return undefined;
  const state = emptyState("", 0);
  let isValid = true;
  for (const line of text.split("\n")) {
    const words = line.split(" ");
    const word = (index: number): string => words[index] ?? "";
    const count = (index: number, ifAbsent = "-1"): number => {
      const value = Number(words[index] ?? ifAbsent);
      if (!(value >= 0)) isValid = false;
      return value;
    };
    const keyword = word(0);
    if (keyword === "game") state.game = word(1);
    else if (keyword === "cohort") state.cohort = count(1);
    else if (keyword === "sequence") state.sequence = count(1);
    else if (keyword === "key") state.key = word(1);
    else if (keyword === "required") state.required = count(1);
    else if (keyword === "refused")
      state.rolledBack.push({ order: count(1), count: count(2, "1"), time: count(3, "0") });
    else if (keyword === "wanted") state.downloading = word(1);
    else if (keyword === "litter") state.hasGarbage = count(1) === 1;
    else if (keyword === "installed") {
      state.installed.push({
        order: count(1),
        leastHost: count(2),
        manifest: word(3),
        hasStarted: count(4) === 1,
        unfinishedStarts: count(5),
        wasApplied: count(6, "0") === 1,
      });
    } else if (keyword === "run") {
      state.runs.push({
        id: word(1),
        activity: word(2) as Activity,
        starting: count(3),
        manifestsInUse: words.slice(4),
      });
    }
  }
  return isValid ? state : undefined;
}

export function writeState(state: State): string {
  const lines = [HEAD, `game ${state.game}`, `cohort ${state.cohort}`, `sequence ${state.sequence}`];
  if (state.key !== "") lines.push(`key ${state.key}`);
  if (state.required !== 0) lines.push(`required ${state.required}`);
  for (const { order, leastHost, manifest, hasStarted, unfinishedStarts, wasApplied } of state.installed) {
    const starts = `${hasStarted ? 1 : 0} ${unfinishedStarts}`;
    lines.push(`installed ${order} ${leastHost} ${manifest} ${starts} ${wasApplied ? 1 : 0}`);
  }
  for (const { order, count, time } of state.rolledBack) lines.push(`refused ${order} ${count} ${time}`);
  if (state.downloading !== "") lines.push(`wanted ${state.downloading}`);
  lines.push(`litter ${state.hasGarbage ? 1 : 0}`);
  for (const { id, activity, starting, manifestsInUse } of state.runs)
    lines.push([`run ${id} ${activity} ${starting}`].concat(manifestsInUse).join(" "));
  return `${lines.join("\n")}\nend\n`;
}

export function keepInstalled(state: State, isKept: (this: void, release: Installed) => boolean): void {
  const kept = state.installed.filter((release) => isKept(release));
  if (kept.length < state.installed.length) state.hasGarbage = true;
  state.installed = kept;
}

/** Uninstalls a release, which `isOnHold` then keeps from being taken for a while. */
export function rollBack(state: State, order: number, now: number): void {
  keepInstalled(state, (release) => release.order !== order);
  const earlier = state.rolledBack.find((rollback) => rollback.order === order);
  state.rolledBack = state.rolledBack
    .filter((rollback) => rollback !== earlier)
    .concat([{ order, count: (earlier?.count ?? 0) + 1, time: Math.floor(now) }])
    .slice(-MOST_ROLLED_BACK);
}

/** Whether a release was rolled back too recently to be tried again. A clock that was set back ends the hold. */
export function isOnHold(state: State, order: number, now: number): boolean {
  const rollback = state.rolledBack.find((each) => each.order === order);
  if (rollback === undefined || now < rollback.time) return false;
  return (
    now < rollback.time + Math.min(FIRST_RETRY_MS * RETRY_GROWTH ** (rollback.count - 1), LONGEST_RETRY_MS)
  );
}

/** Keeps two releases to fall back on: the newest that has run in any way, and the newest that has started well. */
export function install(state: State, release: Installed): void {
  const { installed } = state;
  const started = installed.find(({ hasStarted }) => hasStarted);
  const ran = installed.find(({ hasStarted, wasApplied }) => hasStarted || wasApplied);
  if (!installed.some(({ order }) => order >= release.order))
    state.installed = [release].concat(installed.filter((other) => other === started || other === ran));
  state.downloading = "";
  state.hasGarbage = true;
}
