import type { z } from "zod";
import { describeStoreFailure, type StoreError } from "../../services/store/store-error.js";

/** Something that the API needs does not answer. The request gets status 503. */
export class Unavailable extends Error {}

export function describeStoreProblem(error: StoreError): string {
  return describeStoreFailure(error).replace(/^the/, "The");
}

export interface Caller {
  /** The name that the caller has given. Everyone has the same token, so nothing checks it. */
  operator: string;
  address: string;
  /** Adds to what the audit log keeps of this act. With a `uid`, the act is listed under that player. */
  addToAudit(details: { uid?: number } & Record<string, unknown>): void;
}

/** One call of the JSON API: a POST to `/api/<name>`. It throws an `InputError` for the caller's mistake. */
export interface Route<Context, Input extends z.ZodType = z.ZodType, Result = unknown> {
  input: Input;
  /** It changes something, so it goes into the audit log with its input. */
  isAct?: true;
  run(input: z.output<Input>, context: Context, caller: Caller): Result | Promise<Result>;
}

/** The calls as a client sees them, for the page and for tests. */
export type ApiOf<Routes> = {
  [Name in keyof Routes]: Routes[Name] extends {
    input: infer Input extends z.ZodType;
    run(...args: never): infer Result;
  }
    ? (input: z.input<Input>) => Awaited<Result>
    : never;
};
