import { InputError } from "../core/js/input-error.js";
import { exitAfterOutput, standardLog } from "../script/node-output.js";
import { AddressSpaceError } from "../vm/address-space-error.js";
import { commands } from "./flags/commands.js";
import { withHopCounts } from "./flags/serving.js";

// A reader such as `head` may close its end early, which is no reason to stop a game.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);

try {
  await commands.parseAsync(withHopCounts(process.argv));
} catch (error) {
  // The system's own errors name the path and the cause.
  const isExplained = error instanceof InputError || error instanceof AddressSpaceError;
  if (!(isExplained || (error instanceof Error && "syscall" in error))) throw error;
  standardLog("error", error.message);
  exitAfterOutput(1);
}
