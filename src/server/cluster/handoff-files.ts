import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import type { Log } from "../../core/log.js";
import { replaceFile } from "../../services/updates/devices/replace-file.js";
import type { HandoffBackup, HandoffRecord } from "./pending-handoffs.js";

const VERSION = 1;

const fileSchema = z.object({
  version: z.literal(VERSION),
  room: z.object({
    name: z.string(),
    kind: z.string(),
    capacity: z.int(),
    isPrivate: z.boolean(),
    options: z.base64().optional(),
    epoch: z.int(),
    handoffEpoch: z.int(),
    handoff: z.string(),
  }),
  expiresAt: z.number().optional(),
});

export function serializeHandoffRecord({ room, expiresAt }: HandoffRecord): string {
  return JSON.stringify({ version: VERSION, room, expiresAt });
}

/** Returns the problem's text if this version cannot read the record. */
export function parseHandoffRecord(text: string): HandoffRecord | string {
  try {
    const record = fileSchema.parse(JSON.parse(text));
    JSON.parse(record.room.handoff);
    return record;
  } catch (error) {
    return error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
  }
}

/** A folder in the game's own. A container's game is often read-only, and then it is one in the user's home. */
export function defaultHandoffFolder(game: string): string {
  try {
    fs.accessSync(game, fs.constants.W_OK);
    return resolve(game, ".tidewire/handoffs");
  } catch {
    const id = createHash("sha256").update(resolve(game)).digest("hex").slice(0, 12);
    return join(homedir(), ".tidewire/handoffs", id);
  }
}

/** Keeps each handoff in a JSON file that is named for its epoch. Several processes may share the folder. */
export class HandoffFiles implements HandoffBackup {
  constructor(
    private readonly folder: string,
    private readonly log: Log,
  ) {}

  readAll(): HandoffRecord[] {
    const names = fs.existsSync(this.folder) ? this.attempt("read", () => fs.readdirSync(this.folder)) : [];
    return (names ?? []).filter((name) => /^\d+\.json$/.test(name)).flatMap((name) => this.read(name) ?? []);
  }

  write(record: HandoffRecord, isUnused = false): string | undefined {
    const path = this.pathOf(record.room.epoch) + (isUnused ? ".unused" : "");
    return this.attempt("write", () => {
      replaceFile(path, serializeHandoffRecord(record), { mode: 0o600, flush: true });
      return path;
    });
  }

  remove({ room }: HandoffRecord): void {
    this.attempt("remove", () => fs.rmSync(this.pathOf(room.epoch), { force: true }));
  }

  private read(name: string): HandoffRecord | undefined {
    const path = join(this.folder, name);
    try {
      const record = parseHandoffRecord(fs.readFileSync(path, "utf8"));
      if (typeof record === "string") throw new Error(record);
      return record;
    } catch (error) {
      // Another process may have delivered the handoff since the folder was listed.
      if (!fs.existsSync(path)) return undefined;
      const problem = (error as Error).message;
      this.log("error", `${path} is no handoff that this version can read, and is left alone: ${problem}`);
      return undefined;
    }
  }

  private pathOf(epoch: number): string {
    return join(this.folder, `${epoch}.json`);
  }

  private attempt<Result>(verb: string, action: () => Result): Result | undefined {
    try {
      return action();
    } catch (error) {
      const { message } = error as Error;
      this.log("error", `Cannot ${verb} a handoff: ${message}. Choose another folder with --handoff-dir.`);
      return undefined;
    }
  }
}
