import type { Implementation } from "../../../api/implementation.js";
import type { ClientLua } from "../../../core/client/lua.js";
import { SUCCESS } from "../../../core/rpc/net-error.js";
import type { client as declaration } from "../declaration.js";
import type { ClientAccount, OnAnswer, SignInOptions } from "./client-account.js";

interface SigningClient<Value, Bytes> {
  readonly account: ClientAccount<Bytes>;
  readonly script: ClientLua<Value, Bytes>;
  signIn(options: SignInOptions, callback: OnAnswer): void;
  signOut(isEverywhere: boolean, callback: OnAnswer): void;
}

export function accounts<Value, Bytes>(
  client: SigningClient<Value, Bytes>,
): Implementation<typeof declaration> {
  const orLog = (callback: OnAnswer | undefined, what: string): OnAnswer =>
    callback ??
    ((errorCode, reason) => {
      if (errorCode !== SUCCESS) client.script.environment.log("warn", `Could not ${what}: ${reason}`);
    });
  return {
    signIn: (options, callback) => client.signIn(options, orLog(callback, "sign in")),
    linkAccount: (options, callback) => client.account.link(options, orLog(callback, "link the account")),
    signOut: (options, callback) =>
      client.signOut(options?.everywhere === true, orLog(callback, "revoke the token")),
    account: () => {
      const account = client.account.current();
      return account && { UID: account.uid, name: account.name };
    },
  };
}
