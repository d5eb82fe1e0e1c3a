import type { Declaration } from "../../api/declare.js";

const READS_TIME = { effect: "reads", isLiveInDryRun: true } as const;

const TIMER = {
  effect: "registers",
  isLua: true,
  parameters: [
    ["seconds", "number"],
    ["scope", "any", "A plain function may stand here, in place of both the scope and the method."],
    ["method", "function?"],
  ],
  results: [["timer", { named: "Timer.Handle" }]],
} as const;

export const common = {
  isEager: true,
  classes: { "Timer.Handle": { doc: "A timer that has been set." } },
  calls: {
    now: {
      doc: "The server's time, as Unix time. While the clock is ready it never runs backwards.",
      lua: "Clock:Now",
      ...READS_TIME,
      results: [["milliseconds", "number"]],
    },
    isReady: {
      doc: "True from OnClockReady until the session ends, and always on the server.",
      lua: "Clock:IsReady",
      ...READS_TIME,
      results: [["isReady", "boolean"]],
    },
    roundTrip: {
      doc: "The median round trip of the latest probes. It is 0 on the server.",
      lua: "Clock:RoundTrip",
      ...READS_TIME,
      results: [["seconds", "number"]],
    },
    oneWayDelay: {
      doc: "Half of the round trip.",
      lua: "Clock:OneWayDelay",
      ...READS_TIME,
      results: [["seconds", "number"]],
    },
    errorBound: {
      doc: "How far Now may be from the server's time. It is math.huge when that is unknown.",
      lua: "Clock:ErrorBound",
      ...READS_TIME,
      results: [["seconds", "number"]],
    },
    after: { doc: "Calls method(scope) once.", lua: "Timer.After", ...TIMER },
    every: { doc: "Calls method(scope) until the timer is cancelled.", lua: "Timer.Every", ...TIMER },
    cancel: {
      doc: "Stops the timer. That does nothing if it has already fired or been cancelled.",
      lua: "Timer.Handle:Cancel",
      effect: "unregisters",
      isLua: true,
      parameters: [["self", "table"]],
    },
    wait: {
      doc: "Suspends the running handler, callback or Async function.",
      lua: "Wait",
      effect: "waits",
      isLua: true,
      parameters: [["seconds", "number"]],
    },
    async: {
      doc: "Runs a function at once, in a coroutine of its own, where it can wait.",
      lua: "Async",
      effect: "registers",
      isLua: true,
      parameters: [
        ["task", "function"],
        ["...", "any"],
      ],
    },
  },
  internal: {
    startTimer: {
      parameters: [
        ["handle", "integer"],
        ["deadline", "number"],
      ],
    },
    stopTimer: { parameters: [["handle", "integer"]] },
  },
  events: {
    timer: { isLua: true, parameters: [["handle", "integer"]] },
  },
} as const satisfies Declaration;

export const client = {
  events: {
    onClockReady: { doc: "Once in each session, when Clock is first usable.", lua: "OnClockReady" },
  },
} as const satisfies Declaration;
