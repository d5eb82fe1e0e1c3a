import { setTimeout as sleep } from "node:timers/promises";
import { type Client, connect, RequestError, type Schema } from "../../../src/client/node.js";
import { Ledger, type Letter, type LobbyVerdict } from "./ledger.js";

interface Overview {
  friends: { uid: number }[];
  partner: number;
  letters: Letter[];
}

/** What all the bots share. */
export interface Crowd {
  url: string;
  schema: Schema;
  verdict: LobbyVerdict;
  counts: Record<
    "searches" | "seated" | "cancelled" | "lostWithRoom" | "repeatedLetters" | "chatLines",
    number
  >;
  longestSearchMs: number;
  /** Once this is set, a bot begins nothing, and ends what it has begun. */
  isEnding: boolean;
}

const TURN_MS = 3000;
const OFFLINE_MS = 6000;
/** The chance of each in a turn. */
const CHANCES = { letter: 0.25, chat: 0.02, search: 0.25, cancel: 0.1, offline: 0.03 };
/** A search starts short-handed after 10 s. Its queue may be lost twice, each time with 15 s for a held ticket. */
const LONGEST_SEARCH_MS = 60_000;

const isMatch = (room: string | undefined): boolean => room?.startsWith("rated~") === true;
const happens = (what: keyof typeof CHANCES): boolean => Math.random() < CHANCES[what];

/** An account that uses all of the arena's lobby, and stands still in its matches. */
export class Bot {
  readonly ledger = new Ledger();
  friends: Bot[] = [];
  partner: Bot | undefined;
  private client: Client | undefined;
  private credential: string | undefined;
  private overview: Overview | undefined;
  private searchingSince: number | undefined;
  /** A letter whose fate is not known yet. */
  private unsettled: { key: number; to: number; text: string; coins: number } | undefined;
  private lastKey = 0;

  constructor(
    private readonly lobby: string,
    private readonly crowd: Crowd,
  ) {}

  /** Ends in a lobby with nothing under way, or at the deadline. */
  async play(deadline: number): Promise<void> {
    const { verdict } = this.crowd;
    while (Date.now() < deadline) {
      await sleep(TURN_MS * (0.5 + Math.random()));
      const room = this.client?.room;
      if (this.client === undefined) this.signIn();
      else if (room === undefined || isMatch(room)) continue;
      else if (this.crowd.isEnding && this.searchingSince === undefined && this.unsettled === undefined) {
        // A partner may yet take this player into a match, and must be told of its result.
        if (this.partner?.searchingSince === undefined) return;
      } else if (room !== this.lobby) await this.client.join({ room: this.lobby }).catch(() => undefined);
      else await this.takeTurn();
    }
    verdict.expect("tickets", this.searchingSince === undefined, `${this.ledger.uid} is still searching`);
    verdict.expect("recovery", false, `${this.ledger.uid} has ended in ${this.client?.room ?? "no room"}`);
  }

  async leave(): Promise<void> {
    await this.client?.close();
  }

  private signIn(): void {
    const { url, schema, counts } = this.crowd;
    let lastRoom: string | undefined;
    const client: Client = connect(url, {
      schema,
      room: this.lobby,
      credentials: { read: () => this.credential, write: (text) => void (this.credential = text) },
      log() {},
      onJoin: () => {
        this.ledger.uid ||= client.uid;
        this.crowd.verdict.expect(
          "recovery",
          client.uid === this.ledger.uid,
          `${this.ledger.uid} has a new UID`,
        );
        if (isMatch(lastRoom) && client.room === "main") this.ledger.finished.push(lastRoom!);
        lastRoom = client.room;
        this.endSearch(isMatch(client.room) ? "seated" : "lostWithRoom");
      },
    });
    client.on("E_OVERVIEW", (message) => {
      this.overview = message as Overview;
      for (const letter of this.overview.letters) this.ledger.seen.set(letter.id, letter);
    });
    client.on("E_CHANGED", () => void (isMatch(client.room) || client.send("E_REFRESH", {})));
    client.on("E_CHAT", ({ replaces }) => void (replaces === true || counts.chatLines++));
    client.on("E_SEARCH_STATUS", ({ searching, reason }) =>
      this.onStatus(searching === true, String(reason)),
    );
    this.client = client;
    void client.closed.finally(() => {
      this.client = undefined;
      this.endSearch("lostWithRoom");
    });
  }

  private onStatus(isSearching: boolean, reason: string): void {
    const { verdict, counts } = this.crowd;
    if (isSearching) {
      verdict.expect("tickets", this.searchingSince === undefined, `${this.ledger.uid} has two searches`);
      this.searchingSince = Date.now();
      counts.searches++;
    } else if (reason !== "") {
      verdict.expect("tickets", reason !== "timeout", `${this.ledger.uid} got no match`);
      this.endSearch("cancelled");
    }
  }

  private endSearch(outcome: "seated" | "cancelled" | "lostWithRoom"): void {
    if (this.searchingSince === undefined) return;
    const waited = Date.now() - this.searchingSince;
    this.searchingSince = undefined;
    this.crowd.counts[outcome]++;
    this.crowd.longestSearchMs = Math.max(this.crowd.longestSearchMs, waited);
    this.crowd.verdict.expect(
      "tickets",
      waited < LONGEST_SEARCH_MS,
      `${this.ledger.uid} searched for ${waited} ms`,
    );
  }

  /** Resolves with the request's code, or with undefined if the game's script has given none. */
  private async ask(name: string, message = {}): Promise<number | undefined> {
    if (this.client === undefined || isMatch(this.client.room)) return undefined;
    try {
      await this.client.request(name, message);
      return 0;
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      return error.code > 0 ? error.code : undefined;
    }
  }

  private async takeTurn(): Promise<void> {
    await this.settleLetter();
    if (this.crowd.isEnding || this.overview === undefined) return;
    const { friends, partner, letters } = this.overview;
    for (const { uid } of this.friends.map(({ ledger }) => ledger))
      if (!friends.some((friend) => friend.uid === uid)) await this.ask("E_BEFRIEND", { uid });
    if (this.partner !== undefined && partner === 0)
      await this.ask("E_INVITE", { uid: this.partner.ledger.uid });
    if (letters.length > 0)
      await Promise.all([1, 2].map(() => this.ask("E_TAKE_LETTER", { id: letters[0].id })));
    if (happens("letter") && friends.length > 0 && this.unsettled === undefined) {
      const [key, to] = [++this.lastKey, friends.at(Math.random() * friends.length)!.uid];
      this.unsettled = { key, to, text: `Letter ${key} of ${this.ledger.uid}`, coins: 1 + (key % 9) };
      await this.settleLetter();
    }
    if (happens("chat")) await this.ask("E_SAY", { text: `Hello from ${this.lobby}` });
    if (this.searchingSince === undefined) {
      if (happens("search")) await this.ask("E_SEARCH");
      if (happens("cancel")) await this.ask("E_CANCEL_SEARCH");
    }
    if (happens("offline")) await Promise.all([this.leave(), sleep(OFFLINE_MS)]);
  }

  private async settleLetter(): Promise<void> {
    const letter = this.unsettled;
    const code = letter && (await this.ask("E_SEND_LETTER", letter));
    if (letter === undefined || code === undefined) return;
    this.unsettled = undefined;
    if (code !== 0) return;
    this.ledger.sent.push(letter);
    if ((await this.ask("E_SEND_LETTER", letter)) === 0) this.crowd.counts.repeatedLetters++;
  }
}
