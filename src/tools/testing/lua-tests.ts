import { InputError } from "../../core/js/input-error.js";
import { type NetworkProfile, type ProfileName, profileNamed } from "../../core/sim/profiles.js";
import { locateTests } from "../../game/test-files.js";
import { standardOutput } from "../../script/node-output.js";
import type { Profile } from "../../server/profiler/profile.js";
import { loadProject } from "./project.js";
import { type Declared, type Outcome, TestRun } from "./test-run.js";

export interface LuaTestOptions {
  /** Keeps the tests whose file and name, with a space between, contain this text. */
  filter?: string;
  /** From 1 to 2^31-2: for the network, UIDs and `math.random`. By default 1. */
  seed?: number;
  /** By default `lan`. */
  network?: ProfileName | NetworkProfile;
  /** Seconds of work after which a test fails. By default 10. */
  timeout?: number;
}

export type LuaTestResult = { status: "passed" | "pending" } | { status: "failed"; report: string };

export interface LuaTest {
  file: string;
  name: string;
  /** As `file:line`. */
  place: string;
  run(): Promise<LuaTestResult>;
}

function resultOf({ failure, isPending }: Pick<Outcome, "failure" | "isPending">): LuaTestResult {
  return failure === undefined
    ? { status: isPending ? "pending" : "passed" }
    : { status: "failed", report: failure };
}

/**
 * A game's Lua tests, in order. A file that does not load is one test, which fails. Finding none is an error.
 * @param path The game's folder, or a file or folder of its tests.
 */
export function findLuaTests(path: string, options: LuaTestOptions = {}): Promise<LuaTest[]> {
  return findProfiledTests(path, options, undefined);
}

/** As `findLuaTests`. The tests' own Lua and their rooms' go into the profile. */
export async function findProfiledTests(
  path: string,
  options: LuaTestOptions,
  luaProfile: Profile | undefined,
): Promise<LuaTest[]> {
  const { filter = "", seed = 1, network = "lan", timeout = 10 } = options;
  const { folder, only } = locateTests(path);
  const project = await loadProject(folder, standardOutput.log);
  const profile = typeof network === "string" ? profileNamed(network)! : network;
  const settings = { seed, network: profile, timeout, output: standardOutput };
  const play = (file: string, test?: Declared): Promise<Outcome> =>
    project.freshServerHost().then(
      (host) => new TestRun(project, host, { ...settings, profile: test && luaProfile }).run(file, test),
      (error: Error) => ({ failure: error.message, isPending: false, declared: [], required: [] }),
    );

  const listings = new Map<string, Outcome>();
  for (const file of project.testFiles.keys())
    if (only === undefined || `${file}/`.startsWith(`${only}/`)) listings.set(file, await play(file));
  const required = new Set([...listings.values()].flatMap((listing) => listing.required));

  const tests: LuaTest[] = [];
  for (const [file, listing] of listings) {
    // As in busted, a helper's tests run as part of the spec that requires it, and not again by themselves.
    if (required.has(file) && !file.endsWith("_spec.lua")) continue;
    if (listing.failure !== undefined)
      tests.push({ file, name: "(loading the file)", place: file, run: async () => resultOf(listing) });
    for (const test of listing.declared) {
      const { name, place, isPending } = test;
      const run = async (): Promise<LuaTestResult> =>
        isPending ? { status: "pending" } : resultOf(await play(file, test));
      if (`${file} ${name}`.includes(filter)) tests.push({ file, name, place, run });
    }
  }
  if (tests.length > 0) return tests;
  throw new InputError(
    filter === ""
      ? `No tests were found in ${path}. Write them with describe and it, in Lua files under the game's test/.`
      : `No test has ${JSON.stringify(filter)} in its file or name.`,
  );
}

/** Vitest's `it`, as far as it is used here. */
export type DeclareTest = (
  name: string,
  body: (context: { skip: () => void }) => Promise<void>,
  timeoutMs: number,
) => unknown;

/** Declares each of a game's Lua tests with vitest's `it`. */
export async function registerLuaTests(
  it: DeclareTest,
  path: string,
  options?: LuaTestOptions,
): Promise<void> {
  for (const test of await findLuaTests(path, options)) {
    const body: Parameters<DeclareTest>[1] = async (context) => {
      const result = await test.run();
      if (result.status === "failed") throw new Error(result.report);
      if (result.status === "pending") context.skip();
    };
    // A test keeps its own time, and 0 turns vitest's off.
    it(`${test.file} ${test.name}`, body, 0);
  }
}
