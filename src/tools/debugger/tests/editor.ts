import { readFileSync, realpathSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { expect, onTestFinished, vi } from "vitest";

export const POLLING = { timeout: 20_000, interval: 5 };

/** The protocol's own test client, with a game's lines named by comments such as `-- @buy`. */
export async function attachEditor(port: number, folder: string, filters: string[] = []) {
  const client = new DebugClient("", "", "tidewire");
  const stops: DebugProtocol.StoppedEvent["body"][] = [];
  const output: string[] = [];
  client.on("stopped", (event) => stops.push(event.body));
  client.on("output", (event) => output.push(event.body.output.trim()));
  await client.start(port);
  const hangUp = () => void (client as unknown as { _socket?: Socket })._socket?.destroy();
  onTestFinished(hangUp);
  await client.initializeRequest();
  await client.attachRequest({});
  await client.setExceptionBreakpointsRequest({ filters });

  const linesOf = (path: string) => readFileSync(path, "utf8").split("\n");
  const markAt = ({ source, line }: DebugProtocol.StackFrame) =>
    /-- @(\w+)/.exec(linesOf(source!.path!)[line - 1])?.[1] ?? String(line);

  async function breakAt(
    marks: (string | ({ mark: string } & Partial<DebugProtocol.SourceBreakpoint>))[],
    file = "server/main.lua",
  ) {
    const path = join(realpathSync(folder), file);
    const breakpoints = marks
      .map((each) => (typeof each === "string" ? { mark: each } : each))
      .map(({ mark, ...rest }) => ({
        line: linesOf(path).findIndex((text) => text.endsWith(`-- @${mark}`)) + 1,
        ...rest,
      }));
    return (await client.setBreakpointsRequest({ source: { path }, breakpoints })).body.breakpoints;
  }

  const list = async (variablesReference: number, more = {}) =>
    (await client.variablesRequest({ variablesReference, ...more })).body.variables;

  /** Waits for the next stop. */
  async function stopped() {
    await vi.waitFor(() => expect(stops).not.toEqual([]), POLLING);
    const event = stops.shift()!;
    const thread = { threadId: event.threadId! };
    const frames = (await client.stackTraceRequest(thread)).body.stackFrames;
    const then = (request: "next" | "stepIn" | "stepOut" | "continue") => () =>
      client[`${request}Request`](thread).then(stopped);
    const scope = async (name: string, frame = 0) =>
      (await client.scopesRequest({ frameId: frames[frame].id })).body.scopes.find(
        (each) => each.name === name,
      )!.variablesReference;
    return {
      ...event,
      frames,
      get at() {
        return markAt(frames[0]);
      },
      stack: () =>
        frames.map((frame) =>
          frame.source === undefined ? `(${frame.name})` : `${frame.name} ${markAt(frame)}`,
        ),
      scope,
      values: async (name: string, frame = 0) =>
        Object.fromEntries((await list(await scope(name, frame))).map((each) => [each.name, each.value])),
      evaluate: async (expression: string, frame = 0) =>
        (await client.evaluateRequest({ expression, frameId: frames[frame].id })).body.result,
      over: then("next"),
      into: then("stepIn"),
      out: then("stepOut"),
      toNext: then("continue"),
      run: () => client.continueRequest(thread),
    };
  }

  return {
    client,
    hangUp,
    stops,
    output,
    breakAt,
    list,
    stopped,
    begin: () => client.configurationDoneRequest(),
  };
}
