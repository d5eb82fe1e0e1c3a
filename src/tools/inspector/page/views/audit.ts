import { call, type Result } from "../call.js";
import { tell } from "../dialog.js";
import { button, make, updateChildren } from "../dom.js";
import { dateAndTime } from "../format.js";
import type { View } from "../view.js";
import { addBody, badge, card, faint, heading, isolated, link, playerLink, table } from "../widgets.js";

const PAGE = 100;
const LONGEST_SUMMARY = 300;

type Entry = Result<"audit">["entries"][number];

function summaryOf({ details }: Entry): string {
  const given = Object.entries(details).filter(
    ([name, value]) => value !== "" && !["version", "before"].includes(name),
  );
  return given
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .join(", ")
    .slice(0, LONGEST_SUMMARY);
}

function show({ action, time, operator, address, details, problem }: Entry): void {
  const outcome = problem === null ? "" : ` It has failed: ${problem}`;
  tell(
    action,
    `${operator}, from ${address}, on ${dateAndTime(time)}.${outcome}`,
    JSON.stringify(details, undefined, 2),
  );
}

export function auditTable(entries: Entry[], ifEmpty: string): HTMLElement {
  return table(entries, ifEmpty, [
    { title: "When", cell: ({ time }) => dateAndTime(time) },
    { title: "Operator", cell: ({ operator }) => isolated(operator) },
    {
      title: "Act",
      cell: ({ action, problem }) => [action, " ", problem === null ? "" : badge("failed", "error")],
    },
    { title: "Player", cell: ({ uid }) => (uid === null ? "" : playerLink(uid)) },
    { title: "Details", cell: (entry) => faint(summaryOf(entry)), style: "rest" },
    { title: "", cell: (entry) => button("Show", () => show(entry)), style: "number" },
  ]);
}

export const view: View = {
  name: "audit",
  title: "Audit log",
  route: "audit",
  open(page, parameters) {
    const before = parameters.has("before") ? Number(parameters.get("before")) : undefined;
    page.append(heading("Audit log", before === undefined ? "" : link("Latest", "audit")));
    const body = addBody(page);
    return async () => {
      const { entries } = await call("audit", { before, most: PAGE });
      const older =
        entries.length < PAGE ? "" : link("Older", "audit", { before: String(entries.at(-1)!.number) });
      updateChildren(body, [
        card([], auditTable(entries, "No operator has done anything yet.")),
        make("p", "", older),
      ]);
    };
  },
};
