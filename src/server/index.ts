export type { Clock } from "../core/clock/clock.js";
export { type Named, RequestError } from "../core/js/typed.js";
export type { Log, LogLevel } from "../core/log.js";
export { NetError } from "../core/rpc/net-error.js";
export type { NetworkProfile, ProfileName } from "../core/sim/profiles.js";
export type { Authenticate, Identity, Refusal, SignIn } from "../api/host/sign-in.js";
export type { MoveResult, Obstacle, OffMeshLink, Path, Point } from "../services/world/navigation/types.js";
export type { ListedRoom } from "../services/rooms/lobby.js";
export type { ReloadResult } from "./reload/reloader.js";
export { serve, type ServeOptions, type Server } from "./serve.js";
export type {
  GameRoom,
  HandlerOptions,
  PushOptions,
  RequestContext,
  RoomCallbacks,
  RoomTerms,
  SetUpRoom,
} from "./runtimes/game-room.js";
export type { MoveToOptions, RoomEntity } from "../services/world/typed-entity.js";
export type { RoomWorld, SpawnOptions } from "../services/world/typed-world.js";
