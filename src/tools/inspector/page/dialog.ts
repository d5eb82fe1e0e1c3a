import { button, byId, make } from "./dom.js";
import { refresh } from "./polling.js";
import { expireStatus } from "./status.js";

const TOAST_MS = 6000;

export interface Field {
  name: string;
  label: string;
  hint?: string;
  value?: string;
  /** By default one line of text. */
  type?: "password" | "integer" | "number" | "lines" | "code";
  /** Each choice's value and label. */
  choices?: [string, string][];
  isOptional?: boolean;
}

export interface Question {
  title: string;
  text?: string;
  fields?: Field[];
  confirm: string;
  isDangerous?: boolean;
  /** The reader cannot close it. */
  isRequired?: boolean;
  /** A text that it resolves with is shown for a moment. If it rejects, the dialog stays, with the error. */
  submit(values: Record<string, string>): Promise<string | void>;
}

let toastTimer: ReturnType<typeof setTimeout> | undefined;

function toast(text: string): void {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), TOAST_MS);
}

function control({ type, choices }: Field): HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement {
  if (choices !== undefined)
    return make("select", "", ...choices.map(([value, label]) => new Option(label, value)));
  if (type === "lines" || type === "code")
    return Object.assign(make("textarea", type === "code" ? "mono" : ""), { spellcheck: type === "lines" });
  const isNumber = type === "integer" || type === "number";
  return Object.assign(make("input", ""), {
    type: isNumber ? "number" : (type ?? "text"),
    step: type === "number" ? "any" : "",
    autocomplete: type === "password" ? "current-password" : "off",
  });
}

function labelled(field: Field): HTMLElement {
  const { name, label, hint, value, isOptional = false } = field;
  const input = Object.assign(control(field), { name, required: !isOptional });
  if (value !== undefined) input.value = value;
  const optional = isOptional && field.choices === undefined ? " (optional)" : "";
  return make("div", "", make("label", "", label + optional, input), make("small", "", hint ?? ""));
}

function show(content: HTMLElement): HTMLDialogElement {
  const dialog = make("dialog", "", content);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Asks before an act, and then carries it out. */
export function ask(question: Question): void {
  const { title, text = "", fields = [], isDangerous, isRequired } = question;
  const problem = Object.assign(make("p", "error"), { role: "alert" });
  const confirm = make("button", isDangerous === true ? "primary danger" : "primary", question.confirm);
  const cancel = Object.assign(
    button("Cancel", () => dialog.close()),
    { hidden: isRequired === true },
  );
  const form = make(
    "form",
    "stack",
    make("h2", "", title),
    make("p", "faint", text),
    ...fields.map(labelled),
    problem,
    make("div", "bar", cancel, confirm),
  );
  const dialog = show(form);
  form.querySelector<HTMLElement>(":invalid")?.focus();
  if (isRequired === true)
    dialog.onclose = () => (dialog.returnValue === "" ? dialog.showModal() : dialog.remove());
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      const result = await question.submit(Object.fromEntries(new FormData(form)) as Record<string, string>);
      dialog.close("done");
      if (result !== undefined) toast(result);
    } catch (error) {
      problem.textContent = (error as Error).message;
    }
    confirm.disabled = false;
    expireStatus();
    refresh();
  };
}

/** Shows a result that the reader may want to copy. */
export function tell(title: string, text: string, result: string): void {
  const close = button("Close", () => dialog.close());
  const dialog = show(
    make(
      "div",
      "stack",
      make("h2", "", title),
      make("p", "faint", text),
      make("div", "card", make("pre", "", result)),
      make("div", "bar", close),
    ),
  );
}
