export interface SignIn {
  /** Whatever the client gave to `Client:Join` or `connect`. */
  token: string;
  room: string;
  /** The kind of room that it asks for. If it takes any room of that kind, `room` is empty. */
  kind?: string;
  /** The client's IP address. */
  address: string;
  /** The number of the release or package that an installed game says it runs. */
  release?: number;
  /** A newer release that it has rolled back, or 0. */
  rolledBack?: number;
  /** False if this client has been admitted with this token before: it is changing rooms, or joining again. */
  isLogin: boolean;
  /** Unless this is a login, the `uid` or `id` that `authenticate` gave then. The client cannot forge it. */
  previous?: { uid: number } | { id: string };
}

export interface Identity {
  /** An int32 that is the same whenever this account signs in. */
  uid: number;
  /** Plain data, for `DS:GetPlayer(uid).Account`. */
  account?: unknown;
}

/** With `"accounts"` in the settings. */
export interface ServiceIdentity {
  /** Another service's id for the player, such as `steam:76561197960287930`. Each id has an account of its own. */
  id: string;
  account?: unknown;
}

export interface Refusal {
  /** Why, for the client. */
  refused: string;
}

export type Verdict = Identity | ServiceIdentity | Refusal | undefined;

/** Returns a `Refusal` or nothing to refuse the client. What it throws is logged, and refuses the client too. */
export type Authenticate = (attempt: SignIn) => Verdict | Promise<Verdict>;
