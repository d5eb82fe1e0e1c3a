import { z } from "zod";
import { InputError } from "../../core/js/input-error.js";
import { type NetworkProfile, PROFILE_NAMES, profileNamed } from "../../core/sim/profiles.js";

const seconds = z.number().min(0);
const share = z.number().min(0).lt(1);
const luaProfile = z.strictObject({
  Delay: seconds.default(0),
  Jitter: seconds.optional(),
  Loss: share.optional(),
  Reordering: share.optional(),
  BytesPerSecond: z.number().positive().optional(),
});

/** A profile as a Lua test writes it. */
export function readProfile(given: unknown): NetworkProfile {
  const named = typeof given === "string" ? profileNamed(given) : undefined;
  if (named !== undefined) return named;
  const { data } = luaProfile.safeParse(given);
  if (data === undefined) {
    throw new InputError(
      `a network is one of ${PROFILE_NAMES}, or a table with Delay and Jitter in seconds, ` +
        `Loss and Reordering from 0 to less than 1, and BytesPerSecond; not ${JSON.stringify(given)}`,
    );
  }
  const { Delay, Jitter, Loss, Reordering, BytesPerSecond } = data;
  return { delay: Delay, jitter: Jitter, loss: Loss, reordering: Reordering, bytesPerSecond: BytesPerSecond };
}
