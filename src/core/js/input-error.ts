/** A mistake in what the user gave us. Its message says where and what to do, so no stack is shown. */
export class InputError extends Error {
  override name = "InputError";
}
