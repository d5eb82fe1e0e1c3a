import { answerParent } from "../lib/child.js";
import { Crowd } from "./crowd.js";
import type { Kind } from "./rules.js";
import { systemNamed } from "./systems/index.js";

let crowd: Crowd;

const api = {
  async prepare(system: string, port: number, kind: Kind): Promise<void> {
    const { join } = await systemNamed(system).client();
    crowd = new Crowd(kind, (room, events) => join(port, kind, room, events));
  },
  grow: (rooms: number) => crowd.grow(rooms),
  startCounting: () => crowd.startCounting(),
  report: () => crowd.report(),
};

export type LoadApi = typeof api;

answerParent(api);
