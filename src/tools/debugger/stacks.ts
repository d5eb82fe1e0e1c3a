import { basename } from "node:path";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { readIfThere } from "./breakpoints.js";
import type { Debuggee, Frame } from "./debuggee.js";
import { References } from "./references.js";
import type { Level } from "./variables.js";

const MOST_WAITING = 200;
const MOST_FRAMES = 200;

/** What an editor sees of stopped stacks. The waiting coroutines follow the stopped one, each under a heading. */
export class Stacks {
  private readonly frames = new References<{ at?: Level }>();
  private readonly shown = new Map<Debuggee, DebugProtocol.StackFrame[]>();
  /** The running versions of files that are different on the disk, or missing there. */
  private readonly sent: { path: string; file: Uint8Array }[] = [];

  of(debuggee: Debuggee): DebugProtocol.StackFrame[] {
    if (!this.shown.has(debuggee)) this.shown.set(debuggee, this.read(debuggee));
    return this.shown.get(debuggee)!;
  }

  /** A heading has no level. */
  frame(id: number): { debuggee: Debuggee; at?: Level } {
    return this.frames.get(id);
  }

  sourceOf(reference = 0): { path: string; file: Uint8Array } | undefined {
    return reference > 0 ? this.sent.at(reference - 1) : undefined;
  }

  forget(debuggee: Debuggee): void {
    this.frames.forget(debuggee);
    this.shown.delete(debuggee);
  }

  private read(debuggee: Debuggee): DebugProtocol.StackFrame[] {
    const sources = new Map<string, DebugProtocol.Source>();
    const show = (stack: Frame[]): DebugProtocol.StackFrame[] =>
      stack.slice(0, MOST_FRAMES).map(({ name, path, line, ...at }) => {
        if (!sources.has(path)) sources.set(path, this.source(debuggee, path));
        return { id: this.frames.add(debuggee, { at }), name, source: sources.get(path), line, column: 1 };
      });
    const heading = (name: string): DebugProtocol.StackFrame => ({
      id: this.frames.add(debuggee, {}),
      name,
      line: 0,
      column: 0,
      presentationHint: "label",
    });
    const waiting = debuggee.waitingStacks();
    return [
      ...show(debuggee.framesOf(debuggee.stop!.threads)),
      ...waiting
        .slice(0, MOST_WAITING)
        .flatMap((stack, index) => [
          heading(`waiting coroutine ${index + 1} of ${waiting.length}`),
          ...show(stack),
        ]),
    ];
  }

  private source(debuggee: Debuggee, gamePath: string): DebugProtocol.Source {
    const path = debuggee.fileOf(gamePath);
    const file = debuggee.script.snapshot.files.get(gamePath);
    const saved = readIfThere(path);
    if (file === undefined || (saved !== undefined && Buffer.compare(file, saved) === 0))
      return { name: basename(path), path };
    const known = this.sent.findIndex((source) => source.file === file);
    return {
      name: gamePath,
      sourceReference: known < 0 ? this.sent.push({ path, file }) : known + 1,
      origin: "as it runs",
    };
  }
}
