/** Thrown through Lua, where no `pcall` can catch it. The VM cannot be used afterwards. */
export class Halt extends Error {
  override name = "Halt";
  /** What players may be told. The message has the details, and stays in the log. */
  summary = "its script has crashed";
}
