import { spawn } from "node:child_process";
import { once } from "node:events";

export interface Display {
  /** For the variable DISPLAY. */
  name: string;
  close: () => void;
}

/** Starts an X server, by default of the native host's size, which keeps its pixels in `folder`/Xvfb_screen0. */
export async function openDisplay(folder: string, size = "1280x800"): Promise<Display> {
  const flags = ["-displayfd", "1", "-screen", "0", `${size}x24`, "-nolisten", "tcp", "-noreset"];
  const server = spawn("Xvfb", [...flags, "-fbdir", folder], { stdio: ["ignore", "pipe", "ignore"] });
  await once(server, "spawn");
  for await (const number of server.stdout.iterator({ destroyOnReturn: false }))
    return { name: `:${String(number).trim()}`, close: () => void server.kill() };
  throw new Error("Xvfb did not start");
}
