import type { Untyped } from "../../core/js/typed.js";
import { standardOutput } from "../../script/node-output.js";
import type { Observe } from "../../server/room/room.js";
import { type ServeOptions, type Server, serveObserved } from "../../server/serve.js";
import { listen } from "./http.js";
import { Inspector } from "./inspector.js";

export interface InspectedServer extends Server {
  /** The address includes the token. */
  readonly inspectorUrl: string;
}

/** As `serve` under `dev`, with the inspector on a port of its own. */
export async function serveInspected(
  options: ServeOptions<Untyped>,
  port: number,
  observers: Observe[] = [],
): Promise<InspectedServer> {
  const inspector = new Inspector();
  const { log = standardOutput.log, ...rest } = options;
  const output = inspector.logBuffer.tap({ ...standardOutput, log });
  const listening = await listen(inspector.api, port);
  try {
    const server = await serveObserved(
      { ...rest, dev: true },
      { observers: [inspector.observe, ...observers], output },
    );
    const close: Server["close"] = (drainSeconds) =>
      server.close(drainSeconds).finally(() => listening.close());
    return { ...server, close, inspectorUrl: listening.url };
  } catch (error) {
    await listening.close();
    throw error;
  }
}
