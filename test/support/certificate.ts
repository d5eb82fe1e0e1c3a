import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { tempFolder } from "./games.js";
import { programs } from "./programs.js";

/** The files of a new self-signed certificate for these alternative names, and of its key. */
export function certificate(names = "IP:127.0.0.1"): [cert: string, key: string] {
  const folder = tempFolder();
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=${names}`;
  execFileSync(programs.openssl!, [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "ignore" });
  return [cert, key];
}
