import { expect, onTestFinished, vi } from "vitest";
import { connect, fetchSchema } from "../../../client/node.js";
import type { Api, MessageQuery, PollQuery } from "../api.js";
import { serveInspected } from "../serve.js";
import type { ServeOptions } from "../../../server/serve.js";
import { type Files, tempFolder } from "../../../../test/support/games.js";
import { ECHO, PROTO } from "../../../../test/support/stage.js";

export const POLLING = { timeout: 20_000, interval: 20 };

/** Serves a game as `dev` does, and calls its inspector as the page does. */
export async function inspect(files: Files = {}, options: ServeOptions<never> = {}) {
  const folder = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": ECHO, ...files });
  const server = await serveInspected({ game: folder, port: 0, log: () => undefined, ...options }, 0);
  onTestFinished(() => server.close());
  const address = new URL(server.inspectorUrl);

  async function call<Name extends keyof Api>(name: Name, query: Parameters<Api[Name]>[0]) {
    const response = await fetch(new URL(`/api/${name}`, address), {
      method: "POST",
      headers: { Authorization: `Bearer ${address.searchParams.get("token")}` },
      body: JSON.stringify(query),
    });
    if (!response.ok) throw new Error(((await response.json()) as { error: string }).error);
    return (await response.json()) as ReturnType<Api[Name]>;
  }

  const poll = (query: Partial<PollQuery> = {}) => call("poll", { search: "", linesSince: 0, ...query });

  async function rows(query: Partial<MessageQuery> = {}, room?: string) {
    return (await poll({ room, messages: { since: 0, words: "", only: "all", ...query } })).messages!.rows;
  }

  async function join(room = "main") {
    const warnings: string[] = [];
    const schema = await fetchSchema(server.url);
    const client = connect(server.url, { schema, room, log: (_, text) => void warnings.push(text) });
    onTestFinished(() => client.close());
    const news: unknown[] = [];
    client.on("E_NEWS", (message) => void news.push(message));
    await client.joined;
    return Object.assign(client, { news, warnings });
  }

  /** The console's lines, up to the result or the error. */
  async function run(code: string) {
    const linesSince = (await poll()).lines.revision;
    await call("run", { room: "main", code });
    return vi.waitFor(async () => {
      const lines = (await poll({ linesSince })).lines.console.filter(({ kind }) => kind !== "input");
      expect(["result", "error"]).toContain(lines.at(-1)?.kind);
      return lines.map(({ kind, text }) => `${kind}: ${text}`).join("\n");
    }, POLLING);
  }

  return { server, folder, address, call, poll, rows, join, run };
}
