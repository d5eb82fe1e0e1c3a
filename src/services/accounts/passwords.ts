import { randomBytes, scrypt, scryptSync, timingSafeEqual } from "node:crypto";
import { Mutex } from "../store/database/database.js";
import { Refused } from "./refusal.js";

interface Cost {
  N: number;
  r: number;
  p: number;
}

/** One of the settings that OWASP recommends. It takes 32 MiB. */
const COST: Cost = { N: 2 ** 15, r: 8, p: 3 };
const TEST_COST: Cost = { N: 16, r: 1, p: 1 };
const HASH_BYTES = 32;
const CHARACTERS = { least: 8, most: 256 };
/** Node's pool has four threads, and files and DNS need some of them. */
const MOST_AT_ONCE = 2;

export function checkNewPassword(password: string): void {
  const { length } = Array.from(password);
  if (length < CHARACTERS.least || length > CHARACTERS.most)
    throw new Refused(`a password has ${CHARACTERS.least} to ${CHARACTERS.most} characters`);
}

/** Hashes passwords on Node's thread pool. A hash states its own cost, so a later version can raise that. */
export class Passwords {
  private readonly lanes = Array.from({ length: MOST_AT_ONCE }, () => new Mutex());
  private turns = 0;
  private readonly byAddress = new Map<string, { mutex: Mutex; tasks: number }>();

  /** In a test a hash is cheap and made at once, since virtual time would not wait for a thread. */
  constructor(private readonly isTest: boolean) {}

  /** Runs a task that hashes. An address has only one task in the queue, so that it cannot hold up the others. */
  async inTurn<Result>(addressKey: string, task: () => Promise<Result>): Promise<Result> {
    const queue = (): Promise<Result> => this.lanes[this.turns++ % MOST_AT_ONCE].run(task);
    if (addressKey === "") return queue();
    const own = this.byAddress.get(addressKey) ?? { mutex: new Mutex(), tasks: 0 };
    this.byAddress.set(addressKey, own);
    own.tasks++;
    try {
      return await own.mutex.run(queue);
    } finally {
      if (--own.tasks === 0) this.byAddress.delete(addressKey);
    }
  }

  async hash(password: string): Promise<string> {
    const cost = this.isTest ? TEST_COST : COST;
    const salt = randomBytes(16).toString("base64url");
    const hash = await this.derive(password, salt, cost);
    return ["scrypt", cost.N, cost.r, cost.p, salt, hash.toString("base64url")].join("$");
  }

  async matches(password: string, stored: string): Promise<boolean> {
    const [, N, r, p, salt, hash] = stored.split("$");
    const derived = await this.derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
    return timingSafeEqual(derived, Buffer.from(hash, "base64url"));
  }

  private async derive(password: string, salt: string, cost: Cost): Promise<Buffer> {
    // Keyboards differ in how they encode an accented letter.
    const text = password.normalize("NFKC");
    const options = { ...cost, maxmem: 256 * cost.N * cost.r };
    if (this.isTest) return scryptSync(text, salt, HASH_BYTES, options);
    return new Promise((resolve, reject) => {
      scrypt(text, salt, HASH_BYTES, options, (error, hash) =>
        error === null ? resolve(hash) : reject(error),
      );
    });
  }
}
