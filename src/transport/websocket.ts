import type { Dial } from "../core/link/client-link.js";

/** What the browser's `WebSocket` and the `ws` package have in common. */
export interface WebSocketLike {
  binaryType: string;
  send(data: Uint8Array<ArrayBuffer>): void;
  close(): void;
  addEventListener(type: "open", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "error", listener: (event: object) => void): void;
  addEventListener(type: "close", listener: (event: { reason: string }) => void): void;
}

/** `open` makes a socket whose binary messages arrive as an `ArrayBuffer` or a `Uint8Array`. */
export function webSocketDial(url: string, open: () => WebSocketLike): Dial<Uint8Array> {
  return (listener) => {
    const socket = open();
    let failure = `could not connect to ${url}`;
    socket.addEventListener("open", () => {
      failure = "the connection was lost";
      listener.opened();
    });
    socket.addEventListener("message", ({ data }) => {
      if (typeof data === "string") listener.closed("the server sent text, so it is no tidewire server");
      else listener.receive(data instanceof Uint8Array ? data : new Uint8Array(data as ArrayBuffer));
    });
    // Browsers do not say what went wrong; `ws` does.
    socket.addEventListener("error", (event) => {
      if ("message" in event && event.message !== "") failure += `: ${String(event.message)}`;
    });
    socket.addEventListener("close", ({ reason }) => listener.closed(reason === "" ? failure : reason));
    return { send: (batch) => socket.send(batch as Uint8Array<ArrayBuffer>), close: () => socket.close() };
  };
}
