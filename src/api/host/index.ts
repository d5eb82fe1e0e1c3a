export { assetUrl } from "./assets.js";
export { defineHost, fn, hostClass, hostObject } from "./declarations.js";
export type { CallOptions, Exposed, Host, HostClass, HostFunction, HostObject } from "./declarations.js";
export { destroy } from "./lifetime.js";
export type { Authenticate, Identity, Refusal, ServiceIdentity, SignIn } from "./sign-in.js";
export { asyncCallback, callback, dictionary, list, oneOf, optional } from "./types.js";
export type { FromLua, ToLua, Type } from "./types.js";
