import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readFile, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { benchPath } from "../lib/paths.js";
import { HOST, portOf } from "../lib/ports.js";

export const TIDEWIRE = benchPath("../bin/tidewire.js");

const tidewire = (...args: string[]) => promisify(execFile)(process.execPath, [TIDEWIRE, ...args]);

/** A copy of the game, which the soak edits and publishes releases of. */
export class Project {
  private readonly folder = mkdtempSync(join(tmpdir(), "tidewire-soak-"));
  readonly game = join(this.folder, "game");
  /** The game as it was first shipped. */
  readonly installed = join(this.folder, "installed");
  readonly device = join(this.folder, "device");
  updatesUrl = "";
  edition = 1;
  releasedEdition = 1;
  releases = 0;
  private readonly key = join(this.folder, "release.key");
  private readonly cdn = join(this.folder, "cdn");

  /** `endsAt` is in Unix seconds. */
  constructor(private readonly endsAt: number) {
    process.on("exit", () => rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 }));
  }

  async open(): Promise<this> {
    cpSync(benchPath("soak/game"), this.game, { recursive: true });
    this.writePlan("");
    await tidewire("keygen", this.game, "--out", this.key);
    cpSync(this.game, this.installed, { recursive: true });
    const web = createServer(({ url }, response) =>
      readFile(join(this.cdn, new URL(url!, this.updatesUrl).pathname), (error, bytes) =>
        response.writeHead(error === null ? 200 : 404).end(bytes),
      ),
    );
    this.updatesUrl = `http://${HOST}:${await portOf(web.listen(0, HOST))}/`;
    return this;
  }

  edit(): void {
    this.edition++;
    this.writePlan("");
  }

  breakEdit(): void {
    this.writePlan(" end");
  }

  async release(): Promise<void> {
    const first = this.releases === 0 ? ["--first"] : [];
    await tidewire("release", this.game, "--key", this.key, "--out", this.cdn, ...first);
    this.releases++;
    this.releasedEdition = this.edition;
  }

  private writePlan(slip: string): void {
    const plan = `return { edition = ${this.edition}, endsAt = ${this.endsAt} }${slip}\n`;
    writeFileSync(join(this.game, "shared/plan.lua"), plan);
  }
}
