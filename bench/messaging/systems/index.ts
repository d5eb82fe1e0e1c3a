import type { System } from "../system.js";

export const SYSTEMS: System[] = [
  {
    name: "ts",
    role: "ours",
    server: () => import("./tidewire-ts-server.js"),
    client: () => import("./tidewire-client.js"),
  },
  {
    name: "lua",
    role: "ours",
    server: () => import("./tidewire-lua-server.js"),
    client: () => import("./tidewire-client.js"),
  },
  {
    name: "colyseus",
    role: "peer",
    server: () => import("./colyseus-server.js"),
    client: () => import("./colyseus-client.js"),
  },
  {
    name: "socket.io",
    role: "peer",
    server: () => import("./socket-io-server.js"),
    client: () => import("./socket-io-client.js"),
  },
  {
    name: "ws",
    role: "reference",
    server: () => import("./ws-server.js"),
    client: () => import("./ws-client.js"),
  },
];

export function systemNamed(name: string): System {
  return SYSTEMS.find((system) => system.name === name)!;
}
