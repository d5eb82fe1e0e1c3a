import { dirname } from "node:path";
import { bind, BindError, type BindOptions } from "../tools/bind/index.js";
import { InputError } from "../core/js/input-error.js";

export function run(config: string, options: BindOptions): void {
  try {
    const { summary, warnings, written, reportPath } = bind(config, options);
    for (const warning of warnings) console.error(`warning: ${warning}`);
    console.log(
      `${written.length === 0 ? "Nothing changed" : `Wrote ${written.length} files`} in ${dirname(reportPath)}`,
    );
    console.log(`${summary}\nThe reason for each that is left out is in ${reportPath}`);
  } catch (error) {
    throw error instanceof BindError ? new InputError(error.message) : error;
  }
}
