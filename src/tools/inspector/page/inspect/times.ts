import { RECENT_TICKS, TIME_COLUMNS, type TimeOrder, type Update } from "../../api.js";
import { call } from "../call.js";
import { byId, make, updateChildren } from "../dom.js";
import { duration } from "../format.js";

let order: TimeOrder = { column: "total", isAscending: false };

export function timeOrder(): TimeOrder {
  return order;
}

export function setUpTimes(refresh: () => void): void {
  const headings = [...document.querySelectorAll<HTMLElement>("#times-panel th")];
  for (const [index, heading] of headings.entries()) {
    const column = TIME_COLUMNS[index];
    heading.onclick = () => {
      order = { column, isAscending: column === order.column ? !order.isAscending : column === "name" };
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = order.isAscending ? "ascending" : "descending";
      refresh();
    };
  }
  byId("tick-chart").setAttribute("viewBox", `0 0 ${RECENT_TICKS} 1`);
  // The update that follows says so if the server has stopped.
  byId("reset-times").onclick = () => void call("resetTimes", {}).then(refresh, refresh);
}

export function showTimes({ times, ticks, target }: Update): void {
  const period = ticks?.period ?? Infinity;
  updateChildren(
    byId("times"),
    times.map(({ name, place, calls, total, longest }) =>
      make(
        "tr",
        "",
        Object.assign(make("td", "", name, " ", make("span", "faint", place)), { title: place }),
        make("td", "", calls.toLocaleString("en")),
        make("td", "", duration(total / calls)),
        make("td", longest > period ? "error" : "", duration(longest)),
        make("td", "", duration(total)),
      ),
    ),
  );

  const recent = ticks?.recent ?? [];
  const longest = Math.max(...recent, Number.MIN_VALUE);
  const mean = recent.reduce((sum, tick) => sum + tick, 0) / recent.length;
  byId("tick-summary").textContent =
    recent.length === 0
      ? "No ticks yet"
      : `The last ${recent.length} ticks of ${target!.name}: mean ${duration(mean)}, longest ${duration(longest)}, of ${duration(period)} each`;
  const bars = recent.map(
    (tick, index) => `M${RECENT_TICKS - recent.length + index} 1v-${(tick / longest).toFixed(3)}h.8V1z`,
  );
  byId("tick-bars").setAttribute("d", bars.join(""));
}
