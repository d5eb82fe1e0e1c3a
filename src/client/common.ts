export type { Clock } from "../core/clock/clock.js";
export type { Schema } from "../core/codec/schema.js";
export { type Named, RequestError } from "../core/js/typed.js";
export type { Log, LogLevel } from "../core/log.js";
export { NetError } from "../core/rpc/net-error.js";
export { type ConnectOptions, fetchSchema, fetchTables } from "./connect.js";
export type { Client, JoinOptions, RequestOptions } from "./typed-client.js";
export type {
  CredentialStore,
  LinkOptions,
  SignInOptions,
} from "../services/accounts/portable/client-account.js";
export type { Table, TablesOf } from "../services/tables/typed-tables.js";
export type { ClientEntity, ClientWorld } from "../services/world/typed-client-world.js";
export type { LaunchOptions } from "../services/world/launch-options.js";
export type { Prediction, SteppedEntity } from "../services/prediction/types.js";
