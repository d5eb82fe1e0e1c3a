import type { Debugger } from "../tools/debugger/debugger.js";

/** Nothing of the debugger is loaded without `--debug-port`. */
export async function openDebugger(
  port: number | undefined,
  game: string,
  { waitsForEditor }: { waitsForEditor: boolean },
): Promise<Debugger | undefined> {
  if (port === undefined) return undefined;
  const debug = await (await import("../tools/debugger/debugger.js")).Debugger.listen(port, game);
  // Standard output is for what the scripts print.
  console.error(
    `${waitsForEditor ? "Waiting for a debugger" : "A debugger can attach"} at 127.0.0.1:${debug.port}`,
  );
  if (waitsForEditor) await debug.attached();
  return debug;
}
