import { call, devToken, type Result, WrongToken } from "./call.js";
import { ask } from "./dialog.js";
import { byId, make, updateChildren } from "./dom.js";
import { poll, refresh } from "./polling.js";
import { updateStatus } from "./status.js";
import type { View } from "./view.js";
import { VIEWS } from "./views.js";
import { link } from "./widgets.js";

const GAP_MS = 2000;

function signIn(): Promise<Result<"about">> {
  return new Promise((resolve) =>
    ask({
      title: "Sign in",
      fields: [
        {
          name: "operator",
          label: "Your name",
          hint: "For the audit log",
          value: localStorage.getItem("operator") ?? "",
        },
        { name: "token", label: "Token", hint: "The server's TIDEWIRE_ADMIN_TOKEN", type: "password" },
      ],
      confirm: "Sign in",
      isRequired: true,
      async submit({ operator, token }) {
        localStorage.setItem("operator", operator);
        sessionStorage.setItem("token", token.trim());
        resolve(await call("about", {}));
      },
    }),
  );
}

function signOut(): void {
  sessionStorage.removeItem("token");
  location.reload();
}

async function start(): Promise<() => Promise<number>> {
  const hasToken = (devToken ?? sessionStorage.getItem("token")) !== null;
  const { game, routes } = await (hasToken ? call("about", {}) : signIn());
  const views = (await Promise.all(VIEWS))
    .map(({ view }) => view)
    .filter(({ route }) => routes.includes(route));
  const tabs = views.filter((view) => views.find(({ title }) => title === view.title) === view);
  byId("game").textContent = game;
  Object.assign(byId("sign-out"), {
    hidden: devToken !== null,
    textContent: `Sign out (${localStorage.getItem("operator") ?? ""})`,
    onclick: signOut,
  });

  let shown: { view: View; update: () => Promise<void> } | undefined;
  function navigate(): void {
    const [name, query] = location.hash.slice(1).split("?");
    const view = views.find((each) => each.name === name) ?? views[0];
    // An update that is under way draws into the old element, which nobody sees.
    const page = Object.assign(make("div", "page"), { id: "page" });
    byId("page").replaceWith(page);
    shown?.view.close?.();
    shown = { view, update: view.open(page, new URLSearchParams(query)) };
    document.title = `${view.title} · ${game} · tidewire`;
    updateChildren(
      byId("tabs"),
      tabs.map((tab) =>
        Object.assign(link(tab.title, tab.name), { ariaCurrent: tab.title === view.title ? "page" : null }),
      ),
    );
    refresh();
  }
  addEventListener("hashchange", navigate);
  navigate();
  return async () => {
    // Players and bans can still be read while the cluster cannot be asked.
    const problem = await updateStatus().then(
      () => undefined,
      (error: Error) => error,
    );
    await shown!.update();
    if (problem !== undefined) throw problem;
    return shown!.view.gapMs ?? GAP_MS;
  };
}

let update: (() => Promise<number>) | undefined;
await poll(async () => {
  try {
    return await (update ??= await start())();
  } catch (error) {
    if (error instanceof WrongToken) signOut();
    throw error;
  }
});
