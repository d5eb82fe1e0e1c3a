import { ClientLink, type DialOptions } from "../../../core/link/client-link.js";
import type { AccountRequest, AccountState, Hello } from "../../../core/link/frames.js";
import type { ToClient } from "../../../core/rpc/calls.js";
import { NetError, SUCCESS } from "../../../core/rpc/net-error.js";

/**
 * Where a device keeps its credential, which is a few lines of text.
 * @noSelf
 */
export interface CredentialStore {
  read(): string | undefined;
  write(text: string): void;
}

export interface SignInOptions {
  /** The account of this device, in place of a name and a password. */
  device?: boolean;
  name?: string;
  password?: string;
  /** With false, a name that has no account is refused. By default it gets one. */
  create?: boolean;
}

export interface LinkOptions {
  name: string;
  password: string;
  /** Needed if the account has a name already. */
  oldPassword?: string;
}

export type OnAnswer = (this: void, errorCode: number, reason?: string) => void;

/** The server closes the connection, and gives no reason, once it has done what was asked. */
const DONE = "";
/** The first line of the stored text. The others are the UID, the name, the session's token and the device's. */
const FORMAT = "tidewire account 1";

function ignore(this: void): void {}

/** A device's credential, and the requests that change it. Each has a short connection of its own, outside any room. */
export class ClientAccount<Bytes> {
  /** Requests whose answers are still to come. */
  pending = 0;
  /** For a device that stores nothing. */
  private text = "";
  /** Only the answer to this request may change the credential. */
  private latest: ClientLink<Bytes> | undefined = undefined;

  /** `identify` gives what else a join would say of the player. */
  constructor(
    private readonly dialOptions: DialOptions<Bytes>,
    private readonly manager: ToClient<Bytes>,
    private readonly store: CredentialStore | undefined,
    private readonly identify: (this: void) => Pick<Hello, "token" | "pass">,
  ) {}

  /** The store is read each time, since another tab may have written it. */
  state(): AccountState {
    const lines = (this.store?.read() ?? this.text).split("\n").map((line) => line.trim());
    if (lines[0] !== FORMAT || lines.length < 5) return { uid: 0, name: "", session: "", device: "" };
    return {
      uid: Number(lines[1]) > 0 ? Number(lines[1]) : 0,
      name: lines[2],
      session: lines[3],
      device: lines[4],
    };
  }

  current(): { uid: number; name?: string } | undefined {
    const { uid, name } = this.state();
    return uid === 0 ? undefined : { uid, name: name === "" ? undefined : name };
  }

  keep({ uid, name, session, device }: AccountState): void {
    this.text = [FORMAT, uid, name, session, device, ""].join("\n");
    if (this.store?.read() !== this.text) this.store?.write(this.text);
  }

  request(action: AccountRequest["action"]): AccountRequest {
    const { session, device } = this.state();
    return { action, session, device };
  }

  signIn({ device, name, password, create }: SignInOptions, done: OnAnswer): void {
    const action = device === true ? "device" : create === false ? "existing" : "name";
    this.ask({ ...this.request(action), name, password }, done);
  }

  link({ name, password, oldPassword }: LinkOptions, done: OnAnswer): void {
    this.ask({ ...this.request("link"), name, password, oldPassword }, done);
  }

  /** The device forgets its session at once, even if the server cannot be reached. */
  signOut(isEverywhere: boolean, done: OnAnswer): void {
    const { uid, name } = this.state();
    // An account without a name has no session on any other device.
    const isUnnamed = uid !== 0 && name === "";
    const request = this.request(isEverywhere && !isUnnamed ? "out everywhere" : "out");
    this.ask(request, done);
    this.latest = undefined;
    if (uid !== 0) this.keep({ uid: 0, name: "", session: "", device: request.device });
  }

  private ask(account: AccountRequest, done: OnAnswer): void {
    let answer: AccountState | undefined;
    this.latest?.close("a later call has replaced this one");
    this.pending++;
    const link: ClientLink<Bytes> = new ClientLink(
      { ...this.dialOptions, openChannel: undefined },
      { room: "", follows: "", lostKey: "", ...this.identify(), account },
      this.manager,
      {
        onAccount: (state) => {
          answer = state;
        },
        // An older server skips the request, and takes the Hello for a join.
        onWelcome: () => link.close("this server has no accounts"),
        onAway: ignore,
        onBack: ignore,
        onReload: ignore,
        onReloadFailed: ignore,
        onRoomError: ignore,
        onEnded: (reason, byServer, mayRetry) =>
          this.dialOptions.context.scheduler.soon(() => {
            const isDone = byServer && reason === DONE;
            this.pending--;
            if (this.latest === link) {
              this.latest = undefined;
              if (answer !== undefined) this.keep(answer);
            }
            if (isDone) done(SUCCESS);
            else done(byServer && !mayRetry ? NetError.E_REFUSED : NetError.E_DISCONNECTED, reason);
          }),
      },
    );
    this.latest = link;
  }
}
