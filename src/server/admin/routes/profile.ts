import { z } from "zod";
import { InputError } from "../../../core/js/input-error.js";
import { route, textInput } from "../context.js";
import { Unavailable } from "../route.js";

const LONGEST_SECONDS = 50;
/** A room that needs a profile may keep its process from answering at once. */
const SPARE_SECONDS = 5;

export const profile = route({
  input: z.strictObject({
    room: textInput(200),
    seconds: z.number().positive().max(LONGEST_SECONDS).default(5),
  }),
  async run(input, { cluster }) {
    const { answers, silent } = await cluster.askAll("profile", input, input.seconds + SPARE_SECONDS);
    const answer = answers.find((each) => each.answer !== undefined)?.answer;
    if (answer === undefined && silent.length > 0)
      throw new Unavailable(`The room may be in a process that has not answered: ${silent.join(", ")}.`);
    if (answer === undefined) throw new InputError(`No open room is named ${input.room}.`);
    if (answer.problem !== undefined) throw new InputError(answer.problem);
    return { ...input, root: answer.root };
  },
});
