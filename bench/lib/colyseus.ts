import { createServer } from "node:http";
import { type Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { HOST, portOf } from "./ports.js";

type Kinds = Record<string, new () => Room>;

/** Starts a server with these kinds of room. */
export async function startColyseus(kinds: Kinds): Promise<{ port: number; close: () => Promise<void> }> {
  const http = createServer();
  const transport = new WebSocketTransport({ server: http });
  const server = new Server({ transport, greet: false, gracefullyShutdown: false });
  for (const [name, room] of Object.entries(kinds)) server.define(name, room);
  await server.listen(0, HOST);
  return { port: await portOf(http), close: () => server.gracefullyShutdown(false) };
}

/** For a process that ends with its server. Returns the port. */
export async function serveColyseus(kinds: Kinds): Promise<number> {
  return (await startColyseus(kinds)).port;
}
