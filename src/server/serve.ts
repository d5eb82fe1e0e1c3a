import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { InputError } from "../core/js/input-error.js";
import type { MessageTypes, Untyped } from "../core/js/typed.js";
import type { Log } from "../core/log.js";
import { DEFAULT_PORT } from "../core/settings.js";
import { loadGame } from "../game/game.js";
import { SERVER_HOST } from "../game/host-bundle.js";
import { loadServerHost } from "../game/host-server.js";
import { standardOutput } from "../script/node-output.js";
import { randomInt31 } from "../script/random.js";
import { nodePlatform } from "../transport/node.js";
import { acceptWebSockets } from "../transport/websocket-server.js";
import { serveSite } from "./http.js";
import { luaLogic } from "./lua-logic.js";
import { Reloader, type ReloadResult } from "./reloader.js";
import { Rooms } from "./rooms.js";
import { Site } from "./site.js";
import { type SetUpRoom, typedLogic } from "./typed-room.js";

/** How far past `limits.upBytes` a message may be and still fail alone, and not end its connection. */
const BATCH_HEADROOM_BYTES = 16 * 1024 * 1024;

export interface ServeOptions<P extends MessageTypes<P>> {
  /** The game's folder, by default the current one. */
  game?: string;
  /** 0 picks a free one. */
  port?: number;
  /** Loopback unless told. */
  host?: string;
  /** The rooms' logic in TypeScript. Without it they run `server/main.lua`. */
  room?: SetUpRoom<P>;
  /** Lets a reload change the protocol in any way, reach bots, and show its errors in the pages. */
  dev?: boolean;
  /** By default, lines on standard error. */
  log?: Log;
}

export interface Server {
  /** `ws://host:port`; the page is at the same address over HTTP. */
  readonly url: string;
  readonly port: number;
  /** Reads the game's folder again, and applies what has changed to every room and page. */
  reload(): Promise<ReloadResult>;
  /** Tells the players, and resolves once the rooms have stopped and the port is free. */
  close(): Promise<void>;
}

/** Runs a game's rooms, and serves its page from the same port. */
export async function serve<P extends MessageTypes<P> = Untyped>(
  options: ServeOptions<P> = {},
): Promise<Server> {
  const { game: folder = ".", port = DEFAULT_PORT, host = "127.0.0.1", log = standardOutput.log } = options;
  const isDev = options.dev === true;
  const game = loadGame(folder, log);
  const serverHost = game.files.has(SERVER_HOST) ? await loadServerHost(folder, log) : undefined;
  const setUp = options.room as SetUpRoom<Untyped> | undefined;
  const createLogic =
    setUp === undefined ? luaLogic({ ...standardOutput, log }, randomInt31, serverHost) : typedLogic(setUp);

  const site = new Site(folder);
  (await site.prepare(game, []))();
  const http = createServer(serveSite(site));
  await once(http.listen(port, host), "listening").catch((error: Error) => {
    throw new InputError(
      `Cannot listen on ${host}, port ${port}: ${error.message}. Choose another port or host.`,
    );
  });
  // Such as running out of file descriptors: those who are connected play on.
  http.on("error", (error) => log("error", `Cannot accept a connection: ${error.message}`));

  let rooms: Rooms;
  try {
    rooms = new Rooms({
      game,
      scheduler: nodePlatform.createScheduler(),
      log,
      createLogic,
      random: randomInt31,
      isDev,
    });
  } catch (error) {
    http.close();
    throw error;
  }
  const { upBytes, unsentBytes } = game.settings.limits;
  acceptWebSockets(http, { batchBytes: upBytes + BATCH_HEADROOM_BYTES, unsentBytes }, (socket) =>
    rooms.accept(socket),
  );

  const address = http.address() as AddressInfo;
  const reloader = new Reloader(folder, rooms, site, isDev, log);
  let closed: Promise<void> | undefined;

  async function close(): Promise<void> {
    const portIsFree = once(http, "close");
    http.close().closeAllConnections();
    await new Promise<void>((resolve) => rooms.close("the server is stopping", resolve));
    await portIsFree;
  }

  return {
    url: `ws://${isIPv6(host) ? `[${host}]` : host}:${address.port}`,
    port: address.port,
    reload: () => reloader.reload(),
    close: () => (closed ??= close()),
  };
}
