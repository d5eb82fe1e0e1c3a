type StopSignal = "SIGINT" | "SIGTERM" | "SIGHUP";

/** npm passes on the Ctrl-C that the terminal has sent to us too, so a repeat this soon is the same one. */
const ECHO_MS = 1000;

/** The first signal stops in good order; a later one ends the process as it always does. */
export function onStopSignal(
  stop: (signal: StopSignal) => void,
  signals: StopSignal[] = ["SIGINT", "SIGTERM"],
): void {
  let isStopping = false;
  function handle(signal: StopSignal): void {
    if (isStopping) return;
    isStopping = true;
    setTimeout(() => signals.forEach((name) => process.off(name, handle)), ECHO_MS).unref();
    stop(signal);
  }
  for (const name of signals) process.on(name, handle);
}
