import { call } from "../call.js";
import { ask, tell } from "../dialog.js";
import { button, make, updateChildren } from "../dom.js";
import { counted, span, whole } from "../format.js";
import { history, HISTORY_MS, type Status, total } from "../status.js";
import type { View } from "../view.js";
import { addBody, badge, card, faint, heading, mono, table } from "../widgets.js";

const RATE_MS = 60_000;
const LEAST_CHART_MS = 20_000;
/** Shares of a core from here on are coloured. */
const BUSY = { warn: 0.7, error: 0.9 };

type Process = Status["processes"][number];

/** How much a count has grown in the minute before a sample, or since the page was opened if that is later. */
function inLastMinute(status: Status, count: (process: Process) => number): number {
  const earlier = history.find(({ at }) => status.at - at <= RATE_MS)!;
  return status.processes.reduce((sum, process) => {
    const before = earlier.processes.find(({ id }) => id === process.id) ?? process;
    return sum + count(process) - count(before);
  }, 0);
}

function chart(values: number[]): SVGElement {
  const create = (tag: string): SVGElement => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, area, line] = [create("svg"), create("path"), create("path")];
  const [first, last] = [history[0].at, history.at(-1)!.at];
  const width = Math.min(Math.max(last - first, LEAST_CHART_MS), HISTORY_MS);
  const highest = Math.max(...values, 1) * 1.1;
  const xs = history.map(({ at }) => (1 - (last - at) / width).toFixed(4));
  const points = values.map((value, index) => `${xs[index]} ${(1 - value / highest).toFixed(3)}`).join("L");
  svg.setAttribute("viewBox", "0 0 1 1");
  svg.setAttribute("preserveAspectRatio", "none");
  area.setAttribute("d", `M${xs[0]} 1L${points}V1z`);
  area.setAttribute("stroke", "none");
  line.setAttribute("d", `M${points}`);
  line.setAttribute("fill", "none");
  svg.append(area, line);
  return svg;
}

function figure(title: string, read: (status: Status) => number): HTMLElement {
  const values = history.map(read);
  return make("section", "card figure", faint(title), make("b", "", whole(values.at(-1)!)), chart(values));
}

function share(value: number): HTMLElement {
  return make(
    "span",
    value >= BUSY.error ? "error" : value >= BUSY.warn ? "warn" : "",
    `${Math.round(value * 100)}%`,
  );
}

function announce(): void {
  ask({
    title: "Announce",
    text: "Every room gets this text in OnAnnouncement, and shows it to its players as the game sees fit.",
    fields: [{ name: "text", label: "Text", type: "lines" }],
    confirm: "Announce",
    async submit({ text }) {
      const { rooms, players } = await call("announce", { text });
      if (rooms === 0)
        throw new Error("Nobody has heard it, since no open room defines OnAnnouncement(text).");
      return `Announced to ${counted(players, "player")} in ${counted(rooms, "room")}.`;
    },
  });
}

function startMaintenance(): void {
  ask({
    title: "Close logins for maintenance",
    text: "Those who are playing finish their matches. Nobody else can join until you open logins again, also after a restart.",
    fields: [
      { name: "message", label: "What players are told", isOptional: true },
      {
        name: "allowed",
        label: "UIDs that may still join",
        hint: "Your testers, with commas between them",
        isOptional: true,
      },
    ],
    confirm: "Close logins",
    isDangerous: true,
    async submit({ message, allowed }) {
      const uids = allowed.split(/[\s,]+/).filter((word) => word !== "");
      const wrong = uids.find((word) => !/^-?\d+$/.test(word));
      if (wrong !== undefined) throw new Error(`${wrong} is not a UID.`);
      await call("startMaintenance", { message, allowed: uids.map(Number) });
    },
  });
}

function endMaintenance(): void {
  ask({
    title: "End maintenance",
    text: "Everyone can join again.",
    confirm: "Open logins",
    submit: () => call("endMaintenance", {}).then(() => "Logins are open."),
  });
}

function reload(): void {
  ask({
    title: "Reload the game",
    text: "Each process reads the game's folder again, and applies what has changed to its rooms and their players.",
    confirm: "Reload",
    async submit() {
      const { processes, silent } = await call("reload", {});
      const lines = [
        ...processes.map(
          (each) => `${each.id}: ${each.status}${each.status === "refused" ? `: ${each.problem}` : ""}`,
        ),
        ...silent.map((id) => `${id}: no answer`),
      ];
      if (silent.length > 0 || processes.some(({ status }) => status === "refused"))
        return tell(
          "Not every process has reloaded",
          "One that has refused the edit still runs the old code.",
          lines.join("\n"),
        );
      const count = processes.filter(({ status }) => status === "reloaded").length;
      return count === 0 ? "No file has changed." : `Reloaded ${counted(count, "process", "processes")}.`;
    },
  });
}

function queueCards({ queues }: Status): HTMLElement[] {
  if (queues.length === 0) return [];
  const wait = (seconds: number | undefined): string => (seconds === undefined ? "–" : span(seconds * 1000));
  const list = table(queues, "", [
    { title: "Kind", cell: ({ kind }) => kind },
    { title: "Tickets", cell: ({ tickets }) => whole(tickets), style: "number" },
    { title: "Players", cell: ({ players }) => whole(players), style: "number" },
    {
      title: "Longest wait now",
      cell: (row) => wait(row.tickets === 0 ? undefined : row.longestWait),
      style: "number",
    },
    { title: "Median wait for a match", cell: ({ medianWait }) => wait(medianWait), style: "number" },
  ]);
  return [card(["Matchmaking queues"], list)];
}

function draw(status: Status): HTMLElement[] {
  const players = total(status, "players");
  return [
    heading(
      "Overview",
      button("Announce…", announce),
      button("Reload…", reload),
      status.maintenance === null
        ? button("Close logins…", startMaintenance, "danger")
        : button("Open logins…", endMaintenance, "primary"),
    ),
    make(
      "div",
      "columns",
      figure("Players", (each) => total(each, "players")),
      figure("Rooms", (each) => total(each, "rooms")),
      figure("Joins in the last minute", (each) => inLastMinute(each, ({ joins }) => joins)),
      figure("Errors in the last minute", (each) =>
        inLastMinute(each, (one) => one.roomErrors + one.clientErrors),
      ),
    ),
    card(
      ["Processes"],
      table(status.processes, "No process has answered.", [
        { title: "Process", cell: ({ id }) => mono(id) },
        {
          title: "Where",
          cell: ({ host, pid, url = "" }) => [`${host}, pid ${pid} `, faint(url)],
          style: "rest",
        },
        {
          title: "State",
          cell: ({ isReady }) => (isReady ? badge("ready", "good") : badge("not ready", "warn")),
        },
        { title: "Rooms", cell: (row) => whole(row.rooms), style: "number" },
        { title: "Players", cell: (row) => whole(row.players), style: "number" },
        { title: "CPU", cell: ({ cpu }) => share(cpu), style: "number" },
        { title: "Event loop", cell: ({ busy }) => share(busy), style: "number" },
        { title: "Memory", cell: ({ memory }) => `${whole(memory / 2 ** 20)} MiB`, style: "number" },
        { title: "Up for", cell: ({ startedAt }) => span(Date.now() - startedAt), style: "number" },
      ]),
    ),
    ...queueCards(status),
    make(
      "div",
      "columns",
      card(
        ["Rooms by kind"],
        table(status.kinds, "There are no rooms.", [
          { title: "Kind", cell: ({ kind }) => kind },
          { title: "Rooms", cell: (row) => whole(row.rooms), style: "number" },
          { title: "Players", cell: (row) => whole(row.players), style: "number" },
        ]),
      ),
      card(
        ["Players by release"],
        table(
          status.releases.toSorted((first, second) => second.players - first.players),
          "Nobody is playing.",
          [
            {
              title: "Release",
              cell: ({ release }) => (release === "none" ? faint("not installed") : release),
            },
            { title: "Players", cell: (row) => whole(row.players), style: "number" },
            {
              title: "Share",
              cell: (row) => `${whole((100 * row.players) / Math.max(players, 1))}%`,
              style: "number",
            },
          ],
        ),
      ),
    ),
  ];
}

export const view: View = {
  name: "overview",
  title: "Overview",
  route: "overview",
  open(page) {
    const body = addBody(page);
    return async () => updateChildren(body, history.length === 0 ? [] : draw(history.at(-1)!));
  },
};
