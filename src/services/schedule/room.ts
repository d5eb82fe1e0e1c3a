import type { Cron } from "croner";
import type { Implementation } from "../../api/implementation.js";
import { refuseInTransaction } from "../../api/typescript-methods.js";
import { InputError } from "../../core/js/input-error.js";
import { logThrown } from "../../core/js/typed.js";
import { expectService } from "../../server/kinds.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { parseCron } from "../store/cron.js";
import { checkName } from "../store/document.js";
import { room as declaration } from "./declaration.js";
import { Job, type RunJob } from "./job.js";

/** A service's jobs, in either language. */
class Jobs {
  private readonly byName = new Map<string, Job>();

  constructor(private readonly room: RoomContext) {}

  check(name: string, expression: string): Cron {
    const { game, lease, server } = this.room;
    const { refusal } = server.store.options;
    expectService(game.settings, lease.kind, "a schedule");
    checkName(name, "job");
    if (refusal !== undefined)
      throw new InputError(`a schedule keeps its progress in the store, and ${refusal}`);
    return parseCron(expression, "a schedule");
  }

  start(name: string, expression: string, run: RunJob): void {
    const cron = this.check(name, expression);
    const job = this.byName.get(name) ?? new Job(this.room, name);
    if (job.isPlanned) throw new InputError(`there is a job named "${name}" already`);
    this.byName.set(name, job);
    job.setPlan({ expression, cron, run, startedAt: this.room.server.store.now() });
  }

  stop(name: string): void {
    this.byName.get(name)!.setPlan(undefined);
  }
}

function implementForLua(room: RoomContext): Implementation<typeof declaration> {
  const jobs = new Jobs(room);
  const running = new Map<string, Parameters<RunJob>[1]>();
  return {
    check: (name, cron) => void jobs.check(name, cron),
    start: (name, cron, handle) =>
      jobs.start(name, cron, (dueTime, done) => {
        running.set(name, done);
        room.receive({ type: "result", handle, values: [name, dueTime] });
      }),
    stop: (name) => jobs.stop(name),
    finish: (name, hasSucceeded) => running.get(name)!(hasSucceeded),
  };
}

export const schedule = defineRoomService(declaration, implementForLua, (room) => {
  let jobs: Jobs | undefined;
  return {
    schedule: {
      /**
       * In a service: calls `job` at least once for each time of a cron expression in UTC, late if it must. `dueTime` is
       * in Unix milliseconds. A job that throws or rejects is run again.
       */
      every(name: string, cron: string, job: (dueTime: number) => unknown): void {
        refuseInTransaction("every");
        (jobs ??= new Jobs(room)).start(name, cron, (dueTime, finish) => {
          new Promise((resolve) => resolve(job(dueTime))).then(
            () => finish(true),
            (error: unknown) => (logThrown(room.log, error), finish(false)),
          );
        });
      },
    },
  };
});
