// The other half of piped-host.lua.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { connect } from "node:net";
import { dirname } from "node:path";
import type { Duplex, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { createWebSocketStream, WebSocket } from "ws";
import { benchPath } from "../lib/paths.js";

type Word = Buffer | string;

export interface PipedHost {
  /** What the host and the game have printed, and what the client has logged. */
  readonly output: { printed: string; logged: string };
  readonly exited: Promise<number | null>;
  kill: () => void;
}

async function* messagesOf(input: Readable): AsyncGenerator<Buffer[]> {
  let pending = Buffer.alloc(0);
  for await (const chunk of input) {
    pending = Buffer.concat([pending, chunk as Buffer]);
    let at = pending.indexOf("\n") + 1;
    const sizes = pending.toString("latin1", 0, at).split(" ").map(Number);
    // Lua waits for each answer, so there is never more than one message.
    if (at === 0 || pending.length < sizes.reduce((sum, size) => sum + size, at)) continue;
    yield sizes.map((size) => pending.subarray(at, (at += size)));
    pending = Buffer.alloc(0);
  }
}

/** `command` is a Lua program with its flags, and `args` start with the file that gets the host. `ca` is a certificate to trust. */
export function startPipedHost(command: string[], args: string[], frameMs: number, ca?: Buffer): PipedHost {
  const child = spawn(command[0], [...command.slice(1), benchPath("native/piped-host.lua"), ...args]);
  const output = { printed: "", logged: "" };
  const sockets = new Map<string, Duplex>();
  /** A stream's id, one of its fields and the value, for each thing that has happened since the last frame. */
  const news: Word[] = [];
  let nextFrame = performance.now();

  const tell = (id: Word, field: string, value: Word): undefined => void news.push(id, field, value);

  function follow(id: Word, stream: Readable): void {
    stream.on("data", (bytes: Buffer) => tell(id, "bytes", bytes));
    stream.on("end", () => tell(id, "ending", "")).on("error", ({ message }) => tell(id, "ending", message));
  }

  const calls: Record<string, (...words: Buffer[]) => Word[] | undefined | Promise<Word[]>> = {
    async Frame() {
      nextFrame = Math.max(nextFrame + frameMs, performance.now());
      await sleep(nextFrame - performance.now());
      return [String(performance.now()), ...news.splice(0)];
    },
    Print: (text) => void (output.printed += String(text)),
    UnixTime: () => [String(Date.now())],
    Connect(id, address) {
      if (/^wss?:\/\//.test(String(address))) {
        const socket = new WebSocket(String(address), { ca }).on("open", () => tell(id, "status", "1"));
        const stream = createWebSocketStream(socket);
        sockets.set(String(id), stream);
        return void follow(id, stream);
      }
      const { hostname, port } = new URL(`tcp://${String(address)}`);
      const socket = connect({ host: hostname, port: Number(port), noDelay: true }, () =>
        tell(id, "status", "1"),
      );
      sockets.set(String(id), socket);
      return void follow(id, socket);
    },
    Send: (id, bytes) => void sockets.get(String(id))!.write(bytes),
    Close: (id) => void sockets.get(String(id))?.destroy(),
    Download: (id, url, from) =>
      void get(
        String(url),
        { headers: String(from) === "0" ? {} : { Range: `bytes=${String(from)}-` } },
        (response) => {
          tell(id, "status", String(response.statusCode));
          follow(id, response);
        },
      ).on("error", ({ message }) => tell(id, "ending", message)),
    ReadFile: (path) => (existsSync(path) ? [readFileSync(path)] : []),
    WriteFile(id, path, bytes) {
      mkdirSync(dirname(String(path)), { recursive: true });
      writeFileSync(path, bytes);
      return tell(id, "ending", "");
    },
    RemoveFile: (path) => void rmSync(path, { force: true }),
    ListFolder: (path) => (existsSync(path) ? readdirSync(path) : []),
    Sha256: (bytes) => [createHash("sha256").update(bytes).digest("hex")],
    Gunzip(id, bytes) {
      tell(id, "bytes", gunzipSync(bytes));
      return tell(id, "ending", "");
    },
  };

  async function serve(): Promise<number | null> {
    const closed = once(child, "close");
    for await (const [name, ...words] of messagesOf(child.stdout)) {
      const answer = ((await calls[String(name)](...words)) ?? []).map((word) => Buffer.from(word));
      child.stdin.write(
        Buffer.concat([Buffer.from(`${answer.map(({ length }) => length).join(" ")}\n`), ...answer]),
      );
    }
    for (const socket of sockets.values()) socket.destroy();
    return (await closed)[0] as number | null;
  }

  child.stderr.on("data", (bytes) => (output.logged += String(bytes)));
  // An answer may be on its way when the program ends.
  child.stdin.on("error", () => {});
  return { output, exited: serve(), kill: () => void child.kill() };
}
