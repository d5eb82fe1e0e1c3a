import type { Detail, Direction, Update } from "../api.js";
import { call } from "./call.js";
import { byId, make } from "./dom.js";

const EVERYONE = "everyone";

/** The form that sends a message, as a player or as the room. */
export class SendForm {
  private readonly direction = byId<HTMLSelectElement>("send-direction");
  private readonly player = byId<HTMLSelectElement>("send-player");
  private readonly name = byId<HTMLSelectElement>("send-name");
  private readonly text = byId<HTMLTextAreaElement>("send-text");
  /** What was typed for each message, which outlives a reload and a look at another. */
  private readonly drafts = new Map<string, string>();
  private target: Update["target"];
  private offeredPlayers: string | undefined;
  /** Chosen as soon as the list has it. */
  private wantedPlayer: string | undefined;

  constructor(private readonly onSent: (number: number) => void) {
    const form = byId<HTMLFormElement>("send");
    form.onsubmit = (event) => {
      event.preventDefault();
      this.attempt(() => this.send());
    };
    form.onkeydown = ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
    };
    this.direction.onchange = () => this.offerPlayers();
    this.name.onchange = () => this.attempt(() => this.fill());
    this.text.oninput = () => this.drafts.set(this.name.value, this.text.value);
    byId("send-blank").onclick = () => {
      this.drafts.delete(this.name.value);
      this.attempt(() => this.fill());
    };
  }

  /** Where it sends. */
  get room(): string | undefined {
    return this.target?.name;
  }

  show(target: Update["target"]): void {
    const isNew =
      target?.name !== this.target?.name || target?.protocolVersion !== this.target?.protocolVersion;
    this.target = target;
    byId("send-room").textContent = target === undefined ? "the room is closed" : `in ${target.name}`;
    this.offerPlayers();
    if (isNew && target !== undefined) this.attempt(() => this.offerMessages(target.name));
  }

  prefer(uid: number | undefined): void {
    this.wantedPlayer = uid?.toString();
  }

  edit({ row, message }: Detail): void {
    this.drafts.set(row.name, message.text);
    this.direction.value = row.direction;
    this.name.value = row.name;
    this.text.value = message.text;
    this.wantedPlayer = row.players > 1 ? EVERYONE : String(row.uid);
    this.offerPlayers();
    this.text.focus();
  }

  private offerPlayers(): void {
    const { player } = this;
    const values = [
      ...(this.direction.value.endsWith("push") ? [EVERYONE] : []),
      ...(this.target?.uids.map(String) ?? []),
    ];
    // New options would close the list under the developer's pointer.
    if (values.join() !== this.offeredPlayers) {
      this.offeredPlayers = values.join();
      const chosen = player.value;
      player.replaceChildren(...values.map((value) => new Option(value, value, false, value === chosen)));
      if (values.length === 0) player.append(new Option("nobody is here", ""));
    }
    if (this.wantedPlayer === undefined || !values.includes(this.wantedPlayer)) return;
    player.value = this.wantedPlayer;
    this.wantedPlayer = undefined;
  }

  private async offerMessages(room: string): Promise<void> {
    const kinds = await call("protocol", { room });
    const chosen = this.name.value;
    const groups = [true, false].map((isHandled) => {
      const options = kinds
        .filter(({ hasHandler }) => hasHandler === isHandled)
        .map(({ name, id }) => new Option(`${name} (${id})`, name, false, name === chosen));
      const label = isHandled ? "With a handler" : "Without a handler";
      return Object.assign(make("optgroup", "", ...options), { label, hidden: options.length === 0 });
    });
    this.name.replaceChildren(...groups);
    await this.fill();
  }

  private async fill(): Promise<void> {
    const name = this.name.value;
    if (this.target === undefined || name === "") return;
    const template = this.drafts.has(name) ? "" : await call("template", { room: this.target.name, name });
    if (name === this.name.value) this.text.value = this.drafts.get(name) ?? template;
  }

  private async send(): Promise<void> {
    if (this.target === undefined) throw new Error("The room is closed.");
    const { value } = this.player;
    const number = await call("send", {
      room: this.target.name,
      name: this.name.value,
      text: this.text.value,
      direction: this.direction.value as Direction,
      uid: value === EVERYONE || value === "" ? undefined : Number(value),
    });
    this.onSent(number);
  }

  private attempt(action: () => Promise<void>): void {
    const result = byId("send-result");
    result.textContent = "";
    action().catch((error: Error) => result.replaceChildren(make("span", "error", error.message)));
  }
}
