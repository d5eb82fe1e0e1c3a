import { byId } from "../dom.js";
import { update } from "../inspect/panes.js";
import type { View } from "../view.js";

/** The inspector's panes are in index.html, and keep what they show while another tab is open. */
export const view: View = {
  name: "inspector",
  title: "Inspector",
  route: "poll",
  gapMs: 200,
  open(page) {
    page.hidden = true;
    byId("inspect").hidden = false;
    return update;
  },
  close: () => void (byId("inspect").hidden = true),
};
