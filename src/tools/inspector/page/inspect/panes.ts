import { call } from "../call.js";
import { isStale, refresh } from "../polling.js";
import { ConsolePanel } from "./console.js";
import { DetailPane } from "./detail.js";
import { LogPanel } from "./log.js";
import { MessageList } from "./messages.js";
import { SendForm } from "./send.js";
import { Sidebar } from "./sidebar.js";
import { setUpTabs } from "./tabs.js";
import { setUpTimes, showTimes, timeOrder } from "./times.js";
import { showTotals } from "./totals.js";

let linesSince = 0;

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

export async function update(): Promise<void> {
  const { room, uid } = sidebar.scope;
  const latest = await call("poll", {
    room,
    target: form.room,
    timeOrder: timeOrder(),
    search: sidebar.search.value,
    messages: list.query(uid),
    linesSince,
  });
  if (isStale()) return;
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
