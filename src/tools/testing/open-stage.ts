import { standardOutput } from "../../script/node-output.js";
import { LiveHost } from "./live-host.js";
import { preparing } from "./preparing.js";
import { loadProject } from "./project.js";
import { Stage, type StageOptions } from "./stage.js";

export type OpenStageOptions = Partial<Omit<StageOptions, "watch" | "time" | "pause">>;

/** The game in a folder, with its level and a fresh run of its host, in virtual time. */
export async function openStage(folder: string, options: OpenStageOptions = {}): Promise<Stage> {
  const { output = standardOutput, serverHost, authenticate, ...rest } = options;
  const { game, clientHost, freshServerHost } = await loadProject(folder, output.log);
  const given = serverHost ?? (await freshServerHost());
  const host = new LiveHost({ ...given, authenticate: authenticate ?? given.authenticate });
  const { pause } = host;
  return new Stage(game, {
    clientHost,
    ...rest,
    output,
    pause,
    authenticate: host.authenticate,
    watch: preparing(host),
  });
}
