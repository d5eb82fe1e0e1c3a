// The first step of a join: who the client is. It is a guest, or it has an account, or `authenticate` knows it.

import { inspect } from "node:util";
import type { Authenticate, Identity, Refusal, ServiceIdentity } from "../../api/host/sign-in.js";
import { logThrown } from "../../core/js/typed.js";
import { type AccountRequest, type AccountState, DATABASE_DOWN } from "../../core/link/frames.js";
import { INT32_MAX } from "../../core/settings.js";
import { type Job, waitFor } from "../../core/update/job.js";
import { Accounts, type Caller, SIGNED_OUT } from "../../services/accounts/accounts.js";
import { Refused } from "../../services/accounts/refusal.js";
import { ACCOUNT_UIDS, digest } from "../../services/accounts/tables.js";
import { StoreError } from "../../services/store/store-error.js";
import type { ServerContext } from "../context.js";
import { MAIN } from "../kinds.js";
import { guestPassFor, loginOnPass, loginPassFor, uidOnPass } from "./passes.js";
import type { Session } from "./session.js";
import type { UserClaims } from "./user-claims.js";

const REFUSED = "sign-in was refused";
const SERVICE_ID = /^\P{C}{1,256}$/u;
/** What a client that predates accounts would have asked. */
const NO_REQUEST: AccountRequest = { action: "join", session: "", device: "" };

export interface IdentifyContext {
  readonly server: ServerContext;
  readonly userClaims: UserClaims;
  readonly authenticate: Authenticate | undefined;
  readonly warnOnce: (text: string) => void;
}

export interface Player extends Identity {
  /** What the client gives in its next Hello. */
  pass: string;
  /** Set if the player has an account. */
  state?: AccountState;
  /** The digest of the account's token with which it has joined, if it has joined with one. */
  tokenDigest?: string;
}

export class Identifier {
  private readonly server: ServerContext;
  private readonly caller: Caller;

  constructor(
    private readonly context: IdentifyContext,
    private readonly session: Session,
    private readonly address: string,
  ) {
    const { hello, link, addressKey } = session;
    this.server = context.server;
    this.caller = { request: hello.account ?? NO_REQUEST, addressKey, isWaiting: () => link.isOpen };
  }

  /** Whether the client wants a room, and not only a change to its account. */
  get isJoin(): boolean {
    return this.caller.request.action === "join";
  }

  /** Nothing if the client was refused. */
  *identify(): Job<Player | undefined> {
    if (this.context.authenticate === undefined && this.server.game.settings.accounts === false)
      return this.asGuest();
    return yield* this.settle(`${REFUSED}: `, async () => {
      const player = await this.findPlayer(true);
      if (player?.state !== undefined) this.tell(player.state);
      return player;
    });
  }

  /** Does what a client has asked for its account. `evicts` is a UID whose session must end, wherever it is. */
  *changeAccount(): Job<{ evicts?: number } | undefined> {
    const { caller } = this;
    const { action } = caller.request;
    return yield* this.settle("", async () => {
      if (this.server.game.settings.accounts === false) {
        this.context.warnOnce('A client has asked for an account. Set "accounts": true in tidewire.json');
        throw new Refused("this game has no accounts");
      }
      const accounts = this.server.shared(Accounts);
      if (action === "out" || action === "out everywhere") {
        const uid = await accounts.signOut(caller, action !== "out");
        return { evicts: action === "out" ? undefined : uid };
      }
      let state: AccountState | undefined;
      if (action === "name" || action === "existing")
        state = await accounts.byName(caller, action === "name");
      else if (action === "device") {
        state = await accounts.byDevice(caller, true);
        if (state === undefined) throw new Refused("this game has no accounts for devices");
        if (caller.request.session !== "") await accounts.signOut(caller, false);
      } else if (action === "link") {
        const player = await this.findPlayer(false);
        if (player?.state === undefined) throw new Refused("this device has no account yet");
        state = await accounts.link(caller, player.state);
      } else throw new Refused("this server does not know that request");
      this.tell(state);
      return {};
    });
  }

  /** Waits for a step, and closes the link if that fails. */
  private settle<Result>(prefix: string, step: () => Promise<Result>): Job<Result | undefined> {
    const { link } = this.session;
    const fail = (error: unknown): void => {
      if (error instanceof Refused) return link.close(prefix + error.message);
      if (error instanceof StoreError) this.context.warnOnce(`Sign-ins are failing: ${error.message}`);
      else logThrown(this.server.log, error);
      const isOutage = error instanceof StoreError && error.kind !== "permanent";
      link.close(isOutage ? DATABASE_DOWN : "sign-in has failed", true);
    };
    return waitFor<Result | undefined>((resume) => void step().then(resume, fail));
  }

  private async findPlayer(isJoin: boolean): Promise<Player | undefined> {
    const { authenticate } = this.context;
    const settings = this.server.game.settings.accounts;
    const { hello } = this.session;
    const isForService = authenticate !== undefined && hello.token !== "";
    if (settings !== false && hello.account !== undefined && !isForService) {
      const state = await this.findAccount(isJoin);
      if (state !== undefined) {
        const tokenDigest = digest(state.session || state.device);
        return { uid: state.uid, account: accountOf(state), pass: "", state, tokenDigest };
      }
    }
    if (authenticate !== undefined) return this.askService(authenticate);
    if (!isJoin) return undefined;
    if (settings !== false && !settings.guests) throw new Refused("this game needs an account");
    return this.asGuest();
  }

  private async findAccount(mayCreate: boolean): Promise<AccountState | undefined> {
    const accounts = this.server.shared(Accounts);
    const { session, device } = this.caller.request;
    const state = await (session === ""
      ? accounts.byDevice(this.caller, mayCreate)
      : accounts.bySession(this.caller));
    if (state !== undefined || session === "") return state;
    // The player must hear of this, and not find itself in another account.
    this.tell({ uid: 0, name: "", session: "", device });
    throw new Refused(SIGNED_OUT);
  }

  private asGuest(): Player {
    const { server, session } = this;
    const { secret } = server.directory;
    const hasAccounts = server.game.settings.accounts !== false;
    const least = hasAccounts ? ACCOUNT_UIDS.most + 1 : 1;
    let uid = uidOnPass(session.hello.pass ?? "", secret) ?? 0;
    // A pass from before the game had accounts may have a UID that is now kept for those.
    session.isNewGuest = uid < least;
    while (uid < least || (session.isNewGuest && this.context.userClaims.has(uid)))
      uid = hasAccounts ? least + (server.random() % (INT32_MAX - least + 1)) : server.random();
    return { uid, pass: guestPassFor(uid, secret) };
  }

  private async askService(authenticate: Authenticate): Promise<Player | undefined> {
    const { link, hello } = this.session;
    const { directory, store, game } = this.server;
    const { token, kind, release, rolledBack } = hello;
    const previous = loginOnPass(hello.pass ?? "", token, directory.secret, store.now());
    const verdict = await authenticate({
      token,
      room: hello.room || (kind ? "" : MAIN),
      kind: kind || undefined,
      address: this.address,
      release,
      rolledBack,
      isLogin: previous === undefined,
      previous,
    });
    if (!verdict) return void link.close(token === "" ? `${REFUSED}: no token was given` : REFUSED);
    const { uid, id, account, refused } = verdict as Identity & Partial<ServiceIdentity & Refusal>;
    if (refused !== undefined) return void link.close(`${REFUSED}: ${refused}`);
    const hasAccounts = game.settings.accounts !== false;
    // Without accounts, `id` may be a field of the game's own beside `uid`.
    if (id !== undefined && (hasAccounts || uid === undefined)) {
      if (!hasAccounts)
        throw new TypeError('authenticate can give an id only with "accounts" in tidewire.json');
      if (typeof id !== "string" || !SERVICE_ID.test(id))
        throw new TypeError(
          `authenticate must give an id that is a string of 1 to 256 characters, not ${inspect(id)}`,
        );
      const state = await this.server.shared(Accounts).byService(id, this.caller.request.device);
      const pass = loginPassFor({ id }, token, directory.secret, store.now());
      return { uid: state.uid, account: account ?? accountOf(state), pass, state };
    }
    if (typeof uid !== "number" || uid !== (uid | 0))
      throw new TypeError(`authenticate must give a uid that is an int32 number, not ${inspect(uid)}`);
    if (hasAccounts && uid >= ACCOUNT_UIDS.least && uid <= ACCOUNT_UIDS.most)
      throw new TypeError(
        `authenticate has given the uid ${uid}, but those of nine digits are for accounts. Give an id`,
      );
    return { uid, account, pass: loginPassFor({ uid }, token, directory.secret, store.now()) };
  }

  /** A client that has not asked would not know the frame. */
  private tell(state: AccountState): void {
    if (this.session.hello.account !== undefined) this.session.link.sendAccount(state);
  }
}

function accountOf({ name }: AccountState): { name?: string } {
  return name === "" ? {} : { name };
}
