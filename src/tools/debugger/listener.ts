// The debugger's port. It runs in a worker thread, so that it still answers while a replay stands still in the main one.

import { type AddressInfo, createServer, type Socket } from "node:net";
import { type MessagePort, workerData } from "node:worker_threads";

export interface ListenerData {
  port: number;
  channel: MessagePort;
  /** Counts the messages to the main thread, which may be waiting on it. */
  signal: Int32Array;
}

export type FromListener =
  | { type: "listening"; port: number }
  | { type: "failed"; reason: string }
  | { type: "opened" | "closed" }
  | { type: "data"; bytes: Uint8Array };

/** Bytes for the editor, or the end of its connection. */
export type ToListener = Uint8Array | "close";

/** Every request that a web page can make begins otherwise, and might carry a whole message as its body. */
const FIRST_BYTES = "Content-Length:";
const SILENCE_MS = 10_000;

const { port, channel, signal } = workerData as ListenerData;
let editor: Socket | undefined;

function send(message: FromListener): void {
  channel.postMessage(message, []);
  Atomics.add(signal, 0, 1);
  Atomics.notify(signal, 0);
}

function accept(socket: Socket): void {
  let first = Buffer.alloc(0);
  socket.setNoDelay().setTimeout(SILENCE_MS, () => socket.destroy());
  socket.on("error", () => socket.destroy());
  socket.on("close", () => {
    if (editor !== socket) return;
    editor = undefined;
    send({ type: "closed" });
  });
  socket.on("data", (bytes: Buffer) => {
    if (editor === socket) return send({ type: "data", bytes });
    first = Buffer.concat([first, bytes]);
    if (!FIRST_BYTES.startsWith(first.toString("latin1", 0, FIRST_BYTES.length))) socket.destroy();
    else if (first.length >= FIRST_BYTES.length) {
      // The newer editor wins, since the older one may have hung.
      if (editor !== undefined) send({ type: "closed" });
      editor?.destroy();
      editor = socket.setTimeout(0);
      send({ type: "opened" });
      send({ type: "data", bytes: first });
    }
  });
}

channel.on("message", (message: ToListener) =>
  message === "close" ? editor?.end() : editor?.write(message),
);

const server = createServer(accept);
server.on("error", (error) => send({ type: "failed", reason: error.message }));
server.listen(port, "127.0.0.1", () =>
  send({ type: "listening", port: (server.address() as AddressInfo).port }),
);
