import { watchFile } from "node:fs";
import { InputError } from "../core/js/input-error.js";
import type { Log } from "../core/log.js";
import type { Certificate } from "../server/http/port-options.js";
import type { Server } from "../server/serve.js";
import { readPem } from "../tools/publish/pem.js";

export interface CertificateFlags {
  tlsCert?: string;
  tlsKey?: string;
}

const POLL_MS = 1000;

export function readCertificate({ tlsCert, tlsKey }: CertificateFlags): Certificate | undefined {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined)
    throw new InputError("--tls-cert and --tls-key go together.");
  return { cert: readPem(tlsCert), key: readPem(tlsKey) };
}

/** Gives the server each renewed certificate. `inUse` is the one that it started with. */
export function watchCertificate(
  server: Server,
  flags: CertificateFlags,
  inUse: Certificate | undefined,
  log: Log,
): void {
  if (inUse === undefined) return;
  let current = inUse.cert;

  function renew(): void {
    try {
      const certificate = readCertificate(flags)!;
      if (certificate.cert === current) return;
      server.setCertificate(certificate);
      current = certificate.cert;
      log("info", `Loaded the renewed certificate in ${flags.tlsCert}`);
    } catch (error) {
      log(
        "warn",
        `The old certificate stays in use until its files change again. ${(error as Error).message}`,
      );
    }
  }

  // Polling follows symbolic links, and certbot and Kubernetes renew by replacing those.
  for (const file of [flags.tlsCert!, flags.tlsKey!])
    watchFile(file, { interval: POLL_MS, persistent: false }, renew);
  // The files may have changed while the game was starting.
  renew();
}
