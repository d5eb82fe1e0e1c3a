import type { Update } from "../../api.js";
import { byId } from "../dom.js";
import { timeOfDay } from "../format.js";
import { appendLines } from "./lines.js";

/** The server's log, and the count of errors since it was last cleared. */
export class LogPanel {
  private errors = 0;
  private clearedErrors = 0;

  constructor() {
    const errorsOnly = byId<HTMLInputElement>("errors-only");
    errorsOnly.onchange = () => byId("log-panel").classList.toggle("errors-only", errorsOnly.checked);
    byId("clear-log").onclick = () => {
      this.clearedErrors = this.errors;
      byId("log").replaceChildren();
    };
  }

  show({ log, errors }: Update["lines"]): void {
    this.errors = errors;
    byId("errors").textContent = errors > this.clearedErrors ? String(errors - this.clearedErrors) : "";
    appendLines(byId("log"), log, ({ time }) => timeOfDay(time));
  }
}
