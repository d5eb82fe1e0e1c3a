import { exitAfterOutput } from "../script/node-output.js";

/**
 * On Windows, SIGHUP means that the console is being closed, and the system ends the process a few seconds later.
 * Elsewhere it is the usual way to ask a server to reload.
 */
export const CAN_RELOAD_ON_HANG_UP = process.platform !== "win32";

/** SIGBREAK is Ctrl-Break, which is also what Windows's service wrappers send. */
export const STOP_SIGNALS: NodeJS.Signals[] = CAN_RELOAD_ON_HANG_UP
  ? ["SIGINT", "SIGTERM"]
  : ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"];

/** npm passes on the Ctrl-C that the terminal has sent to this process too, so a repeat this soon is the same one. */
const REPEAT_MS = 1000;

/** The first signal calls `stop`. A later one ends the process at once. */
export function onStopSignal(stop: (signal: NodeJS.Signals) => void, signals = STOP_SIGNALS): void {
  let isStopping = false;
  function handle(signal: NodeJS.Signals): void {
    if (isStopping) return;
    isStopping = true;
    setTimeout(() => signals.forEach((name) => process.off(name, handle)), REPEAT_MS).unref();
    stop(signal);
  }
  for (const name of signals) process.on(name, handle);
}

const closers = new Set<() => Promise<boolean>>();

function closeAndExit(signal: NodeJS.Signals): void {
  // A program that listens for the signal itself decides when its servers close, and when it ends.
  if (process.listenerCount(signal) > 1) return;
  for (const name of STOP_SIGNALS) process.off(name, closeAndExit);
  onStopSignal(() => {
    void Promise.all([...closers].map((close) => close())).then((saved) =>
      exitAfterOutput(saved.includes(false) ? 1 : 0),
    );
  });
  process.emit(signal, signal);
}

/**
 * Lets a server save before a signal ends the process. `close` resolves with whether all was saved.
 * Returns the function that undoes this.
 */
export function closeOnStopSignal(close: () => Promise<boolean>): () => void {
  // The listener goes first, so that it still counts those that remove themselves.
  if (closers.size === 0) for (const name of STOP_SIGNALS) process.prependListener(name, closeAndExit);
  closers.add(close);
  return () => {
    closers.delete(close);
    if (closers.size === 0) for (const name of STOP_SIGNALS) process.off(name, closeAndExit);
  };
}
