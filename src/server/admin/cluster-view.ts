import type { Bus, Outcome } from "../cluster/bus.js";
import type { Questions } from "./questions.js";
import { Unavailable } from "./route.js";

/** A page asks every few seconds, so one process that hangs must not hold up the others' answers for long. */
const READ_SECONDS = 3;
export const ACT_SECONDS = 60;

type Question<Name extends keyof Questions> = Parameters<Questions[Name]> extends [infer Only] ? Only : null;
export type Answer<Name extends keyof Questions> = Awaited<ReturnType<Questions[Name]>>;

export interface Answers<Name extends keyof Questions> {
  /** In the order of the processes' ids. */
  answers: { process: string; answer: Answer<Name> }[];
  /** The ids of the processes that have not answered. */
  silent: string[];
}

/** Puts the questions of `questions.ts` to the processes of the cluster, or to the one that runs alone. */
export class ClusterView {
  constructor(private readonly bus: Bus) {}

  async askAll<Name extends keyof Questions>(
    name: Name,
    question: Question<Name>,
    seconds = READ_SECONDS,
  ): Promise<Answers<Name>> {
    const outcomes = await new Promise<Map<string, Outcome<Answer<Name>>> | undefined>((resolve) =>
      this.bus.askAll(`admin.${name}`, question, resolve, seconds),
    );
    if (outcomes === undefined)
      throw new Unavailable(
        "This process cannot reach Redis, so it cannot ask the others. Try another process.",
      );
    const found: Answers<Name> = { answers: [], silent: [] };
    for (const process of [...outcomes.keys()].sort()) {
      const outcome = outcomes.get(process)!;
      if (outcome.failure === undefined) found.answers.push({ process, answer: outcome.answer });
      else found.silent.push(process);
    }
    return found;
  }

  async ask<Name extends keyof Questions>(
    process: string,
    name: Name,
    question: Question<Name>,
  ): Promise<Answer<Name>> {
    const outcome = await new Promise<Outcome<Answer<Name>>>((resolve) =>
      this.bus.ask(process, `admin.${name}`, question, resolve, ACT_SECONDS),
    );
    if (outcome.failure === undefined) return outcome.answer;
    const isUndone = ["full", "unreachable", "unhandled"].includes(outcome.failure);
    throw new Unavailable(
      `The process ${process} has not answered (${outcome.failure}), ${isUndone ? "and nothing was done" : "so this may or may not have been done"}.`,
    );
  }
}
