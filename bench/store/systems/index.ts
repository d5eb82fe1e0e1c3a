import type { System } from "../system.js";

export const SYSTEMS: System[] = [
  {
    name: "lua",
    role: "ours",
    server: () => import("./tidewire-server.js"),
    client: () => import("./tidewire-client.js"),
  },
  {
    name: "colyseus",
    role: "peer",
    server: () => import("./colyseus-server.js"),
    client: () => import("./colyseus-client.js"),
  },
];

export function systemNamed(name: string): System {
  return SYSTEMS.find((system) => system.name === name)!;
}
