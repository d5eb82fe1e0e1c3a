import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import type { BusTransport } from "./bus-transport.js";
import { defaultHandoffFolder, HandoffFiles } from "./handoff-files.js";
import type { HandoffBackups } from "./pending-handoffs.js";
import type { StoredEpochs } from "./stored-epochs.js";
import type { Address, DirectoryStore } from "./store.js";

export interface ClusterOptions {
  /** `redis://…` or `rediss://…`. Processes that use the same Redis share their rooms. */
  redis?: string;
  /** Where clients reach this very process: a `ws://` or `wss://` address, and a `tcp://` or `tls://` address for native clients. */
  publicUrl?: string | string[];
  /** How long a silent process keeps its rooms. It must be the same in every process. */
  leaseSeconds?: number;
  /** The folder for handoffs that have not reached their next owner; by default `.tidewire/handoffs` in the game's. */
  handoffDir?: string;
}

/** What makes a process one among several. */
export interface Cluster extends HandoffBackups {
  store: DirectoryStore;
  transport: BusTransport;
  address: Address;
  /** For a directory that can lose its data while a process lives. */
  epochs?: StoredEpochs;
}

const DEFAULT_LEASE_SECONDS = 5;

function addressOf(publicUrl: string | string[] = []): Address {
  const urls = [publicUrl].flat().map((url) => url.replace(/^http/, "ws"));
  const web = urls.filter((url) => /^wss?:\/\/[^\s#]+$/.test(url));
  const tcp = urls.filter((url) => /^(tcp|tls):\/\/\S+:\d+$/.test(url));
  if (
    web.length !== 1 ||
    tcp.length > 1 ||
    urls.length !== 1 + tcp.length ||
    !urls.every((url) => URL.canParse(url))
  ) {
    throw new InputError(
      "--redis needs a --public-url where clients reach this very process, such as wss://game.example/p1/. " +
        "A second one, such as tls://p1.game.example:7778, is for native clients.",
    );
  }
  return { url: web[0], tcpUrl: tcp[0] };
}

/** Returns undefined for a process that runs alone. */
export async function joinCluster(
  { redis, publicUrl, leaseSeconds = DEFAULT_LEASE_SECONDS, handoffDir }: ClusterOptions,
  gameFolder: string,
  log: Log,
): Promise<(Cluster & { store: { close(): void } }) | undefined> {
  if (redis === undefined) {
    // A cluster's process that lacked `--redis` would open its own `main`, beside the cluster's.
    if (publicUrl !== undefined)
      throw new InputError("--public-url is for a cluster, and needs --redis too.");
    return undefined;
  }
  const address = addressOf(publicUrl);
  const { RedisStore } = await import("./redis-store.js");
  const backup = new HandoffFiles(handoffDir ?? defaultHandoffFolder(gameFolder), log);
  const { RedisTransport } = await import("./redis-bus.js");
  const store = await RedisStore.connect(redis, leaseSeconds, log);
  return { address, backup, store, transport: await RedisTransport.connect(redis, leaseSeconds, log) };
}
