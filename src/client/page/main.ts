import { Protocol } from "../../core/codec/protocol.js";
import { byteTools } from "../../core/js/bytes.js";
import { unpackGame } from "../../core/js/game-pack.js";
import { LinkContext } from "../../core/link/context.js";
import { reportWithoutSession } from "../../core/link/error-reporter.js";
import { encodePath } from "../../api/host/assets.js";
import type { Host } from "../../api/host/index.js";
import { ResolvedHost } from "../../api/host/resolved-host.js";
import { ClientScript } from "../client-script.js";
import { exposeHost } from "../../script/host/bridge.js";
import { randomInt31 } from "../../script/random.js";
import type { Output } from "../../script/script.js";
import { Snapshot } from "../../script/snapshot.js";
import type { createStepper } from "../../services/prediction/portable/stepper.js";
import { browserCredentials } from "../../services/accounts/devices/browser.js";
import { assetError } from "../../services/updates/devices/asset-error.js";
import { createBrowserPlatform } from "../../transport/browser.js";
import { dialAfter } from "../../transport/deferred-dial.js";
import { restartAfterEdit, SERVED_REVISION } from "./dev-restart.js";
import { savePass, takePass } from "./guest-pass.js";
import { download, fetchNow, preloadModule } from "./network.js";
import { clearNotices, isDev, showError, showStatus } from "./notices.js";
import { isPackage, startPackage } from "./package.js";

/** A client's part of `lua/` as the two chunks of a `Runtime`, which the build puts here. */
declare const LUA_LIBRARY: string;
declare const LUA_RELOAD: string;

/** A tab that was hidden gets no frames, and must not make up for them in one step. */
const LONGEST_FRAME_SECONDS = 0.25;

const RECONNECTING = "The connection was lost. Reconnecting…";

/** A cluster puts the game's version in this file's address, as `?v=`. It is empty for a single process. */
const VERSION_QUERY = new URL(import.meta.url).search.replace(/&.*/, "");

function addressOf(name: string): URL {
  return new URL(name + VERSION_QUERY, import.meta.url);
}

/** A script cannot wait for a part, so the one that few games need is fetched at once. */
function libraryPart(name: string): Uint8Array {
  const code = name === "reload" ? byteTools.fromText(LUA_RELOAD) : fetchNow(addressOf(`${name}.lua`));
  if (code === undefined) throw new Error(`tidewire/${name}.lua is missing`);
  return code;
}

function downloadOwn(name: string): Promise<Response> {
  return download(addressOf(name), isPackage ? "no-cache" : "default");
}

async function importHost(url = addressOf("host.js")): Promise<Host> {
  const module = (await import(url.href).catch((error: unknown) => {
    throw new Error(`client/host.ts did not load: ${String(error)}`, { cause: error });
  })) as { default?: Host };
  if (module.default === undefined)
    throw new Error("client/host.ts needs `export default defineHost({ ... })`");
  return module.default;
}

async function importPrediction(): Promise<typeof createStepper> {
  const url = await preloadModule(addressOf("prediction.js"));
  return ((await import(url.href)) as { createStepper: typeof createStepper }).createStepper;
}

/** Reads an asset that did not come in `game.bin`, such as a picture, a sound or a model. */
function fetchAsset(path: string): Uint8Array | undefined {
  const steps = path.split("/");
  if (steps.some((step) => step.startsWith("."))) return undefined;
  try {
    return fetchNow(new URL(`../${encodePath(path.normalize())}`, import.meta.url));
  } catch (error) {
    throw assetError(path, (error as Error).message);
  }
}

function print(bytes: Uint8Array): void {
  const text = byteTools.toText(bytes);
  document.getElementById("tidewire-output")?.append(text);
  console.log("%s", text.replace(/\n$/, ""));
}

const output: Output = {
  print,
  printError: print,
  log(level, text) {
    console[level]("%s", text);
    if (level === "error") showError(text, false);
  },
};

function reportFatal(text: string): void {
  console.error("%s", text);
  showError(text, true);
}

const OWN_SERVER = new URL("..", import.meta.url).href.replace(/^http/, "ws");

/** A package comes from a file server, and knows its game's server only once it has been opened. */
let reportsTo: { url: string; release?: number } | undefined = isPackage ? undefined : { url: OWN_SERVER };

/** The game has failed before it could join, so no session can carry its error, or under `dev` bring it the fix. */
function reportFailedStart(error: unknown): void {
  const text = error instanceof Error ? error.message : String(error);
  reportFatal(text);
  if (reportsTo === undefined) return;
  const platform = createBrowserPlatform(() => false);
  reportWithoutSession(
    new LinkContext(platform.createScheduler(), byteTools),
    platform.dial(reportsTo.url),
    text,
    reportsTo.release,
  );
  if (!isPackage) void restartAfterEdit(() => true, SERVED_REVISION);
}

/** Resolves if the server still has the version that this page runs, and otherwise reloads the page. */
async function reloadIfOutdated(version: string, signal: AbortSignal): Promise<void> {
  const response = await fetch(addressOf("game.bin"), { cache: "no-cache", signal });
  if (!response.ok) throw new Error("the server is not there");
  if (unpackGame(new Uint8Array(await response.arrayBuffer())).version === version) return;
  location.reload();
  await new Promise(() => undefined);
}

function runFrames(client: ClientScript): void {
  let previous: number | undefined;
  requestAnimationFrame(function frame(now) {
    client.client.prediction.beginFrame();
    client.script.update(Math.min((now - (previous ?? now)) / 1000, LONGEST_FRAME_SECONDS));
    previous = now;
    if (client.script.isRunning) requestAnimationFrame(frame);
  });
}

async function boot(): Promise<void> {
  const [module, packed] = await Promise.all([
    WebAssembly.compileStreaming(downloadOwn("lua.wasm")),
    downloadOwn("game.bin").then(async (response) =>
      unpackGame(new Uint8Array(await response.arrayBuffer())),
    ),
  ]);
  const installed = await startPackage(packed, output.log);
  const pack = installed?.pack ?? packed;
  const url = installed?.serverUrl ?? OWN_SERVER;
  reportsTo = { url, release: installed?.updates.release };
  const host = pack.hasHost ? await importHost(installed?.hostUrl) : undefined;
  const platform = createBrowserPlatform((): boolean => client.isInLua());
  const scheduler = platform.createScheduler();
  const { guards } = pack.settings;
  const query = new URLSearchParams(location.search);
  const dial = platform.dial(url);
  const dialIfCurrent = dialAfter(
    (signal): Promise<void> => reloadIfOutdated(client.client.follows, signal),
    dial,
    `could not connect to ${url}`,
  );
  // A server that has restarted may have another version of the game, whose messages these scripts would misread.
  // A package has its releases for that, `dev` sends the new scripts, and a cluster moves players without a reload.
  const checksVersion = !isPackage && !isDev && VERSION_QUERY === "";
  let mayHaveRestarted = false;
  let showsRoomError = false;
  // A page that is out of its room when the fix is saved gets no edit, and so would keep its notice.
  const needsEdit = (): boolean => showsRoomError || !client.client.session.isActive();
  function showRoomError(report: string): void {
    showsRoomError = true;
    output.log("error", `On the server: ${report}`);
  }
  const client: ClientScript = new ClientScript({
    runtime: { module, library: byteTools.fromText(LUA_LIBRARY), part: libraryPart },
    snapshot: new Snapshot(pack.files, new Protocol(pack.schema!), "client"),
    fetchAsset: isPackage ? undefined : fetchAsset,
    updates: installed?.updates,
    // A slow script in a page holds up no other game, and the page may be on a slow phone.
    settings: {
      ...pack.settings,
      guards: { ...guards, runSeconds: Math.max(guards.runSeconds, guards.startSeconds) },
    },
    scheduler,
    dialOptions: {
      context: new LinkContext(scheduler, byteTools),
      dial: (listener, address) =>
        (checksVersion && mayHaveRestarted ? dialIfCurrent : dial)(listener, address),
      openChannel: platform.channels?.(url),
      connectTimeout: pack.settings.connectTimeout,
      random: randomInt31,
    },
    rejoinSeconds: Infinity,
    awaitsServer: true,
    hello: {
      room: query.get("room") ?? "",
      kind: query.get("kind") ?? "",
      token: "",
      follows: pack.version,
      pass: takePass(url),
    },
    // A package may move to another folder or server, and its players must keep their accounts.
    credentials: browserCredentials(installed?.gameId || new URL("..", import.meta.url).pathname),
    output,
    random: randomInt31,
    isHeadless: false,
    loadPrediction: (onLoaded) =>
      void importPrediction().then(onLoaded, (error: unknown) =>
        reportFatal(`Prediction did not load: ${String(error)}`),
      ),
    onHalt(halt) {
      reportFatal(halt.message);
      void restartAfterEdit(needsEdit);
    },
    onRoomError: isDev ? showRoomError : undefined,
    onReload(problem) {
      clearNotices();
      showsRoomError = false;
      if (problem !== undefined) output.log("error", `The edit was not taken: ${problem}`);
    },
    onJoined() {
      mayHaveRestarted = false;
      showStatus(undefined);
    },
    onAway: (isAway) => showStatus(isAway && !client.script.defines("OnAway") ? RECONNECTING : undefined),
    onEnded(reason, hadJoined, willRejoin) {
      mayHaveRestarted = reason !== "left";
      const isShown = reason !== "left" && !client.script.defines("OnDisconnect");
      if (reason !== "left" && (!willRejoin || showsRoomError)) void restartAfterEdit(needsEdit);
      let next = willRejoin ? "Trying again…" : "Reload the page to try again.";
      if (isDev && reason.endsWith("somewhere else"))
        next = "For a second player, add ?player=2 to the address.";
      showStatus(
        isShown ? `${hadJoined ? "Disconnected" : "Could not join"}: ${reason}. ${next}` : undefined,
      );
    },
  });
  addEventListener("pagehide", () => savePass(url, client.client.session.pass));
  if (host !== undefined) exposeHost(client.script, new ResolvedHost(host), output.log);
  client.start("main");
  runFrames(client);
  addEventListener("pagehide", () => {
    installed?.updates.beginStop();
    client.stop("the page was closed");
  });
  // The Back button can bring the page back as it was, with its game stopped.
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}

boot().catch(reportFailedStart);
