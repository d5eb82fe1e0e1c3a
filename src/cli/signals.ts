/** The first Ctrl-C or SIGTERM stops in good order; a second one ends the process as it always does. */
export function onStopSignal(stop: (signal: "SIGINT" | "SIGTERM") => void): void {
  function handle(signal: "SIGINT" | "SIGTERM"): void {
    process.off("SIGINT", handle).off("SIGTERM", handle);
    stop(signal);
  }
  process.on("SIGINT", handle).on("SIGTERM", handle);
}
