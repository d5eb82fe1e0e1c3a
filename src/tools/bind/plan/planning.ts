import type { Config } from "../config.js";
import type { NamedInstance, Rules } from "./rules.js";
import type { Scopes } from "./scopes.js";

/** What every step of planning needs. */
export interface Planning {
  config: Config;
  rules: Rules;
  scopes: Scopes;
  /** Clang's reason for each overload or type that does not compile, by its key. */
  rejected: Map<string, string>;
  /** The instances of function templates that the config names. */
  instances: NamedInstance[];
}
