import type { WriteStream } from "node:tty";

type Terminal = Pick<WriteStream, "columns" | "write" | "cursorTo" | "moveCursor" | "clearScreenDown">;

const NEWLINE = 0x0a;

/** Lines that stay at the foot of a terminal, under whatever else is written. */
export class Footer {
  private lines: string[] = [];
  private linesOnScreen = 0;
  /** A script has printed part of a line. The footer is not drawn then, since erasing it would erase that part too. */
  private isMidLine = false;

  constructor(private readonly terminal: Terminal) {}

  show(lines: string[]): void {
    this.lines = lines;
    this.erase();
    this.draw();
  }

  /** `write` puts these bytes, or else whole lines, on the same terminal. */
  above(write: () => void, bytes?: Uint8Array): void {
    this.erase();
    write();
    if (bytes?.length !== 0) this.isMidLine = bytes !== undefined && bytes.at(-1) !== NEWLINE;
    this.draw();
  }

  private erase(): void {
    if (this.linesOnScreen === 0) return;
    this.terminal.cursorTo(0);
    this.terminal.moveCursor(0, -this.linesOnScreen);
    this.terminal.clearScreenDown();
    this.linesOnScreen = 0;
  }

  private draw(): void {
    if (this.isMidLine || this.lines.length === 0) return;
    // A line that wrapped would not be erased whole. A terminal that does not know its width says 0.
    const width = this.terminal.columns || Infinity;
    this.terminal.write(this.lines.map((line) => `${line.slice(0, width - 1)}\n`).join(""));
    this.linesOnScreen = this.lines.length;
  }
}
