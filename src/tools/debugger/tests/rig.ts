import { onTestFinished } from "vitest";
import { tempFolder, writeFiles } from "../../../../test/support/games.js";
import { PROTO, recorder } from "../../../../test/support/stage.js";
import { connect, fetchSchema } from "../../../client/node.js";
import { serveObserved } from "../../../server/serve.js";
import { Debugger } from "../debugger.js";
import { attachEditor } from "./editor.js";

/** A room's script whose one handler has this body. */
export const handling = (body: string, before = "") => `${before}
DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, message, reply)
${body}
end)`;

/** Serves a game as `dev --debug-port` does, with an editor attached. */
export async function debugGame(
  main: string,
  { settings = {}, filters = [] }: { settings?: object; filters?: string[] } = {},
) {
  const folder = tempFolder({ "proto/game.proto": PROTO, "server/main.lua": main });
  const debug = await Debugger.listen(0, folder);
  const output = recorder();
  const server = await serveObserved(
    { game: folder, port: 0, dev: true, settings },
    { observers: [debug.observe], output },
  );
  onTestFinished(() => server.close().then(() => debug.close()));
  const editor = await attachEditor(debug.port, folder, filters);
  await editor.begin();

  async function join(room = "main") {
    const client = connect(server.url, { schema: await fetchSchema(server.url), room, log: output.log });
    onTestFinished(() => client.close());
    await client.joined;
    const ask = (n = 0) =>
      client.request("E_ASK", { n }).then((answer) => (answer!.message as { n: number }).n);
    return Object.assign(client, { ask });
  }

  const save = (edit: string) => (writeFiles(folder, { "server/main.lua": edit }), server.reload());
  return { ...editor, ...output, folder, server, debug, join, save };
}
