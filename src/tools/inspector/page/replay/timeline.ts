import { formatSeconds } from "../../../replay/format-seconds.js";
import type { Mark, Timeline } from "../../../replay/api.js";
import { button, make } from "../dom.js";

/** A slider over a recording, with its marks above it. */
export class TimelineBar {
  readonly element: HTMLElement;
  private readonly slider: HTMLInputElement;
  private readonly clock = make("b", "");

  constructor(
    { seconds, marks }: Timeline,
    private readonly seek: (seconds: number, isBefore?: boolean) => void,
  ) {
    this.slider = Object.assign(make("input", ""), {
      type: "range",
      ariaLabel: "The moment",
      max: String(Math.ceil(seconds * 10) / 10),
      step: "0.1",
      oninput: () => (this.clock.textContent = formatSeconds(this.slider.valueAsNumber)),
      onchange: () => seek(this.slider.valueAsNumber),
    });
    const jump = (label: string, by: number): HTMLElement =>
      button(label, () => seek(Math.max(this.slider.valueAsNumber + by, 0)));
    this.element = make(
      "section",
      "card timeline",
      make("div", "marks", ...marks.map((mark) => this.markOf(mark, seconds))),
      this.slider,
      make(
        "div",
        "bar",
        this.clock,
        make("span", "faint", `of ${formatSeconds(seconds)}`),
        jump("−10 s", -10),
        jump("−1 s", -1),
        jump("+1 s", 1),
        jump("+10 s", 10),
      ),
    );
  }

  show(seconds: number): void {
    this.slider.valueAsNumber = seconds;
    this.clock.textContent = formatSeconds(seconds);
  }

  private markOf(mark: Mark, length: number): HTMLElement {
    const element = button("", () => this.seek(mark.seconds), `mark ${mark.kind}`);
    element.title = element.ariaLabel = `${formatSeconds(mark.seconds)} ${describeMark(mark)}`;
    element.style.left = `${(100 * mark.seconds) / Math.max(length, 0.001)}%`;
    return element;
  }
}

export function describeMark({ kind, uid, text }: Mark): string {
  if (kind === "join") return `Player ${uid} joins`;
  if (kind === "leave") return `Player ${uid} leaves: ${text}`;
  return kind === "reload" ? "The room takes an edit" : text.split("\n", 1)[0];
}
