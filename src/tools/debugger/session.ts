import { DebugSession, Event, Response } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { Breakpoints, readIfThere, realPath } from "./breakpoints.js";
import type { Attachment, Debuggee } from "./debuggee.js";
import { References } from "./references.js";
import { Stacks } from "./stacks.js";
import type { StepKind } from "./steps.js";
import type { ShownValue } from "./variables.js";

const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsConditionalBreakpoints: true,
  supportsLogPoints: true,
  supportsEvaluateForHovers: true,
  supportsSetVariable: true,
  supportsExceptionInfoRequest: true,
  supportsDelayedStackTraceLoading: true,
  exceptionBreakpointFilters: [{ filter: "uncaught", label: "Uncaught errors", default: true }],
};

type Handler = (args: never) => object | void;

/** One editor's connection. Each room or bot is one of the protocol's threads. */
export class Session extends DebugSession implements Attachment {
  readonly breakpoints = new Breakpoints();
  stopsAtErrors = false;
  isConfigured = false;
  private readonly threadIds = new Map<Debuggee, number>();
  private lastThreadId = 0;
  private readonly stacks = new Stacks();
  private readonly containers = new References<{ container: number; frameId: number }>();
  /** Runs once the answer to the present request has been sent. */
  private afterAnswer: (() => void) | undefined;

  constructor(
    private readonly debuggees: ReadonlySet<Debuggee>,
    private readonly hangUp: () => void,
  ) {
    super(true, true);
  }

  add(debuggee: Debuggee): void {
    if (!this.isConfigured) return;
    this.threadIds.set(debuggee, ++this.lastThreadId);
    this.sendEvent(new Event("thread", { reason: "started", threadId: this.lastThreadId }));
    debuggee.attach(this);
  }

  remove(debuggee: Debuggee): void {
    const threadId = this.threadIds.get(debuggee);
    if (threadId === undefined) return;
    this.forget(debuggee);
    debuggee.detach();
    this.threadIds.delete(debuggee);
    this.sendEvent(new Event("thread", { reason: "exited", threadId }));
  }

  /** Lets everything run again. */
  detach(): void {
    this.isConfigured = false;
    for (const debuggee of this.threadIds.keys()) this.remove(debuggee);
  }

  terminate(): void {
    this.sendEvent(new Event("terminated"));
  }

  /** The library calls this for input that it cannot read. */
  override shutdown(): void {
    this.hangUp();
  }

  onStopped(debuggee: Debuggee): void {
    const { reason, text, hitBreakpointIds } = debuggee.stop!;
    const threadId = this.threadIds.get(debuggee);
    if (text !== undefined) this.print(`[${debuggee.name}] ${text}`);
    this.sendEvent(
      new Event("stopped", {
        reason,
        text: text?.split("\n")[0],
        hitBreakpointIds,
        threadId,
        allThreadsStopped: false,
      }),
    );
  }

  onContinued(debuggee: Debuggee): void {
    this.sendEvent(
      new Event("continued", { threadId: this.threadIds.get(debuggee), allThreadsContinued: false }),
    );
  }

  print(text: string): void {
    this.sendEvent(new Event("output", { category: "console", output: `${text}\n` }));
  }

  protected override dispatchRequest(request: DebugProtocol.Request): void {
    const response: DebugProtocol.Response = new Response(request);
    try {
      if (!Object.hasOwn(this.handlers, request.command))
        throw new Error(`${request.command} is not supported`);
      response.body = this.handlers[request.command]((request.arguments ?? {}) as never);
    } catch (error) {
      Object.assign(response, { success: false, message: (error as Error).message });
    }
    const { afterAnswer } = this;
    this.afterAnswer = undefined;
    this.sendResponse(response);
    afterAnswer?.();
  }

  private readonly handlers: Record<string, Handler> = {
    initialize: ({ linesStartAt1, pathFormat }: DebugProtocol.InitializeRequestArguments) => {
      if (linesStartAt1 === false || pathFormat === "uri")
        throw new Error("Lines must count from 1, and paths cannot be URIs");
      this.afterAnswer = () => this.sendEvent(new Event("initialized"));
      return CAPABILITIES;
    },
    attach: () => undefined,
    launch: () => undefined,
    configurationDone: () => {
      if (this.isConfigured) return;
      this.isConfigured = true;
      for (const debuggee of this.debuggees) this.add(debuggee);
    },
    disconnect: () => {
      this.afterAnswer = () => (this.detach(), this.hangUp());
    },
    setBreakpoints: ({ source, breakpoints = [] }: DebugProtocol.SetBreakpointsArguments) => {
      const sent = this.stacks.sourceOf(source.sourceReference);
      const path = sent?.path ?? realPath(source.path ?? "");
      return { breakpoints: this.breakpoints.set(path, sent?.file ?? readIfThere(path), breakpoints) };
    },
    setExceptionBreakpoints: ({ filters }: DebugProtocol.SetExceptionBreakpointsArguments) => {
      this.stopsAtErrors = filters.includes("uncaught");
    },
    threads: () => ({ threads: [...this.threadIds].map(([{ name }, id]) => ({ id, name })) }),
    pause: ({ threadId }: DebugProtocol.PauseArguments) => this.debuggee(threadId).pause(),
    continue: (args: DebugProtocol.ContinueArguments) => (this.resume(args), { allThreadsContinued: false }),
    next: (args: DebugProtocol.NextArguments) => this.resume(args, "over"),
    stepIn: (args: DebugProtocol.StepInArguments) => this.resume(args, "in"),
    stepOut: (args: DebugProtocol.StepOutArguments) => this.resume(args, "out"),
    stackTrace: ({ threadId, startFrame = 0, levels = 0 }: DebugProtocol.StackTraceArguments) => {
      const frames = this.stacks.of(this.stopped(threadId));
      return {
        stackFrames: frames.slice(startFrame, levels === 0 ? undefined : startFrame + levels),
        totalFrames: frames.length,
      };
    },
    source: ({ source, sourceReference }: DebugProtocol.SourceArguments) => {
      const sent = this.stacks.sourceOf(source?.sourceReference ?? sourceReference);
      if (sent === undefined) throw new Error("There is no such source");
      return { content: Buffer.from(sent.file).toString(), mimeType: "text/x-lua" };
    },
    exceptionInfo: ({ threadId }: DebugProtocol.ExceptionInfoArguments) => {
      const [description] = (this.stopped(threadId).stop!.text ?? "").split("\nstack traceback:");
      return { exceptionId: "error", breakMode: "unhandled", description };
    },
    scopes: ({ frameId }: DebugProtocol.ScopesArguments) => {
      const { debuggee, at } = this.stacks.frame(frameId);
      const scopes = at === undefined ? [] : debuggee.variables.call("scopes", at);
      return {
        scopes: scopes.map(({ name, container }) => ({
          name,
          variablesReference: this.containers.add(debuggee, { container, frameId }),
          expensive: name === "Globals",
        })),
      };
    },
    variables: ({ variablesReference, filter, start = 0, count = 0 }: DebugProtocol.VariablesArguments) => {
      const { debuggee, container, frameId } = this.containers.get(variablesReference);
      const values = debuggee.variables.call("list", container, filter, start, count);
      return { variables: values.map((value) => ({ name: value.name, ...this.show(value, frameId) })) };
    },
    setVariable: ({ variablesReference, name, value }: DebugProtocol.SetVariableArguments) => {
      const { debuggee, container, frameId } = this.containers.get(variablesReference);
      return this.show(
        debuggee.variables.call("set", this.stacks.frame(frameId).at!, container, name, value),
        frameId,
      );
    },
    evaluate: ({ frameId, expression }: DebugProtocol.EvaluateArguments) => {
      const frame = frameId === undefined ? undefined : this.stacks.frame(frameId);
      if (frame?.at === undefined) throw new Error("An expression needs a frame: stop at a line first");
      const { value, ...rest } = this.show(
        frame.debuggee.variables.call("evaluate", frame.at, expression),
        frameId!,
      );
      return { result: value, ...rest };
    },
  };

  private debuggee(threadId: number): Debuggee {
    const found = [...this.threadIds].find(([, id]) => id === threadId);
    if (found === undefined) throw new Error(`There is no thread ${threadId}`);
    return found[0];
  }

  private stopped(threadId: number): Debuggee {
    const debuggee = this.debuggee(threadId);
    if (debuggee.stop === undefined) throw new Error(`${debuggee.name} is running`);
    return debuggee;
  }

  private resume({ threadId }: { threadId: number }, kind?: StepKind): void {
    const debuggee = this.stopped(threadId);
    this.forget(debuggee);
    this.afterAnswer = () => debuggee.resume(kind);
  }

  private forget(debuggee: Debuggee): void {
    this.stacks.forget(debuggee);
    this.containers.forget(debuggee);
  }

  private show(
    { value, type, container, length }: ShownValue,
    frameId: number,
  ): Omit<DebugProtocol.Variable, "name"> {
    const { debuggee } = this.stacks.frame(frameId);
    const variablesReference = container === 0 ? 0 : this.containers.add(debuggee, { container, frameId });
    return { value, type, variablesReference, indexedVariables: length };
  }
}
