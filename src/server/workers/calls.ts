// What the primary and its workers ask of each other.

import type { MetricObjectWithValues, MetricValue } from "prom-client";
import type { LogLevel } from "../../core/log.js";
import type { Game } from "../../game/game.js";
import type { Caller, Operations } from "../cluster/store.js";
import type { SessionLimit } from "../gateway/session-limits.js";
import type { Transfer } from "../gateway/siblings.js";
import type { Certificate, PortOptions } from "../http/port-options.js";
import type { ReloadResult } from "../reload/reloader.js";
import type { Ipc } from "./ipc.js";

/** A worker sends its load this often, and the primary sends everyone's. */
export const REPORT_MS = 500;

export interface Assignment {
  /** The worker's id in the directory. It starts with the server's. */
  id: string;
  serverId: string;
  workers: number;
  /** The first worker starts alone, and logs what is wrong with the game. */
  isFirst: boolean;
  /** The version that the other workers run, which the folder may no longer have. */
  files: Game["files"];
  /** Those with which the server has started, since a reload does not change them. */
  settings: Game["settings"];
  /** In place of the options: the ports that 0 has picked, and the latest certificate. */
  ports: Pick<PortOptions, "port" | "tcpPort" | "adminPort" | "tls">;
  metricsUrl: string | undefined;
}

export interface Load {
  /** The share of one core that the worker has used lately. */
  cpu: number;
  rooms: number;
  takesRooms: boolean;
  isReady: boolean;
}

export interface Roster {
  /** The workers that have started, by id. */
  loads: Map<string, Load>;
  isReady: boolean;
}

export type MetricReadings = MetricObjectWithValues<MetricValue<string>>[];

export interface PrimaryCalls {
  assignment(request: undefined): Assignment;
  /** The first report says that the worker has started. */
  report(load: Load): void;
  directory(request: [name: keyof Operations, caller: Caller, request: unknown]): unknown;
  subscribe(channel: string): void;
  unsubscribe(channel: string): void;
  publish(request: [channel: string, packet: Uint8Array]): number;
  enter(request: [addressKey: string, isNewJoin: boolean]): SessionLimit | "";
  leave(addressKey: string): void;
  /** Comes with a socket's handle. */
  transfer(request: [worker: string, transfer: Transfer]): void;
  /** Answers when every worker has said so, or has stopped. */
  onlyServicesRun(request: undefined): void;
  /** The admin console asks each worker to reload, and they all mean the same reload. */
  reloadTogether(request: undefined): ReloadResult;
  openChannel(request: [channel: number, offer: string]): void;
  sendDatagram(request: [channel: number, datagram: Uint8Array]): void;
  closeChannel(channel: number): void;
  // A program's own calls of its `Server`, from a worker.
  reload(request: undefined): ReloadResult;
  setCertificate(certificate: Certificate): void;
  close(drainSeconds: number | undefined): void;
}

export interface WorkerCalls {
  roster(roster: Roster): void;
  /** The directory has news for this worker. */
  heartbeat(request: undefined): void;
  packet(request: [channel: string, packet: Uint8Array]): void;
  /** The primary has dropped packets for this worker, and its subscriptions. */
  resetBus(request: undefined): void;
  /** Comes with a socket's handle. Answers whether the worker has taken it. */
  adopt(transfer: Transfer): boolean;
  channelAnswered(request: [channel: number, answer: string]): void;
  channelOpened(channel: number): void;
  datagram(request: [channel: number, datagram: Uint8Array]): void;
  channelClosed(request: [channel: number, isUnable: boolean]): void;
  metrics(request: undefined): MetricReadings;
  /** Every worker would log the same lines, so each gives them to the primary. */
  reload(request: { files: Game["files"]; isTrial: boolean }): {
    result: ReloadResult;
    lines: [LogLevel, string][];
  };
  setCertificate(certificate: Certificate): void;
  /** Answers with the number of rooms that did not finish saving. */
  close(drainSeconds: number): number;
  exit(request: undefined): void;
}

export type ToWorker = Ipc<PrimaryCalls, WorkerCalls>;
export type ToPrimary = Ipc<WorkerCalls, PrimaryCalls>;
