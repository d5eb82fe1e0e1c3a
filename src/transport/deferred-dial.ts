import type { Dial, Socket } from "../core/link/socket.js";

/**
 * Dials once `check` has resolved. If it rejects, the connection fails with the reason `failure`.
 * The signal is aborted when the link gives up on this connection.
 */
export function dialAfter(
  check: (signal: AbortSignal) => Promise<unknown>,
  dial: Dial<Uint8Array>,
  failure: string,
): Dial<Uint8Array> {
  return (listener, address) => {
    const controller = new AbortController();
    const { signal } = controller;
    let socket: Socket<Uint8Array> | undefined;
    check(signal)
      .then(() => void (signal.aborted || (socket = dial(listener, address))))
      .catch(() => signal.aborted || listener.closed(failure));
    return {
      send: (bytes) => socket?.send(bytes),
      unsent: () => socket?.unsent() ?? 0,
      setPaused: (isPaused) => socket?.setPaused(isPaused),
      close: () => (socket === undefined ? controller.abort() : socket.close()),
      abort: () => (socket === undefined ? controller.abort() : socket.abort()),
    };
  };
}
