import { byId, scrollToEnd } from "../dom.js";

export function setUpTabs(): void {
  const tabs = [...document.querySelectorAll<HTMLElement>('[role="tab"]')];
  const panelOf = (tab: Element): HTMLElement => byId(tab.getAttribute("aria-controls")!);
  for (const chosen of tabs) {
    chosen.onclick = () => {
      const panel = panelOf(chosen);
      for (const tab of tabs) {
        tab.ariaSelected = String(tab === chosen);
        panelOf(tab).hidden = tab !== chosen;
      }
      for (const tool of document.querySelectorAll<HTMLElement>("[data-for]"))
        tool.hidden = tool.dataset.for !== panel.id;
      for (const lines of panel.querySelectorAll(".lines")) scrollToEnd(lines);
      panel.querySelector("textarea")?.focus();
    };
  }
}
