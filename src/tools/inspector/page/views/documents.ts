import { call, type Result } from "../call.js";
import { ask } from "../dialog.js";
import { button, make, updateChildren } from "../dom.js";
import type { View } from "../view.js";
import { addBody, card, heading, isolated, link, note } from "../widgets.js";

type StoredDocument = Result<"document">;

const INDENT = 2;

function edit({ collection, key, version, value }: StoredDocument): void {
  ask({
    title: `Edit ${collection} ${key}`,
    text: "The edit is saved only if nothing has changed the document since you opened it.",
    fields: [{ name: "json", label: "Value", type: "code", value: JSON.stringify(value, undefined, INDENT) }],
    confirm: "Save",
    async submit({ json }) {
      await call("editDocument", {
        collection,
        key,
        version,
        value: JSON.parse(json) as Record<string, unknown>,
      });
      return "Saved.";
    },
  });
}

export function documentCard(stored: StoredDocument): HTMLElement {
  const { collection, key, value } = stored;
  const name = make("span", "", collection, " ", make("span", "faint", isolated(key)));
  return card(
    [name, button("Edit…", () => edit(stored))],
    make("pre", "", JSON.stringify(value, undefined, INDENT)),
  );
}

export const view: View = {
  name: "documents",
  title: "Documents",
  route: "document",
  open(page, parameters) {
    const [collection, key] = [parameters.get("collection"), parameters.get("key")];
    const choice = Object.assign(make("select", ""), { ariaLabel: "Collection", required: true });
    const input = Object.assign(make("input", ""), {
      placeholder: "Key",
      ariaLabel: "Key",
      value: key ?? "",
      required: true,
    });
    const form = make("form", "bar", choice, input, make("button", "primary", "Open"));
    form.onsubmit = (event) => {
      event.preventDefault();
      link("", "documents", { collection: choice.value, key: input.value }).click();
    };
    page.append(heading("Documents", form));
    const body = addBody(page);
    return async () => {
      const { collections } = await call("collections", {});
      updateChildren(
        choice,
        collections.map((name) => new Option(name, name, name === collection, name === collection)),
      );
      const hint =
        collections.length === 0
          ? "The game has stored nothing yet."
          : "Choose a collection and a key. A player's page has all of that player's documents.";
      const found =
        collection === null || key === null
          ? card([], note(hint))
          : await call("document", { collection, key }).then(documentCard, (error: Error) =>
              card([], note(error.message)),
            );
      updateChildren(body, [found]);
    };
  },
};
