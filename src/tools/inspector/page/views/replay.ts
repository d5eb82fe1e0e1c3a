import type { ReplayState, Timeline } from "../../../replay/api.js";
import { formatSeconds } from "../../../replay/format-seconds.js";
import { call } from "../call.js";
import { button, make, scrollToEnd, updateChildren } from "../dom.js";
import { counted, dateAndTime, whole } from "../format.js";
import { describeMark, TimelineBar } from "../replay/timeline.js";
import type { View } from "../view.js";
import { card, faint, heading, isolated, link, mono, table } from "../widgets.js";

const MOST_LISTED_MARKS = 100;

/** One recording: its timeline, the room at the chosen moment, and a console in that room. */
class ReplayPage {
  private readonly bar: TimelineBar;
  private readonly status = make("p", "replay-status");
  private readonly summary = faint("");
  private readonly lines = make("div", "replay-lines");
  private readonly players = make("div", "");
  private seconds = 0;
  private requests = 0;

  constructor(
    private readonly page: HTMLElement,
    private readonly name: string,
    private readonly timeline: Timeline,
  ) {
    this.bar = new TimelineBar(timeline, (seconds) => this.seek(seconds));
    page.append(
      heading(
        isolated(timeline.room),
        faint(`${timeline.kind} · ${dateAndTime(timeline.startedAt)}`),
        link("All recordings", "recordings"),
      ),
      this.bar.element,
      this.status,
      make(
        "div",
        "replay-columns",
        card(["Output and console", this.summary], this.lines, this.prompt()),
        make("div", "stack", this.errors(), card(["Players"], this.players)),
      ),
    );
    this.seek(0);
  }

  private seek(seconds: number, isBefore = false): void {
    this.bar.show(seconds);
    void this.show(call("seekReplay", { name: this.name, seconds, isBefore }));
  }

  private prompt(): HTMLElement {
    const input = Object.assign(make("input", "mono"), {
      placeholder: "Lua at this moment, such as DS:GetPlayers()",
      ariaLabel: "Lua",
      spellcheck: false,
    });
    return Object.assign(make("form", "replay-prompt", input), {
      onsubmit: (event: Event) => {
        event.preventDefault();
        void this.show(call("runInReplay", { name: this.name, code: input.value }));
        input.select();
      },
    });
  }

  private errors(): HTMLElement {
    const errors = this.timeline.marks.filter(({ kind }) => kind === "error" || kind === "guard");
    const isPartial = errors.length > MOST_LISTED_MARKS || this.timeline.moreMarks > 0;
    return card(
      ["Errors", faint(isPartial ? "The first ones" : "")],
      table(errors.slice(0, MOST_LISTED_MARKS), "The room logged none.", [
        { title: "Time", cell: ({ seconds }) => mono(formatSeconds(seconds)) },
        { title: "Error", cell: (mark) => make("span", "error", describeMark(mark)), style: "wrapped" },
        {
          title: "Go to",
          cell: ({ seconds }) => [
            button("Before", () => this.seek(seconds, true)),
            " ",
            button("After", () => this.seek(seconds)),
          ],
          style: "number",
        },
      ]),
    );
  }

  private async watch(uid: number): Promise<void> {
    // A browser lets only a click open a tab, and the address comes later.
    const tab = window.open();
    try {
      const { url } = await call("watchReplay", { name: this.name, uid, seconds: this.seconds });
      if (tab === null) return;
      tab.opener = null;
      tab.location.href = url;
    } catch (error) {
      tab?.close();
      this.say((error as Error).message, true);
    }
  }

  private async show(answer: Promise<ReplayState>): Promise<void> {
    const request = ++this.requests;
    this.page.ariaBusy = "true";
    try {
      const state = await answer;
      if (request === this.requests) this.draw(state);
    } catch (error) {
      this.say((error as Error).message, true);
    }
    if (request === this.requests) this.page.ariaBusy = null;
  }

  private say(text: string, isProblem: boolean): void {
    this.status.textContent = text;
    this.status.classList.toggle("error", isProblem);
  }

  private draw({ seconds, events, players, entities, lines, ending = "", hasParted }: ReplayState): void {
    const { timeline } = this;
    this.seconds = seconds;
    this.bar.show(seconds);
    this.say(ending, hasParted);
    this.summary.textContent = `Event ${whole(events)} of ${whole(timeline.events)} · ${counted(entities, "entity", "entities")}`;
    this.lines.replaceChildren(
      ...lines.map(({ seconds: at, kind, text }) =>
        make(
          "div",
          kind,
          faint(kind === "input" ? ">" : kind === "result" ? "" : formatSeconds(at)),
          make("pre", "", text || "ok"),
        ),
      ),
    );
    scrollToEnd(this.lines);
    const uids = new Set(timeline.marks.flatMap(({ kind, uid }) => (kind === "join" ? uid! : [])));
    updateChildren(this.players, [
      table([...uids], "Nobody joined.", [
        { title: "UID", cell: (uid) => mono(String(uid)) },
        { title: "Now", cell: (uid) => (players.includes(uid) ? "In the room" : faint("Not in the room")) },
        { title: "", cell: (uid) => button("Watch", () => void this.watch(uid)), style: "number" },
      ]),
    ]);
  }
}

export const view: View = {
  name: "replay",
  title: "Recordings",
  route: "openReplay",
  open(page, parameters) {
    const name = parameters.get("name") ?? "";
    let shown: ReplayPage | undefined;
    return async () => void (shown ??= new ReplayPage(page, name, await call("openReplay", { name })));
  },
};
