import { createHmac, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Ledger, LobbyVerdict } from "./ledger.js";

const COPIES = 2;
const TRIES = 60;
const RETRY_MS = 1000;

/** A payment provider. It calls the webhook twice at once for each payment, and repeats each call until it gets 200. */
export class Provider {
  readonly secret = randomBytes(24).toString("hex");
  readonly counts = { payments: 0, repeatedCalls: 0, forgedCalls: 0 };

  constructor(private readonly verdict: LobbyVerdict) {}

  async pay(url: URL, buyer: Ledger): Promise<void> {
    const number = ++this.counts.payments;
    const payment = { id: `payment ${number}`, uid: buyer.uid, coins: 100 + (number % 100) };
    const [body, forged] = [payment, { ...payment, id: `forged ${number}` }].map((value) =>
      JSON.stringify(value),
    );
    const headers = { "X-Signature": createHmac("sha256", this.secret).update(body).digest("hex") };
    buyer.boughtCoins += payment.coins;
    const deliver = async (text: string, expected: number): Promise<void> => {
      const status = await this.call(url, { method: "POST", headers, body: text });
      this.verdict.expect("webhook", status === expected, `${text} got the status ${status}`);
    };
    await Promise.all([...Array.from({ length: COPIES }, () => deliver(body, 200)), deliver(forged, 401)]);
    this.counts.forgedCalls++;
  }

  /** Resolves with the first status that does not ask for another try. */
  private async call(url: URL, request: RequestInit): Promise<number | undefined> {
    for (let tries = 0; tries < TRIES; tries++) {
      const response = await fetch(url, request).catch(() => undefined);
      await response?.body?.cancel();
      if (response !== undefined && response.status < 500) return response.status;
      this.counts.repeatedCalls++;
      await sleep(RETRY_MS);
    }
    return undefined;
  }
}
