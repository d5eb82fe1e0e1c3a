/**
 * transient: nothing has changed, and another try may succeed. permanent: nothing has changed.
 * unknown: a change may or may not have been saved.
 */
export type FailureKind = "transient" | "permanent" | "unknown";

/** A failure of the database, as opposed to a mistake of the caller's. */
export class StoreError extends Error {
  override name = "StoreError";

  constructor(
    readonly kind: FailureKind,
    message: string,
  ) {
    super(message);
  }
}

const HAS_FAILED = "the store has failed";

/** Says that the store has failed, which the error of a write says already. */
export function describeStoreFailure({ message }: Error): string {
  return message.startsWith(HAS_FAILED) ? message : `${HAS_FAILED}: ${message}`;
}

/** What the caller of a write is told. */
export function describeFailedWrite({ kind, message }: StoreError): StoreError {
  const outcome = kind === "unknown" ? "the change may or may not have been saved" : "nothing was saved";
  return new StoreError(kind, `${HAS_FAILED}, and ${outcome}: ${message}`);
}

export function asStoreError(error: unknown): StoreError {
  return error instanceof StoreError ? error : new StoreError("permanent", (error as Error).message);
}
