import type { Log } from "../core/log.js";
import { boundedWriter } from "../script/node-output.js";
import type { Output } from "../script/script.js";

/** JSON allows these in a string, but they can drive a terminal, end a line or reorder one. */
const UNESCAPED = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

function jsonLog(stream: "stdout" | "stderr"): Log {
  const write = boundedWriter(stream, (level, text) => errorLog(level, text));
  return (level, msg, room, fields) => {
    const line = JSON.stringify({ time: new Date(), level, room, ...fields, msg });
    write(
      `${line.replace(UNESCAPED, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`,
    );
  };
}

const errorLog = jsonLog("stderr");

function printing(log: Log): Output["print"] {
  return (bytes, room) => log("info", Buffer.from(bytes).toString().replace(/\n$/, ""), room);
}

/** One JSON object a line, on the same streams as the plain text would take. */
export const jsonOutput: Output = {
  print: printing(jsonLog("stdout")),
  printError: printing(errorLog),
  log: errorLog,
};
