import type { Certificate } from "./http/port-options.js";
import type { ReloadResult } from "./reload/reloader.js";

export interface Server {
  /** `ws://host:port`; the page is at the same address over HTTP. */
  readonly url: string;
  readonly port: number;
  /** `tcp://host:port`, if that port is open. */
  readonly tcpUrl: string | undefined;
  /** Where Prometheus reads the metrics, if that port is open. */
  readonly metricsUrl: string | undefined;
  /** Where the admin console is, if that port is open. */
  readonly adminUrl: string | undefined;
  /** Reads the game's folder again, and applies what has changed to every room and page. */
  reload(): Promise<ReloadResult>;
  /** Gives new connections a renewed certificate. Throws if it cannot be used, and then the old one stays. */
  setCertificate(certificate: Certificate): void;
  /**
   * Gives the rooms `drainSeconds` to end by themselves; then closes them, or in a cluster moves them.
   * Resolves once they have stopped and the ports are free.
   */
  close(drainSeconds?: number): Promise<void>;
  /** After `close`: how many rooms did not finish saving, or give Redis what `onStop` returned. The log names them. */
  readonly unsavedRooms: number;
}
