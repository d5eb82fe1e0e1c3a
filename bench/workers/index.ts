// What workers cost: the same load on one process and on four workers, without TLS and with it.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { write } from "../lib/files.js";
import { benchPath } from "../lib/paths.js";
import { findProgram } from "../lib/programs.js";
import { type Figures, mediansOfRounds } from "../lib/rounds.js";
import { type Row, select, type Suite } from "../lib/suite.js";

const run = promisify(execFile);

const WORKERS = 4;
const PROTO = `syntax = "proto3";
  message Note { bytes blob = 1; }
  message Packet { oneof payload { Note ask = 1; Note answer = 2; } }`;
const SERVER = `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, note, reply)
  reply(0, MessageEnum.E_ANSWER, note)
end)`;
const FIGURES = [
  ["request-cpu", "µs"],
  ["request-cpu-spread", "µs"],
  ["request-cpu-primary", "µs"],
  ["lone-request", "ms"],
  ["join", "ms"],
  ["join-cpu-primary", "µs"],
  ["change", "ms"],
];

async function measure(game: string, flags: string[], seconds: number): Promise<Figures> {
  const args = [
    benchPath("../bin/tidewire.js"),
    "serve",
    game,
    "--port",
    "0",
    "--quiet",
    "--log-format",
    "text",
  ];
  const server = spawn(process.execPath, [...args, ...flags], { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  try {
    const [line] = (await Promise.race([once(server.stdout, "data"), exited])) as unknown[];
    const url = /wss?:\S+/.exec(String(line))?.[0];
    if (url === undefined) throw new Error("The server did not start");
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: join(game, ".cert.pem") };
    const load = [join(import.meta.dirname, "load-process.js"), url, `${server.pid}`, `${seconds}`];
    return JSON.parse((await run(process.execPath, load, { env })).stdout) as Figures;
  } finally {
    server.kill();
    await exited;
  }
}

const suite: Suite = async ({ quick, rounds = quick ? 1 : 3, workloads }) => {
  if (process.platform !== "linux") throw new Error("This suite reads CPU times from Linux's /proc.");
  const game = mkdtempSync(join(tmpdir(), "tidewire-workers-"));
  const [cert, key] = [join(game, ".cert.pem"), join(game, ".key.pem")];
  const rows: Row[] = [];
  try {
    write(game, "proto/game.proto", PROTO);
    write(game, "server/main.lua", SERVER);
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=bench";
    const names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key];
    await run(await findProgram("openssl"), [...request.split(" "), ...names]);
    const ports = [
      { name: "plain", flags: [] },
      { name: "tls", flags: ["--tls-cert", cert, "--tls-key", key] },
    ];
    for (const port of select(ports, workloads)) {
      const systems = [WORKERS, 1].map((workers) => ({
        name: `${port.name}, --workers ${workers}`,
        workers,
      }));
      const results = await mediansOfRounds(systems, rounds, ({ workers }) =>
        measure(game, [...port.flags, "--workers", `${workers}`], quick ? 1 : 4),
      );
      const [ours, alone] = systems.map((system) => results.get(system)!);
      for (const [figure, unit] of FIGURES) {
        const references = figure.endsWith("primary") ? undefined : { "one process": alone[figure] };
        rows.push({
          name: `${port.name}-${figure}`,
          unit,
          better: "lower",
          ours: ours[figure],
          peers: {},
          references,
        });
      }
    }
  } finally {
    rmSync(game, { recursive: true, force: true });
  }
  return rows;
};

export default suite;
