import { type PackageInfo, type Pointer, POINTER_PATH, readPointer, readSigned } from "./format.js";
import type { UpdateHost } from "./host.js";
import { waitFor, type Job } from "./job.js";
import type { State } from "./state.js";
import { TIMED_OUT, type Transfers } from "./transfer.js";

const LARGEST_POINTER_BYTES = 1048576;
const TRIES = 3;
const RETRY_SECONDS = 0.1;

export interface VerifiedPointer {
  pointer: Pointer;
  key: string;
}

function* verifyPointer<Bytes>(
  host: UpdateHost<Bytes>,
  info: PackageInfo,
  state: State,
  text: string,
): Job<VerifiedPointer | string> {
  const { body, signatures } = readSigned(text);
  for (const key of info.keys) {
    const signature = signatures.find((signed) => signed.key === key)?.signature;
    if (signature === undefined) continue;
    if (!(yield* waitFor<boolean>((done) => host.verify(key, signature, host.fromText(body), done))))
      continue;
    const parsed = readPointer(body);
    if (!parsed.ok) return `the pointer ${parsed.problem}`;
    const pointer = parsed.value;
    if (pointer.game !== info.game) return "the pointer is another game's";
    if (pointer.sequence < state.sequence) return "the pointer is older than one that this device has seen";
    if (pointer.expires !== 0 && pointer.expires < host.now()) return "the pointer has expired";
    return { pointer, key };
  }
  return "the pointer is not signed with a key that this game trusts";
}

/** Returns a pointer that can be trusted, or the problem, within `seconds`. */
export function* fetchPointer<Bytes>(
  host: UpdateHost<Bytes>,
  transfers: Transfers<Bytes>,
  info: PackageInfo,
  state: State,
  seconds: number,
): Job<VerifiedPointer | string> {
  const deadline = host.now() + seconds * 1000;
  const secondsLeft = (): number => Math.min(Math.max(deadline - host.now(), 0) / 1000, seconds);
  for (let count = 1; ; count++) {
    const parts: Bytes[] = [];
    let size = 0;
    const problem = yield* transfers.get({ path: transfers.uncached(POINTER_PATH), from: 0 }, secondsLeft, {
      failure: "the update server cannot be reached",
      onRestart: () => undefined,
      onBytes: (bytes) => {
        parts.push(bytes);
        size += host.length(bytes);
        if (size > LARGEST_POINTER_BYTES) return "the pointer is too large";
        return secondsLeft() === 0 ? TIMED_OUT : undefined;
      },
    });
    let result: VerifiedPointer | string | undefined = problem;
    if (result === undefined) result = yield* verifyPointer(host, info, state, host.toText(host.join(parts)));
    if (typeof result !== "string" || result === TIMED_OUT || count === TRIES) return result;
    yield* transfers.pause(RETRY_SECONDS);
  }
}
