import type { System } from "../system.js";

export const SYSTEMS: System[] = [
  {
    name: "lua",
    role: "ours",
    server: async () => ({ listen: (await import("./tidewire-server.js")).listenInLua }),
    client: () => import("./tidewire-client.js"),
  },
  {
    name: "ts",
    role: "ours",
    server: async () => ({ listen: (await import("./tidewire-server.js")).listenInTypeScript }),
    client: () => import("./tidewire-client.js"),
  },
  {
    name: "colyseus",
    role: "peer",
    server: () => import("./colyseus-server.js"),
    client: () => import("./colyseus-client.js"),
  },
  {
    name: "node",
    role: "reference",
    server: () => import("./node-server.js"),
    client: () => import("./node-client.js"),
  },
];

/** For `bench -- replay`. */
export const RECORDED: System = {
  name: "recorded",
  role: "ours",
  server: async () => ({ listen: (await import("./tidewire-server.js")).listenRecorded }),
  client: () => import("./tidewire-client.js"),
};

/** For `bench -- replay`. */
export const PROFILED: System = {
  name: "profiled",
  role: "ours",
  server: async () => ({ listen: (await import("./tidewire-server.js")).listenProfiled }),
  client: () => import("./tidewire-client.js"),
};

export function systemNamed(name: string): System {
  return [...SYSTEMS, RECORDED, PROFILED].find((system) => system.name === name)!;
}
