import { parentPort, workerData } from "node:worker_threads";
import { type Request, SqliteConnection } from "./sqlite-connection.js";

const connection = new SqliteConnection(workerData as string);

parentPort!.on("message", (request: Request) => {
  // oxlint-disable-next-line unicorn/require-post-message-target-origin
  parentPort!.postMessage(connection.answer(request));
  if (request.method === "commit" || request.method === "end") connection.checkpointIfDue();
  if (request.method === "close") parentPort!.close();
});
