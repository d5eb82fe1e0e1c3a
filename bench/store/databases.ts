import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import pg from "pg";
import { benchPath } from "../lib/paths.js";
import { findProgram } from "../lib/programs.js";

export interface Databases {
  /** The `--store` of an empty database. */
  create(): Promise<string>;
  /** What the database has used outside the game's server. */
  cpuSeconds(): number;
  stop(): Promise<void> | void;
}

function startSqlite(): Databases {
  // The folder for temporary files may be in memory, where a flush costs nothing.
  const folder = mkdtempSync(benchPath("dist/sqlite-"));
  let count = 0;
  return {
    create: () => Promise.resolve(join(folder, `${++count}.db`)),
    cpuSeconds: () => 0,
    stop: () => rmSync(folder, { recursive: true }),
  };
}

async function startPostgres(): Promise<Databases> {
  const address = pathToFileURL(benchPath("../scripts/postgres.js")).href;
  const script = (await import(address)) as typeof import("../../scripts/postgres.js");
  const server = await script.startPostgres(await findProgram("postgres"));
  let count = 0;
  return {
    ...server,
    async create() {
      const client = await new pg.Client(server.urlOf()).connect();
      await client.query(`CREATE DATABASE game${++count}`).finally(() => client.end());
      return server.urlOf(`game${count}`);
    },
  };
}

export const DATABASES = { postgres: startPostgres, sqlite: startSqlite };
