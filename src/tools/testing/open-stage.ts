import { runHostHook } from "../../game/host-hooks.js";
import { standardOutput } from "../../script/node-output.js";
import { VirtualTimeHost } from "./virtual-time-host.js";
import { VirtualTime } from "../../core/time/virtual-time.js";
import { loadProject } from "./project.js";
import { Stage, type StageOptions } from "./stage.js";

export type OpenStageOptions = Partial<
  Omit<StageOptions, "createRuntime" | "observe" | "time" | "store" | "pause" | "onClosed">
>;

/** The game in a folder, with its level and a fresh run of its host, in virtual time. */
export async function openStage(folder: string, options: OpenStageOptions = {}): Promise<Stage> {
  const { output = standardOutput, serverHost, authenticate, ...rest } = options;
  const { game, clientHost, freshServerHost } = await loadProject(folder, output.log);
  const given = serverHost ?? (await freshServerHost());
  const host = new VirtualTimeHost({ ...given, authenticate: authenticate ?? given.authenticate });
  const { pause } = host;
  const time = new VirtualTime();
  const onClosed = (): Promise<void> => runHostHook(given, "onStop");
  await runHostHook(given, "onStart");
  try {
    return new Stage(game, {
      clientHost,
      ...rest,
      output,
      pause,
      onClosed,
      authenticate: host.authenticate,
      time,
      createRuntime: rest.room === undefined ? host.runtime(output, time) : undefined,
    });
  } catch (error) {
    await onClosed();
    throw error;
  }
}
