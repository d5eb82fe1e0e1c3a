import type { RequestListener } from "node:http";
import { byteTools } from "../core/js/bytes.js";
import { InputError } from "../core/js/input-error.js";
import type { MessageTypes, Untyped } from "../core/js/typed.js";
import { SERVER_STOPPING } from "../core/link/frames.js";
import type { Log } from "../core/log.js";
import { DEFAULT_PORT } from "../core/settings.js";
import { SimulatedNetwork } from "../core/sim/network.js";
import type { NetworkProfile, ProfileName } from "../core/sim/profiles.js";
import { checkSyntax } from "../game/edits.js";
import { checkClientLua } from "../game/syntax/client-lua.js";
import { overrideSettings } from "../game/settings.js";
import { type Game, loadGame } from "../game/game.js";
import type { Authenticate } from "../api/host/sign-in.js";
import type { Host } from "../api/host/index.js";
import { ResolvedHost } from "../api/host/resolved-host.js";
import { SERVER_HOST } from "../game/host-bundle.js";
import { runHostHook } from "../game/host-hooks.js";
import { loadServerHost } from "../game/host-server.js";
import { standardOutput } from "../script/node-output.js";
import { randomInt31 } from "../script/random.js";
import type { Output } from "../script/script.js";
import { nodePlatform } from "../transport/node.js";
import type { AdminRoute } from "./admin/context.js";
import { answerQuestions } from "./admin/questions.js";
import { type ClusterOptions, joinCluster } from "./cluster/options.js";
import type { Metrics } from "./http/metrics.js";
import { withHealth } from "./http/health.js";
import { isForSite, serveSite } from "./http/http.js";
import { withRoutes } from "./http/routes.js";
import { withLevels } from "../services/world/game-levels.js";
import type { CreateRuntime } from "./room/context.js";
import type { Observe } from "./room/room.js";
import { checkEntries, luaRuntime } from "./runtimes/lua.js";
import type { PortOptions } from "./http/port-options.js";
import { Ports } from "./http/ports.js";
import { type RecordOptions, recordingsFolderOf } from "./recording/options.js";
import { Reloader } from "./reload/reloader.js";
import { Rooms } from "./rooms.js";
import { StoredEpochs } from "./cluster/stored-epochs.js";
import { StoredHandoffs } from "./cluster/stored-handoffs.js";
import { MAIN, servicesOf } from "./kinds.js";
import { checkStoreAtReload, checkStoreAtStart, createStore } from "./store-setup.js";
import type { Server } from "./server.js";
import { closeOnStopSignal } from "./signals.js";
import { Site } from "./http/site.js";
import { type SetUpRoom, typescriptRuntime } from "./runtimes/typescript.js";
import { workersShare } from "./gateway/addresses.js";
import { countWorkers, isWorker } from "./workers/role.js";
import type { Worker } from "./workers/worker.js";

export interface ServeOptions<P extends MessageTypes<P>> extends PortOptions, ClusterOptions, RecordOptions {
  /** The game's folder, by default the current one. */
  game?: string;
  /** The rooms' logic in TypeScript. Without it they run `server/main.lua`. */
  room?: SetUpRoom<P>;
  /** In place of the one in `server/host.ts`. Without either, everyone is a guest. */
  authenticate?: Authenticate;
  /** The path of an SQLite file, or `postgres://…`. By default `.store/game.db` in the game's folder. */
  store?: string;
  /**
   * Lets a reload change the protocol in any way and reach bots. Rooms' errors show in the pages.
   */
  dev?: boolean;
  /** Puts a simulated network in front of every player. */
  network?: ProfileName | NetworkProfile;
  /** In place of those in `tidewire.json`, one by one. */
  settings?: object;
  /**
   * Runs the rooms in this many processes behind the one port, or with `auto` in one for each core. Each of them runs
   * your whole program again, and its own call of `serve` makes it a worker.
   */
  workers?: number | "auto";
  /** By default, lines on standard error. */
  log?: Log;
  /** Also logs joins, leaves, refusals, rooms that open and close, and the stop, as the commands do. */
  logActivity?: boolean;
}

export type { Server };

/**
 * Runs a game's rooms, and serves its page from the same port. Unless the program listens for SIGINT and SIGTERM
 * itself, those close the server and then end the process.
 */
export async function serve<P extends MessageTypes<P> = Untyped>(
  options: ServeOptions<P> = {},
): Promise<Server> {
  const server = await serveObserved(options);
  if (isWorker) return server;
  const close = server.close.bind(server);
  const stopListening = closeOnStopSignal(() => close().then(() => server.unsavedRooms === 0));
  return Object.assign(server, {
    close: (drainSeconds?: number) => close(drainSeconds).finally(stopListening),
  });
}

interface ToolOptions {
  observers?: Observe[];
  output?: Output;
  /** What the inspector adds to the admin API. */
  devRoutes?: Record<string, AdminRoute>;
}

interface Served {
  game: Game;
  createRuntime: CreateRuntime;
  /** Throws if the rooms' logic cannot run this version of the game. */
  check: (game: Game) => void;
  authenticate: Authenticate | undefined;
  serverHost: Host | undefined;
}

async function loadServed<P extends MessageTypes<P>>(
  folder: string,
  options: ServeOptions<P>,
  output: Output,
  worker: Worker | undefined,
): Promise<Served> {
  const log = worker?.assignment.isFirst === false ? () => undefined : output.log;
  const loaded = loadGame(folder, log, worker?.assignment.files);
  const own = overrideSettings(loaded.settings, options.settings ?? {});
  const settings = worker === undefined ? own : { ...worker.assignment.settings, tables: own.tables };
  const game = await withLevels({ ...loaded, settings }, folder, log);
  const serverHost = game.files.has(SERVER_HOST) ? await loadServerHost(folder, log) : undefined;
  const setUp = options.room as SetUpRoom<Untyped> | undefined;
  const createRuntime =
    setUp === undefined
      ? luaRuntime({ output, host: serverHost && new ResolvedHost(serverHost) })
      : typescriptRuntime(setUp);
  const check = setUp === undefined ? checkEntries : () => undefined;
  check(game);
  checkClientLua(game);
  // A process in a cluster may open no room for a long time, and a broken deploy should fail at once.
  if (options.redis !== undefined)
    checkSyntax(
      game,
      [...game.files.keys()].filter((path) => !path.startsWith("client/")),
    );
  return {
    game,
    createRuntime,
    check,
    serverHost,
    authenticate: options.authenticate ?? serverHost?.authenticate,
  };
}

/** As `serve`, for the commands, which also take what the scripts print. */
export async function serveObserved<P extends MessageTypes<P>>(
  options: ServeOptions<P>,
  tools: ToolOptions = {},
): Promise<Server> {
  const { game: folder = ".", port = DEFAULT_PORT, host = "127.0.0.1" } = options;
  const log = options.log ?? (tools.output ?? standardOutput).log;
  const workers = countWorkers(options.workers);
  if (options.workers !== undefined && isWorker) {
    const worker = await (await import("./workers/worker.js")).Worker.connect(log);
    return serveHere({ ...options, ...worker.assignment.ports }, tools, worker).catch(worker.fail);
  }
  if (workers === 1) return serveHere(options, tools, undefined);
  if (options.dev === true || options.network !== undefined)
    throw new InputError("`workers` is for production, and cannot go with `dev` or `network`.");
  const { Primary } = await import("./workers/primary.js");
  return Primary.start({ ...options, folder, port, host, workers, log });
}

/** Runs rooms in this process. */
async function serveHere<P extends MessageTypes<P>>(
  options: ServeOptions<P>,
  { observers = [], output = standardOutput, devRoutes }: ToolOptions,
  worker: Worker | undefined,
): Promise<Server> {
  const {
    game: folder = ".",
    port = DEFAULT_PORT,
    host = "127.0.0.1",
    log = output.log,
    metricsPort,
    adminPort,
    adminToken: token = process.env.TIDEWIRE_ADMIN_TOKEN,
  } = options;
  const admin =
    adminPort === undefined
      ? undefined
      : new (await import("./admin/index.js")).Admin({
          folder,
          recordingsFolder: recordingsFolderOf(folder, options),
          token,
          log,
          devRoutes,
        });
  const isDev = options.dev === true;
  const { game, createRuntime, check, authenticate, serverHost } = await loadServed(
    folder,
    options,
    {
      ...output,
      log,
    },
    worker,
  );

  const site = new Site(folder, { isShared: options.redis !== undefined, isDev });
  (await site.prepare(game, []))();
  let rooms: Rooms | undefined;
  const isReady = (): boolean => worker?.isServerReady ?? rooms?.isReady() === true;
  const files = serveSite(site);
  const routes = withRoutes(
    {
      server: () => rooms,
      hasFile: (request) => isForSite(site, request),
      proxyHops: Number(options.trustProxy ?? 0),
    },
    files,
  );
  const ports = new Ports(
    { ...options, host, port, udpPort: worker === undefined ? options.udpPort : "off" },
    { ...game.settings, limits: workersShare(game.settings.limits, worker?.siblings.count) },
    withHealth(isReady, servicesOf(game.settings).length > 0 ? routes : files),
    log,
  );
  const scheduler = nodePlatform.createScheduler();
  const network = options.network && new SimulatedNetwork(scheduler, byteTools, options.network);
  const store = createStore(folder, options, { scheduler, settings: game.settings, log });
  const luaRooms = options.room === undefined ? createRuntime : undefined;
  const recordings =
    (options.record?.length ?? 0) === 0 || luaRooms === undefined
      ? undefined
      : new (await import("./recording/folder.js")).RecordingFolder(folder, game.settings, options, log);
  const redisCluster = await joinCluster(options, folder, log);
  const cluster = worker?.joinCluster(redisCluster) ?? redisCluster;

  let startedHost: Host | undefined;
  let metrics: Metrics | undefined;

  async function close(drainSeconds = 0): Promise<void> {
    const isSudden = redisCluster === undefined && drainSeconds === 0;
    const portsClosed = isSudden ? ports.close() : undefined;
    await new Promise<void>((resolve) =>
      rooms === undefined ? resolve() : rooms.close(SERVER_STOPPING, resolve, drainSeconds),
    );
    await runHostHook(startedHost, "onStop").catch((error: Error) => log("error", error.message));
    cluster?.store.close();
    cluster?.transport.close();
    await Promise.all([store.close(), recordings?.close()]);
    await (portsClosed ?? ports.close());
  }

  async function listenForAdmin(): Promise<void> {
    if (admin !== undefined)
      await ports.listenForAdmin(adminPort!, admin.listener, devRoutes ? "--inspector-port" : "--admin-port");
  }

  try {
    // The ports come first, so that a game does not start only to find its port taken.
    if (worker === undefined) await ports.listen();
    metrics = metricsPort === undefined ? undefined : new (await import("./http/metrics.js")).Metrics();
    // The port answers health checks at once, and has metrics once there are rooms.
    let answerMetrics: RequestListener | undefined = undefined;
    const answer: RequestListener = (request, response) =>
      (answerMetrics ?? (() => response.destroy()))(request, response);
    if (metricsPort !== undefined && worker === undefined)
      await ports.listenForMetrics(metricsPort, withHealth(isReady, answer));
    if (worker === undefined) await listenForAdmin();
    await runHostHook(serverHost, "onStart");
    startedHost = serverHost;
    await checkStoreAtStart(store, game, luaRooms, redisCluster === undefined ? [MAIN] : []);
    if (cluster !== undefined && redisCluster !== undefined) {
      cluster.sharedBackup = await StoredHandoffs.open(store);
      cluster.epochs = new StoredEpochs(store);
    }
    const answerOffer =
      options.udpPort === "off" ? undefined : (worker?.channels() ?? ports.udp!.answerOffer);
    const starting = new Rooms({
      game,
      scheduler,
      log,
      createRuntime,
      observers: metrics === undefined ? observers : [...observers, metrics.observe],
      record: recordings?.record,
      random: randomInt31,
      authenticate,
      answerOffer: answerOffer && (network?.wrapChannels(answerOffer) ?? answerOffer),
      isDev,
      logsClientErrors: true,
      logActivity: options.logActivity,
      cluster,
      siblings: worker?.siblings,
      store,
    });
    if (worker !== undefined)
      await starting.untilStarted(worker.assignment.isFirst && redisCluster === undefined);
    rooms = starting;
    answerMetrics = metrics?.serve(rooms);
    await rooms.access.start();
  } catch (error) {
    await close();
    throw error;
  }
  const accept = rooms.accept.bind(rooms);
  ports.open(
    (socket, ...origin) =>
      network?.wrapAccepted(socket, (slowed) => accept(slowed, ...origin)) ?? accept(socket, ...origin),
  );

  const reloader = new Reloader(folder, rooms, site, isDev, log, async (edited) => {
    check(edited);
    await checkStoreAtReload(
      store,
      edited,
      luaRooms,
      rooms.all().map(({ lease }) => lease.kind),
    );
  });
  answerQuestions(rooms, () => worker?.reloadTogether() ?? reloader.reload());
  admin?.open(rooms);
  // A worker listens last, since it is dealt its share of the connections from then on.
  if (worker !== undefined) await Promise.all([ports.listen(), listenForAdmin()]);
  let closed: Promise<void> | undefined;
  const server: Server = {
    url: ports.url,
    port: ports.port,
    tcpUrl: ports.tcpUrl,
    metricsUrl: ports.metricsUrl,
    adminUrl: ports.adminUrl,
    reload: () => reloader.reload(),
    setCertificate: (certificate) => ports.setCertificate(certificate),
    close: (drainSeconds) => (closed ??= close(drainSeconds)),
    get unsavedRooms() {
      return rooms.unsavedRooms;
    },
  };
  return worker?.run({ server, rooms, reloader, metrics }) ?? server;
}
