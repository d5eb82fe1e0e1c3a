import type { Log } from "../core/log.js";
import { boundedWriter } from "../script/node-output.js";
import type { Output } from "../script/script.js";

function jsonLog(stream: "stdout" | "stderr"): Log {
  const write = boundedWriter(stream, (level, text) => errorLog(level, text));
  return (level, msg, room) => write(`${JSON.stringify({ time: new Date(), level, room, msg })}\n`);
}

const errorLog = jsonLog("stderr");

function printing(log: Log): Output["print"] {
  return (bytes) => log("info", Buffer.from(bytes).toString().replace(/\n$/, ""));
}

/** One JSON object a line, on the same streams as the plain text would take. */
export const jsonOutput: Output = {
  print: printing(jsonLog("stdout")),
  printError: printing(errorLog),
  log: errorLog,
};
