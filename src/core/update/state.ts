// The state of a device's store, which is the only part of it that changes. docs/updates.md has the format.

const STORE_VERSION = 1;
const HEAD = `tidewire-store ${STORE_VERSION}`;
const MOST_ROLLED_BACK = 64;

/** A release whose files are all on the device. */
export interface Installed {
  order: number;
  leastHost: number;
  /** The hash of its manifest. */
  manifest: string;
  hasStarted: boolean;
  /** Starts in a row that ended before `OnStart` returned. */
  unfinishedStarts: number;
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
  /** The release that starts, and then the release to fall back on. */
  installed: Installed[];
  /** Orders that were rolled back, the latest last. */
  rolledBack: number[];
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
    const count = (index: number): number => {
      const value = Number(words[index] ?? "-1");
      if (!(value >= 0)) isValid = false;
      return value;
    };
    const keyword = word(0);
    if (keyword === "game") state.game = word(1);
    else if (keyword === "cohort") state.cohort = count(1);
    else if (keyword === "sequence") state.sequence = count(1);
    else if (keyword === "key") state.key = word(1);
    else if (keyword === "refused") state.rolledBack.push(count(1));
    else if (keyword === "wanted") state.downloading = word(1);
    else if (keyword === "litter") state.hasGarbage = count(1) === 1;
    else if (keyword === "installed") {
      state.installed.push({
        order: count(1),
        leastHost: count(2),
        manifest: word(3),
        hasStarted: count(4) === 1,
        unfinishedStarts: count(5),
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
  for (const { order, leastHost, manifest, hasStarted, unfinishedStarts } of state.installed)
    lines.push(`installed ${order} ${leastHost} ${manifest} ${hasStarted ? 1 : 0} ${unfinishedStarts}`);
  for (const order of state.rolledBack) lines.push(`refused ${order}`);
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

/** Rolls a release back, for good. */
export function rollBack(state: State, order: number): void {
  keepInstalled(state, (release) => release.order !== order);
  if (!state.rolledBack.includes(order))
    state.rolledBack = state.rolledBack.concat([order]).slice(-MOST_ROLLED_BACK);
}

/** Only a release that has started well becomes the one to fall back on. */
export function install(state: State, release: Installed): void {
  const isSuperseded = state.installed.some(({ order }) => order >= release.order);
  if (!isSuperseded && !state.rolledBack.includes(release.order))
    state.installed = [release].concat(state.installed.filter(({ hasStarted }) => hasStarted).slice(0, 1));
  state.downloading = "";
  state.hasGarbage = true;
}
