export type { Clock } from "../core/clock/clock.js";
export { type Named, RequestError } from "../core/js/typed.js";
export type { Log, LogLevel } from "../core/log.js";
export { NetError } from "../core/rpc/net-error.js";
export type { NetworkProfile, ProfileName } from "../core/sim/profiles.js";
export type { Authenticate, Identity, Refusal, ServiceIdentity, SignIn } from "../api/host/sign-in.js";
export type { MoveResult, Obstacle, OffMeshLink, Path, Point } from "../services/world/navigation/types.js";
export type { ListedRoom, RoomTerms, SeatOptions } from "../services/rooms/lobby.js";
export type { HttpResponse, RequestOptions } from "../services/http/client.js";
export type { HmacOptions } from "../services/http/hmac.js";
export type { RoomRequestOptions, RoomRequests } from "../services/requests/typed-requests.js";
export type { RoomTopics, SubscribeOptions } from "../services/topics/typed-topics.js";
export type { RouteHandler, RouteResult } from "../services/http/room.js";
export type { RouteRequest } from "../services/http/routes.js";
export type { MatchResult } from "../services/matchmaker/room.js";
export type { TicketOptions } from "../services/matchmaker/room-tickets.js";
export type { Key } from "../services/store/document.js";
export type { LeaderboardOptions, Standing } from "../services/store/leaderboard.js";
export type { ListOptions } from "../services/store/reads.js";
export { StoreError } from "../services/store/store-error.js";
export type {
  Collection,
  CollectionOptions,
  Leaderboard,
  RoomStore,
  Transaction,
} from "../services/store/typed-store.js";
export type { Table, TablesOf } from "../services/tables/typed-tables.js";
export type { ReloadResult } from "./reload/reloader.js";
export { serve, type ServeOptions, type Server } from "./serve.js";
export type { GameRoom, RoomCallbacks, RoomWorld, SetUpRoom } from "./runtimes/typescript.js";
export type { HandlerOptions, PushOptions, RequestContext } from "../services/messaging/typed-messaging.js";
export type { MoveToOptions, RoomEntity } from "../services/world/typed-entity.js";
export type { LaunchOptions } from "../services/world/launch-options.js";
export type { SpawnOptions, TraceHit, TraceOptions } from "../services/world/typed-entities.js";
export type { Prediction, SteppedEntity } from "../services/prediction/types.js";
