import type { Done } from "./host.js";

type Resume = (this: void) => void;

/** An asynchronous task, as a generator. A host's answers reach it through closures, since Lua's `yield*` passes no value in. */
export type Job<Result> = Generator<(this: void, resume: Resume) => void, Result, void>;

export function* waitFor<Answer>(request: (this: void, done: Done<Answer>) => void): Job<Answer> {
  const slot: { answer?: Answer; isAnswered: boolean; resume?: Resume } = { isAnswered: false };
  request((answer) => {
    slot.answer = answer;
    slot.isAnswered = true;
    slot.resume?.();
  });
  if (!slot.isAnswered) {
    yield (resume) => {
      slot.resume = resume;
    };
  }
  return slot.answer as Answer;
}

export function run<Result>(job: Job<Result>, done: Done<Result>): void {
  const step = job.next();
  if (step.done === true) done(step.value);
  else step.value(() => run(job, done));
}

/** Works on `concurrency` items at a time. After a problem it starts no more items, and returns the first problem. */
export function* forEachConcurrently<Item>(
  items: Item[],
  concurrency: number,
  work: (this: void, item: Item) => Job<string | undefined>,
): Job<string | undefined> {
  let next = 0;
  let firstProblem: string | undefined;
  function* worker(): Job<void> {
    while (firstProblem === undefined && next < items.length) {
      next++;
      const problem = yield* work(items[next - 1]);
      firstProblem ??= problem;
    }
  }
  yield* waitFor<void>((done) => {
    let working = concurrency;
    for (let count = 0; count < concurrency; count++) {
      run(worker(), () => {
        working--;
        if (working === 0) done();
      });
    }
  });
  return firstProblem;
}
