import type { LogLine, Update } from "../../api.js";
import { call } from "../call.js";
import { byId, scrollToEnd } from "../dom.js";
import { appendLines } from "./lines.js";

const MOST_INPUT_LINES = 8;
const MOST_REMEMBERED = 100;

/** Enter runs the code, Shift+Enter adds a line, and the arrow keys bring back earlier code. */
export class ConsolePanel {
  private readonly list = byId("console");
  private readonly input = byId<HTMLTextAreaElement>("code");
  private readonly stop = byId<HTMLButtonElement>("stop");
  private room: string | undefined;
  /** Newest first, after what is being typed. */
  private history = [""];
  private position = 0;

  constructor(private readonly onRun: () => void) {
    this.input.onkeydown = (event) => this.onKey(event);
    this.input.oninput = () => this.fit();
    this.stop.onclick = () => void this.attempt((room) => call("stop", { room }));
    byId("clear-console").onclick = () => this.list.replaceChildren();
  }

  show({ target, lines }: Update): void {
    this.room = target?.name;
    byId("console-room").textContent = `${this.room ?? "closed"}>`;
    this.stop.disabled = !target?.running;
    this.append(lines.console);
  }

  private append(lines: LogLine[]): void {
    const shown = lines.map((line) =>
      line.kind === "result" && line.text === "" ? { ...line, text: "ok" } : line,
    );
    appendLines(this.list, shown, ({ kind, room }) => (kind === "input" ? `${room}>` : ""));
  }

  private onKey(event: KeyboardEvent): void {
    const { value, selectionStart } = this.input;
    if (event.isComposing || event.shiftKey) return;
    if (event.key === "Enter") void this.run(value);
    else if (event.key === "ArrowUp" && !value.slice(0, selectionStart).includes("\n")) this.recall(1);
    else if (event.key === "ArrowDown" && !value.slice(selectionStart).includes("\n")) this.recall(-1);
    else return;
    event.preventDefault();
    this.fit();
  }

  private recall(step: number): void {
    if (this.position === 0) this.history[0] = this.input.value;
    this.position = Math.max(0, Math.min(this.position + step, this.history.length - 1));
    this.input.value = this.history[this.position];
  }

  private fit(): void {
    this.input.rows = Math.min(this.input.value.split("\n").length, MOST_INPUT_LINES);
  }

  private async run(code: string): Promise<void> {
    if (code.trim() === "") return;
    this.history = [
      "",
      code,
      ...this.history.slice(1, MOST_REMEMBERED).filter((earlier) => earlier !== code),
    ];
    this.position = 0;
    this.input.value = "";
    scrollToEnd(this.list);
    await this.attempt((room) => call("run", { room, code }));
  }

  private async attempt(action: (room: string) => Promise<unknown>): Promise<void> {
    try {
      if (this.room === undefined) throw new Error("The room is closed.");
      await action(this.room);
      this.onRun();
    } catch (error) {
      this.append([{ number: 0, time: 0, kind: "error", text: (error as Error).message }]);
    }
  }
}
