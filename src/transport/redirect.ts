import type { Dial } from "../core/link/socket.js";

const SECURE = /^(wss|tls):/;

/** Dials `url`, or the address that a server has sent the client to. */
export function followingRedirects(url: string, dialTo: (url: string) => Dial<Uint8Array>): Dial<Uint8Array> {
  return (listener, address = url) => {
    try {
      // The Hello has the player's token in it, so a redirect must not lead out of TLS.
      if (SECURE.test(url) && !SECURE.test(address)) throw new Error("it has no TLS");
      return dialTo(address)(listener);
    } catch (error) {
      if (address === url) throw error;
      queueMicrotask(() =>
        listener.violated(`the server's address ${address} is of no use: ${(error as Error).message}`),
      );
      return { send() {}, unsent: () => 0, setPaused() {}, close() {}, abort() {} };
    }
  };
}
