// The page asks for each update when it has drawn the last, so a slow or hidden tab makes nothing pile up anywhere.

import { call } from "./call.js";
import { ConsolePanel } from "./console.js";
import { DetailPane } from "./detail.js";
import { byId } from "./dom.js";
import { LogPanel } from "./log.js";
import { MessageList } from "./messages.js";
import { SendForm } from "./send.js";
import { Sidebar } from "./sidebar.js";
import { setUpTabs } from "./tabs.js";
import { setUpTimes, showTimes, timeOrder } from "./times.js";
import { showTotals } from "./totals.js";

const GAP_MS = 200;
const RETRY_MS = 3000;

let linesSince = 0;
/** The developer has changed something since the last update was asked for. */
let isStale = false;
let endWait: (() => void) | undefined;

function refresh(): void {
  isStale = true;
  endWait?.();
}

const sidebar = new Sidebar(() => {
  form.choose(sidebar.scope.room, sidebar.scope.uid);
  list.restart();
});
const list: MessageList = new MessageList((number) => void detail.open(number), refresh);
const form: SendForm = new SendForm((number) => (list.choose(number), refresh()));
const detail: DetailPane = new DetailPane((chosen) => {
  if (chosen.row.room !== (sidebar.scope.room ?? form.room)) sidebar.choose({ room: chosen.row.room });
  form.edit(chosen);
});
const log = new LogPanel();
const consolePanel = new ConsolePanel(refresh);
sidebar.search.oninput = refresh;
setUpTabs();
setUpTimes(refresh);

async function update(): Promise<void> {
  const { room, uid } = sidebar.scope;
  const latest = await call("poll", {
    room,
    target: form.room,
    timeOrder: timeOrder(),
    search: sidebar.search.value,
    messages: list.query(uid),
    linesSince,
  });
  if (isStale) return;
  linesSince = latest.lines.revision;
  showTotals(latest);
  sidebar.show(latest);
  if (latest.messages !== undefined) list.show(latest.messages);
  log.show(latest.lines);
  consolePanel.show(latest);
  showTimes(latest);
  form.show(latest.target);
  await detail.refresh();
}

for (;;) {
  isStale = false;
  const problem = await update().then(
    () => "",
    (error: Error) => error.message,
  );
  byId("problem").textContent = problem;
  document.body.classList.toggle("offline", problem !== "");
  document.querySelector("nav")!.inert = problem !== "";
  if (isStale) continue;
  await new Promise<void>((resolve) => {
    endWait = resolve;
    // A hidden tab has no frames, and so stops asking.
    requestAnimationFrame(() => setTimeout(resolve, problem === "" ? GAP_MS : RETRY_MS));
  });
}
