import { addAuditEntry } from "../../services/admin/tables.js";
import type { AdminContext, AdminRoute } from "./context.js";
import type { Caller } from "./route.js";

const LONGEST_LOGGED = 500;
const LONGEST_PROBLEM = 1000;

/** Runs a route. An act goes into the server's log before it begins, and with its outcome into the store after it. */
export async function runRoute(
  action: string,
  route: AdminRoute,
  given: unknown,
  context: AdminContext,
  { operator, address }: Pick<Caller, "operator" | "address">,
): Promise<unknown> {
  const input = route.input.parse(given);
  const details: { uid?: number; value?: unknown } = { ...(input as object) };
  const caller: Caller = { operator, address, addToAudit: (more) => void Object.assign(details, more) };
  if (route.isAct !== true) return route.run(input, context, caller);

  const { log, store } = context.rooms;
  const time = store.now();
  // A document's value is a player's data, which an erasure could not take out of the log.
  const logged = JSON.stringify({ ...details, value: undefined }).slice(0, LONGEST_LOGGED);
  const note = (text: string): void =>
    log("info", text, undefined, { event: "audit", uid: details.uid, address });
  const act = `${action} by the operator ${operator}`;
  note(`The operator ${operator} at ${address} asks for ${action} ${logged}`);
  let problem: string | null = null;
  try {
    return await route.run(input, context, caller);
  } catch (error) {
    problem = (error as Error).message.slice(0, LONGEST_PROBLEM).toWellFormed().replaceAll("\0", "");
    // The problem may quote a document, so it stays out of the log too.
    note(`The act ${act} has failed`);
    throw error;
  } finally {
    const { uid = null, ...rest } = details;
    const entry = { time, operator, address, action, uid, details: JSON.stringify(rest), problem };
    // An operator must be able to kick and to announce while the database is down.
    if (store.options.refusal === undefined)
      await store
        .write((sql) => addAuditEntry(sql, entry))
        .catch((error: Error) =>
          log("error", `The audit log has no entry for the act ${act}, since ${error.message}`),
        );
  }
}
