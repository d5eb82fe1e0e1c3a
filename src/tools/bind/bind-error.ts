/** A mistake in the user's file, headers or set-up. Its message says where and what to do. */
export class BindError extends Error {
  override name = "BindError";
}
