import { onTestFinished } from "vitest";
import { type Files, tempFolder } from "../../../../test/support/games.js";
import { type ClientOptions, connect, fetchSchema } from "../../../client/node.js";
import { outcomeOf } from "../../../services/accounts/tests/rig.js";
import { serve, type ServeOptions } from "../../serve.js";
import type { ApiOf } from "../route.js";
import type * as routes from "../routes/index.js";

type Api = ApiOf<typeof routes>;

export const TOKEN = "a-token-for-the-tests";
export const POLLING = { timeout: 20_000, interval: 20 };

export const MAIN = `local Profiles = DS.Store:Collection("profiles", { Type = "Profile", Default = { gold = 100 } })

local function Grant(_, arguments, operator)
  if arguments.gold > 1000 then return nil, "that is too much" end
  local _, gold = Profiles:Update(arguments.uid, function(profile)
    profile.gold = profile.gold + 100 // (100 // arguments.gold)
    return 0, profile.gold
  end)
  return ("%s made it %d"):format(operator, gold)
end

DS.Admin:RegisterCommand("grant", {
  Description = "Gives a player gold.",
  Parameters = { { Name = "uid", Type = "uid" }, { Name = "gold", Type = "integer" } },
}, {}, Grant)

DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, ask, reply)
  if ask.text == "ban" then DS.Players:Ban(ask.n, { Seconds = 3600, Reason = "by the script" })
  elseif ask.text == "unban" then ask.text = tostring(DS.Players:Unban(ask.n))
  elseif ask.text == "lock" then DS:LockRoom()
  elseif ask.text == "queue" then DS.Matchmaker:Add("duel", { Players = { uid } }, function() end)
  elseif ask.text == "gold" then ask.n = Profiles:Get(uid).gold
  else error(ask.text) end
  reply(0, MessageEnum.E_ANSWER, ask)
end)

function OnAnnouncement(text) DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { text = text }) end
function OnPlayerLeave(uid) Profiles:Update(uid, function(profile) profile.leaves = profile.leaves + 1 end) end`;

export function gameWith(files: Files = {}): string {
  return tempFolder({
    "proto/game.proto": `syntax = "proto3";
      message Note { int32 n = 1; string text = 2; }
      message Item { string name = 1; }
      message Profile { int64 gold = 1; int32 leaves = 2; repeated Item items = 3; }
      message Packet { oneof payload { Note ask = 1; Note answer = 2; Note news = 3; } }`,
    "tidewire.json":
      '{ "accounts": true, "rooms": { "duel": { "entry": "main", "matchmaker": { "teams": 2, "teamSize": 1 } } } }',
    "server/main.lua": MAIN,
    ...files,
  });
}

/** A server with an admin port. `call` rejects with the status and the API's error. */
export async function start(game: string, options: ServeOptions<never> = {}) {
  const logs: string[] = [];
  const log = (_: string, text: string) => void logs.push(text);
  const server = await serve({
    game,
    port: 0,
    udpPort: "off",
    adminPort: 0,
    adminToken: TOKEN,
    log,
    ...options,
  });
  onTestFinished(() => server.close());

  async function call<Name extends keyof Api>(name: Name, input: Parameters<Api[Name]>[0]) {
    const response = await fetch(`${server.adminUrl}api/${name}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${TOKEN}`, "X-Operator": Buffer.from("Zoë").toString("latin1") },
      body: JSON.stringify(input),
    });
    const body: unknown = await response.json();
    if (!response.ok) throw new Error(`${response.status} ${(body as { error: string }).error}`);
    return body as ReturnType<Api[Name]>;
  }

  /** `outcome` is "ok", or why the join was refused. */
  async function join(own: ClientOptions = {}) {
    const client = connect(server.url, {
      schema: await fetchSchema(server.url),
      log: () => undefined,
      ...own,
    });
    onTestFinished(async () => void (await client.close()));
    const news: unknown[] = [];
    client.on("E_NEWS", (message) => void news.push(message));
    return Object.assign(client, { news, outcome: await outcomeOf(client.joined) });
  }

  return { server, logs, call, join };
}
