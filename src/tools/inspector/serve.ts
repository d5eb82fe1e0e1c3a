import { randomBytes } from "node:crypto";
import type { Untyped } from "../../core/js/typed.js";
import { standardOutput } from "../../script/node-output.js";
import type { AdminRoute } from "../../server/admin/context.js";
import type { Observe } from "../../server/room/room.js";
import { type ServeOptions, type Server, serveObserved } from "../../server/serve.js";
import { InspectedReplays } from "../replay/inspected-replays.js";
import type { Api } from "./api.js";
import { Inspector } from "./inspector.js";
import { REQUESTS } from "./requests.js";

export interface InspectedServer extends Server {
  /** The address includes the token. */
  readonly inspectorUrl: string;
}

/** As `serve` under `dev`. The admin console is on loopback, and has the inspector's tab and routes too. */
export async function serveInspected(
  options: ServeOptions<Untyped>,
  port: number,
  observers: Observe[] = [],
): Promise<InspectedServer> {
  const inspector = new Inspector();
  const { log = standardOutput.log, ...rest } = options;
  const output = inspector.logBuffer.tap({ ...standardOutput, log });
  const adminToken = randomBytes(24).toString("base64url");
  const replays = new InspectedReplays();
  const devRoutes: Record<string, AdminRoute> = { ...replays.routes };
  for (const [name, input] of Object.entries(REQUESTS))
    devRoutes[name] = { input, run: (query) => inspector.api[name as keyof Api](query as never) };
  const server = await serveObserved(
    { ...rest, dev: true, adminPort: port, adminHost: "127.0.0.1", adminToken },
    { observers: [inspector.observe, ...observers], output, devRoutes },
  );
  const close = server.close.bind(server);
  return Object.assign(server, {
    close: (drainSeconds?: number) => (replays.close(), close(drainSeconds)),
    adminUrl: undefined,
    inspectorUrl: `${server.adminUrl}?token=${adminToken}`,
  });
}
