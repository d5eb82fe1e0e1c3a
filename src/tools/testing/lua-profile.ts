import { z } from "zod";
import { InputError } from "../../core/js/input-error.js";
import { type NetworkProfile, type ProfileName, PROFILES } from "../../core/sim/profiles.js";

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
  if (typeof given === "string" && Object.hasOwn(PROFILES, given)) return PROFILES[given as ProfileName];
  const { data } = luaProfile.safeParse(given);
  if (data === undefined) {
    throw new InputError(
      `a network is one of ${Object.keys(PROFILES).join(", ")}, or a table with Delay and Jitter in seconds, ` +
        `Loss and Reordering from 0 to less than 1, and BytesPerSecond; not ${JSON.stringify(given)}`,
    );
  }
  const { Delay, Jitter, Loss, Reordering, BytesPerSecond } = data;
  return { delay: Delay, jitter: Jitter, loss: Loss, reordering: Reordering, bytesPerSecond: BytesPerSecond };
}
