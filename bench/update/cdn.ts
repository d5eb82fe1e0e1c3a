import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { join } from "node:path";

export interface Traffic {
  /** In both directions, with the headers. */
  bytes: number;
  requests: number;
}

export interface Cdn {
  url: string;
  count: (work: () => Promise<unknown>) => Promise<Traffic>;
  close: () => void;
}

export async function serveFolder(folder: string): Promise<Cdn> {
  const sockets: Socket[] = [];
  let requests = 0;
  const server = createServer((request, response) => {
    requests++;
    readFile(join(folder, new URL(request.url!, "http://127.0.0.1").pathname)).then(
      (bytes) => response.setHeader("Content-Type", "application/octet-stream").end(bytes),
      () => response.writeHead(404).end(),
    );
  });
  server.on("connection", (socket) => sockets.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const total = (): number =>
    sockets.reduce((sum, socket) => sum + socket.bytesRead + socket.bytesWritten, 0);
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    async count(work) {
      const before = { bytes: total(), requests };
      await work();
      return { bytes: total() - before.bytes, requests: requests - before.requests };
    },
    close: () => server.close().closeAllConnections(),
  };
}
