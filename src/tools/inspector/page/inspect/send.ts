import type { Detail, Direction, Update } from "../../api.js";
import { call } from "../call.js";
import { byId, make } from "../dom.js";

const EVERYONE = "everyone";

function describePlayers(chosen: string, present: string[]): string {
  if (chosen === EVERYONE) return chosen;
  const uids = chosen.split(",").map((uid) => (present.includes(uid) ? uid : `(left) ${uid}`));
  return uids.length === 1 ? uids[0] : `${uids.length} players: ${uids.join(", ")}`;
}

/** The form that sends a message, as a player or as the room. Once it has a target, only the developer changes that. */
export class SendForm {
  private readonly direction = byId<HTMLSelectElement>("send-direction");
  private readonly player = byId<HTMLSelectElement>("send-player");
  private readonly name = byId<HTMLSelectElement>("send-name");
  private readonly text = byId<HTMLTextAreaElement>("send-text");
  /** What was typed for each message, which outlives a reload and a look at another. */
  private readonly drafts = new Map<string, string>();
  private target: Update["target"];
  private offeredPlayers: string | undefined;
  /** `EVERYONE`, or UIDs with commas between them. It is the room's first player until one is chosen. */
  private chosenPlayers: string | undefined;
  /** Where the form and the console act. It is the room that the server suggests until one is chosen. */
  room: string | undefined;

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
    this.player.onchange = () => (this.chosenPlayers = this.player.value || undefined);
    this.name.onchange = () => this.attempt(() => this.fill());
    this.text.oninput = () => this.drafts.set(this.name.value, this.text.value);
    byId("send-blank").onclick = () => {
      this.drafts.delete(this.name.value);
      this.attempt(() => this.fill());
    };
  }

  show(target: Update["target"]): void {
    const isNew =
      target?.name !== this.target?.name || target?.protocolVersion !== this.target?.protocolVersion;
    this.target = target;
    this.room ??= target?.name;
    this.chosenPlayers ??= target?.uids.at(0)?.toString();
    const closed = this.room === undefined ? "no room is open" : `${this.room} is closed`;
    byId("send-room").textContent = target === undefined ? closed : `in ${target.name}`;
    this.offerPlayers();
    if (isNew && target !== undefined) this.attempt(() => this.offerMessages(target.name));
  }

  /** The developer has chosen a room, a player, or with neither all rooms. */
  choose(room: string | undefined, uid: number | undefined): void {
    if (uid !== undefined || room !== this.room) this.chosenPlayers = uid?.toString();
    this.room = room;
  }

  edit({ row, uids, message }: Detail): void {
    this.drafts.set(row.name, message.text);
    this.direction.value = row.direction;
    this.name.value = row.name;
    this.text.value = message.text;
    this.room = row.room;
    this.chosenPlayers = uids.join();
    this.offerPlayers();
    this.text.focus();
  }

  private offerPlayers(): void {
    const { player, chosenPlayers } = this;
    const present = this.target?.uids.map(String) ?? [];
    const values = [...(this.direction.value.endsWith("push") ? [EVERYONE] : []), ...present];
    const labels = new Map(values.map((value) => [value, value]));
    if (chosenPlayers === undefined) labels.set("", "nobody is here");
    else if (!labels.has(chosenPlayers)) labels.set(chosenPlayers, describePlayers(chosenPlayers, present));
    // New options would close the list under the developer's pointer.
    if ([...labels].join() !== this.offeredPlayers) {
      this.offeredPlayers = [...labels].join();
      player.replaceChildren(...[...labels].map(([value, label]) => new Option(label, value)));
    }
    if (player.value !== (chosenPlayers ?? "")) player.value = chosenPlayers ?? "";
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
    const { room, chosenPlayers } = this;
    if (room === undefined) throw new Error("No room is open.");
    if (chosenPlayers === undefined) throw new Error("Nobody is in the room.");
    const number = await call("send", {
      room,
      name: this.name.value,
      text: this.text.value,
      direction: this.direction.value as Direction,
      uids: chosenPlayers === EVERYONE ? undefined : chosenPlayers.split(",").map(Number),
    });
    this.onSent(number);
  }

  private attempt(action: () => Promise<void>): void {
    const result = byId("send-result");
    result.textContent = "";
    action().catch((error: Error) => result.replaceChildren(make("span", "error", error.message)));
  }
}
