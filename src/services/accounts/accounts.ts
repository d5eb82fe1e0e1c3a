import type { AccountRequest, AccountState } from "../../core/link/frames.js";
import { warnOnce } from "../../core/log.js";
import type { Settings } from "../../game/settings.js";
import type { ServerContext } from "../../server/context.js";
import { addChange } from "../admin/tables.js";
import type { Sql } from "../store/database/database.js";
import { readName } from "./names.js";
import { checkNewPassword, Passwords } from "./passwords.js";
import { Refused } from "./refusal.js";
import * as tables from "./tables.js";
import { type Found, type NewCredential, tokenCredential } from "./tables.js";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const TOKEN_BITS = 186;
const PASSWORD_BITS = 80;
const TOKEN = /^[\w-]{32}$/;
/** An account takes more wrong passwords than an address may try, so that one stranger cannot lock its owner out. */
const ADDRESSES_TO_LOCK_AN_ACCOUNT = 5;

export const SIGNED_OUT = "this device has been signed out";
const WRONG_PASSWORD = "the password is wrong";
const TOO_MANY_WRONG = "there have been too many wrong passwords; try again in an hour";
const TOO_MANY_NEW = "this address has made too many accounts; try again in an hour";

/** The client that asks. */
export interface Caller {
  readonly request: AccountRequest;
  /** What the limits count it under. It is empty for loopback, which has no limit. */
  readonly addressKey: string;
  isWaiting(): boolean;
}

/** Another request has added the same credential first. */
class Taken extends Error {}

/** A process's accounts. All that it knows is in the store, so every process of a cluster gives the same answers. */
export class Accounts {
  private readonly passwords: Passwords;
  private readonly warnOnce: (text: string) => void;
  private sweptAt = -Infinity;

  constructor(private readonly server: ServerContext) {
    this.passwords = new Passwords(server.store.options.location.name === "memory");
    this.warnOnce = warnOnce(server.log);
  }

  private get settings(): Exclude<Settings["accounts"], false> {
    const { accounts } = this.server.game.settings;
    if (accounts === false) throw new Refused("this game has no accounts");
    return accounts;
  }

  /** Undefined if the token has expired or has been revoked. */
  async bySession({ request }: Caller): Promise<AccountState | undefined> {
    const { store } = this.server;
    const credential = tokenCredential("session", request.session);
    const found = await store.read((sql) => tables.findCredential(sql, credential));
    if (found === undefined || found.expires_at! <= store.now()) return undefined;
    // Most joins need not write, since a token is renewed only once a thirtieth of its time has passed.
    const expiry = this.sessionExpiry();
    if (expiry - found.expires_at! > (this.settings.sessionDays * DAY_MS) / 30)
      await store.write((sql) => tables.setExpiry(sql, credential, expiry));
    return stateOf(found, request.session, request.device);
  }

  /**
   * An unknown token gets a new account and stays the same. So a device that reaches the wrong database for a while
   * still has its account when the right one is back.
   */
  async byDevice(caller: Caller, mayCreate: boolean): Promise<AccountState | undefined> {
    const given = caller.request.device;
    const device = TOKEN.test(given) ? given : this.server.randomText(TOKEN_BITS);
    const credential = tokenCredential("device", device);
    const found = device === given ? await this.find(credential) : undefined;
    if (found !== undefined) return stateOf(found, "", device);
    // Linking makes a session of a device's token, and the device may have missed the answer.
    const request = { ...caller.request, session: device, device: "" };
    const linked = device === given ? await this.bySession({ ...caller, request }) : undefined;
    if (linked !== undefined || !mayCreate || !this.settings.device) return linked;
    return stateOf(await this.create(credential, caller.addressKey), "", device);
  }

  /** The other service has vouched for the player, so the limit on new accounts does not apply. */
  async byService(id: string, device: string): Promise<AccountState> {
    const credential = { kind: "service", key: id } as const;
    return stateOf((await this.find(credential)) ?? (await this.create(credential, "")), "", device);
  }

  byName(caller: Caller, mayCreate: boolean): Promise<AccountState> {
    const { password = "", device, session: earlier } = caller.request;
    return this.withPasswords(caller, async ({ name, key }) => {
      let found = await this.find({ kind: "name", key });
      let ownHash: string | undefined;
      if (found === undefined) {
        if (!mayCreate) throw new Refused("no account has that name");
        checkNewPassword(password);
        ownHash = await this.passwords.hash(password);
        found = await this.create({ kind: "name", key, name, passwordHash: ownHash }, caller.addressKey);
      }
      // Of two who take one name at once, the second is checked against the first.
      const { uid, password_hash: hash } = found;
      if (hash !== ownHash) await this.checkPassword(caller, uid, password, hash!);
      const session = this.server.randomText(TOKEN_BITS);
      await this.server.store.write(async (sql) => {
        await this.lockWithHash(sql, uid, hash!);
        await tables.removeCredential(sql, tokenCredential("session", earlier));
        await this.addSession(sql, uid, session);
      });
      return stateOf(found, session, device);
    });
  }

  /** Sets the account's name and password, and revokes every token but the caller's, which becomes a session. */
  link(caller: Caller, account: AccountState): Promise<AccountState> {
    const { store, randomText } = this.server;
    const { password = "", oldPassword = "" } = caller.request;
    const { uid } = account;
    return this.withPasswords(caller, async ({ name, key }) => {
      checkNewPassword(password);
      const before = await store.read((sql) => tables.findName(sql, uid));
      if (before !== undefined) {
        // A link whose answer was lost may be repeated, and its password is the old one by then.
        if (oldPassword === "" && before.name !== name)
          throw new Refused("this account has a name already; give its old password to change that");
        await this.checkPassword(caller, uid, oldPassword || password, before.password_hash);
      }
      const passwordHash = await this.passwords.hash(password);
      const asDevice = await this.find(tokenCredential("device", account.device));
      const isDevice = asDevice?.uid === uid;
      const session = isDevice ? account.device : randomText(TOKEN_BITS);
      await this.server.access.change(async (sql) => {
        await this.lockWithHash(sql, uid, before?.password_hash);
        await tables.removeKinds(sql, uid, ["name", "device", "session"]);
        if (!(await tables.addCredential(sql, uid, { kind: "name", key, name, passwordHash })))
          throw new Refused("that name is taken");
        await this.addSession(sql, uid, session);
        const [from, to] = [account.session || account.device, session].map((token) => tables.digest(token));
        if (before !== undefined) await addChange(sql, { type: "password", uid, from, to });
      });
      return { uid, name, session, device: isDevice ? "" : account.device };
    });
  }

  /** A device's own token stays, since nothing else leads to its account. Returns the UID, if it was signed in. */
  async signOut(caller: Caller, isEverywhere: boolean): Promise<number | undefined> {
    const { session, device } = caller.request;
    const token = session || device;
    const account = await this.bySession({ ...caller, request: { ...caller.request, session: token } });
    if (account === undefined) {
      // The player would take a success to mean that the other devices are out.
      if (isEverywhere) throw new Refused("sign in with the password, to sign the other devices out");
      return undefined;
    }
    await this.server.store.write(async (sql) => {
      await tables.lockAccount(sql, account.uid);
      if (isEverywhere) await tables.removeKinds(sql, account.uid, ["session"]);
      else await tables.removeCredential(sql, tokenCredential("session", token));
    });
    return account.uid;
  }

  /** For an operator. It gives the account a password at random, and a name if it has none, and signs it out. */
  async resetPassword(uid: number, newName: string | undefined): Promise<{ name: string; password: string }> {
    if (!this.settings.passwords) throw new Refused("this game has no names and passwords");
    const password = this.server.randomText(PASSWORD_BITS);
    const passwordHash = await this.passwords.hash(password);
    return this.server.access.change(async (sql) => {
      await this.revokeTokens(sql, uid);
      const given = newName ?? (await tables.findName(sql, uid))?.name;
      if (given === undefined) throw new Refused("the account has no name yet, so give it one");
      const { name, key } = readName(given);
      await tables.removeKinds(sql, uid, ["name"]);
      if (!(await tables.addCredential(sql, uid, { kind: "name", key, name, passwordHash })))
        throw new Refused("that name is taken");
      await tables.clearAttempts(sql, `account ${uid}`);
      return { name, password };
    });
  }

  /** For an operator. Every device is signed out, and the password stays. */
  revoke(uid: number): Promise<void> {
    return this.server.access.change((sql) => this.revokeTokens(sql, uid));
  }

  private async revokeTokens(sql: Sql, uid: number): Promise<void> {
    if (!(await tables.lockAccount(sql, uid))) throw new Refused(`no account has the UID ${uid}`);
    await tables.removeKinds(sql, uid, ["device", "session"]);
    await addChange(sql, { type: "revoked", uid });
  }

  private find(credential: tables.Credential): Promise<Found | undefined> {
    return this.server.store.read((sql) => tables.findCredential(sql, credential));
  }

  /** Resolves with the credential's account, which is another request's if that was quicker. */
  private async create(credential: NewCredential, addressKey: string): Promise<Found> {
    const { store, random } = this.server;
    await this.sweep();
    try {
      return await store.write(async (sql) => {
        if (addressKey !== "" && (await this.count(sql, `new ${addressKey}`)) > this.settings.newPerHour) {
          this.warnOnce("New accounts are being refused: an address has reached accounts.newPerHour");
          throw new Refused(TOO_MANY_NEW);
        }
        const uid = await tables.addAccount(sql, random, store.now());
        if (!(await tables.addCredential(sql, uid, credential))) throw new Taken();
        const { name = null, passwordHash = null } = credential;
        return { uid, name, password_hash: passwordHash, expires_at: null };
      });
    } catch (error) {
      if (!(error instanceof Taken)) throw error;
      return (await this.find(credential)) ?? this.create(credential, addressKey);
    }
  }

  private async withPasswords(
    caller: Caller,
    task: (name: ReturnType<typeof readName>) => Promise<AccountState>,
  ): Promise<AccountState> {
    if (!this.settings.passwords) throw new Refused("this game has no names and passwords");
    const name = readName(caller.request.name ?? "");
    await this.sweep();
    return this.passwords.inTurn(caller.addressKey, () =>
      caller.isWaiting() ? task(name) : Promise.reject(new Refused("the client has gone")),
    );
  }

  /** The attempt is counted first and taken back if it was right, so guesses that are sent together count too. */
  private async checkPassword(caller: Caller, uid: number, password: string, hash: string): Promise<void> {
    const { store } = this.server;
    const most = this.settings.wrongPasswordsPerHour;
    const limits = new Map([[`account ${uid}`, most * ADDRESSES_TO_LOCK_AN_ACCOUNT]]);
    if (caller.addressKey !== "") limits.set(`address ${caller.addressKey}`, most);
    await store.write(async (sql) => {
      for (const [key, limit] of limits)
        if ((await this.count(sql, key)) > limit) throw new Refused(TOO_MANY_WRONG);
    });
    if (!(await this.passwords.matches(password, hash))) throw new Refused(WRONG_PASSWORD);
    await store.write(async (sql) => {
      for (const key of limits.keys()) await tables.uncountAttempt(sql, key);
    });
  }

  /** The password may have changed, or the account may have been erased, while its hash was checked. */
  private async lockWithHash(sql: Sql, uid: number, hash: string | undefined): Promise<void> {
    if (!(await tables.lockAccount(sql, uid))) throw new Refused(SIGNED_OUT);
    if ((await tables.findName(sql, uid))?.password_hash !== hash) throw new Refused(WRONG_PASSWORD);
  }

  private addSession(sql: Sql, uid: number, token: string): Promise<unknown> {
    return tables.addCredential(sql, uid, {
      ...tokenCredential("session", token),
      expiresAt: this.sessionExpiry(),
    });
  }

  private sessionExpiry(): number {
    return this.server.store.now() + Math.round(this.settings.sessionDays * DAY_MS);
  }

  private count(sql: Sql, key: string): Promise<number> {
    const now = this.server.store.now();
    return tables.countAttempt(sql, key, now, now + HOUR_MS);
  }

  /** Whatever adds rows calls this first, so the tables stay small without a timer. */
  private async sweep(): Promise<void> {
    const { store } = this.server;
    if (store.now() - this.sweptAt < HOUR_MS) return;
    this.sweptAt = store.now();
    await store.write((sql) => tables.deleteExpired(sql, store.now()));
  }
}

function stateOf({ uid, name }: Found, session: string, device: string): AccountState {
  return { uid, name: name ?? "", session, device };
}
