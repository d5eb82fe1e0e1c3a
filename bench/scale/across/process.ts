import { answerParent } from "../../lib/child.js";
import type { Member, Role, Start } from "./system.js";

/** Each system's code is loaded on demand, so that no process holds another's. */
const STARTS: Record<string, () => Promise<Start>> = {
  ts: async () => (await import("./tidewire.js")).startInTypeScript,
  lua: async () => (await import("./tidewire.js")).startInLua,
  colyseus: async () => (await import("./colyseus.js")).start,
};

let member: Member;

const api = {
  async start(system: string, redis: string, role: Role): Promise<void> {
    member = await (await STARTS[system]())(redis, role);
  },
  openListeners: (count: number) => member.openListeners(count),
  /** Gives the requests or the values of one second. */
  async rate(job: "ask" | "publish", count: number, seconds: number): Promise<number> {
    const startedAt = performance.now();
    return (await member[job](count, seconds)) / ((performance.now() - startedAt) / 1000);
  },
};

export type MemberApi = typeof api;

answerParent(api);
