import { functionTimes, toCpuProfile } from "../../../../server/profiler/tree.js";
import { call, type Result } from "../call.js";
import { button, make, updateChildren } from "../dom.js";
import { flameGraph } from "../flame-graph.js";
import type { View } from "../view.js";
import { addBody, card, faint, heading, isolated, mono, note, table } from "../widgets.js";

const DURATIONS = [1, 5, 15, 45];
const SHOWN_FUNCTIONS = 30;

/** It stays while the reader looks at other tabs. */
let latest: Result<"profile"> | undefined;

function download({ room, root }: Result<"profile">): void {
  const href = URL.createObjectURL(new Blob([toCpuProfile(root)], { type: "application/octet-stream" }));
  Object.assign(make("a", ""), { href, download: `${room}.cpuprofile` }).click();
  URL.revokeObjectURL(href);
}

function show(profile: Result<"profile"> | undefined): HTMLElement[] {
  if (profile === undefined) return [note("Choose a room, and sample its Lua while it plays.")];
  const { room, seconds, root } = profile;
  if (root.totalMs === 0) return [note(`The room did too little in ${seconds} s to be sampled.`)];
  const share = (root.totalMs / seconds / 10).toFixed(1);
  const time = (ms: number): string => `${ms.toFixed(1)} ms`;
  return [
    card(
      [
        isolated(room),
        faint(`${time(root.totalMs)} of work in ${seconds} s, which is ${share}% of a core`),
        button("Download", () => download(profile)),
      ],
      flameGraph(root),
    ),
    card(
      ["Hottest functions"],
      table(functionTimes(root).slice(0, SHOWN_FUNCTIONS), "", [
        { title: "Function", cell: ({ name }) => mono(name) },
        { title: "Defined at", cell: ({ place }) => faint(place), style: "rest" },
        { title: "Own time", cell: ({ selfMs }) => time(selfMs), style: "number" },
        { title: "Total time", cell: ({ totalMs }) => time(totalMs), style: "number" },
      ]),
    ),
  ];
}

export const view: View = {
  name: "profiler",
  title: "Profiler",
  route: "profile",
  open(page) {
    const names = Object.assign(make("datalist", ""), { id: "profiled-rooms" });
    const room = Object.assign(make("input", ""), {
      value: latest?.room ?? "main",
      ariaLabel: "Room",
      name: "room",
    });
    room.setAttribute("list", names.id);
    const duration = make(
      "select",
      "",
      ...DURATIONS.map((seconds) => new Option(`${seconds} s`, `${seconds}`, false, seconds === 5)),
    );
    duration.ariaLabel = "Duration";
    const start = button("Sample", () => void sample(), "primary");
    page.append(heading("Profiler", room, names, duration, start));
    const body = addBody(page);
    body.append(...show(latest));

    async function sample(): Promise<void> {
      start.disabled = true;
      body.replaceChildren(note(`Sampling for ${duration.value} s…`));
      try {
        latest = await call("profile", { room: room.value, seconds: Number(duration.value) });
        body.replaceChildren(...show(latest));
      } catch (error) {
        body.replaceChildren(make("p", "error", (error as Error).message));
      }
      start.disabled = false;
    }

    return async () => {
      const { rooms } = await call("rooms", { search: "" });
      updateChildren(
        names,
        rooms.map(({ name }) => new Option("", name)),
      );
    };
  },
};
