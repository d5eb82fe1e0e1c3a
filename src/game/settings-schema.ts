// Each setting of tidewire.json, with its range, its default and what an editor says of it.

import { posix } from "node:path";
import { z } from "zod";
import { didYouMean } from "../core/nearest.js";
import { DEFAULT_SETTINGS, INT32_MAX, MOST_DEPTH } from "../core/settings.js";
import { matchmakerSettings, seatsOf } from "../services/matchmaker/settings.js";
import { httpSettings, listedHost } from "../services/http/settings.js";
import { describeAtPath } from "./json-file.js";

const seconds = z.number().positive().max(2_000_000);
const count = z.int().min(1).max(INT32_MAX);
const messageBytes = z
  .int()
  .min(1)
  .max(256 * 1024 * 1024);
const { limits: defaultLimits, guards } = DEFAULT_SETTINGS;

const limits = z.strictObject({
  upBytes: messageBytes.default(defaultLimits.upBytes).describe("Bytes in one message from a client."),
  upNested: count.default(defaultLimits.upNested).describe("Sub-messages in one message from a client."),
  downBytes: messageBytes.default(defaultLimits.downBytes).describe("Bytes in one message from the server."),
  depth: count
    .max(MOST_DEPTH)
    .default(defaultLimits.depth)
    .describe("Levels of sub-messages in one message."),
  waitingMessages: count
    .default(defaultLimits.waitingMessages)
    .describe("Messages of one player that may wait, on either end. The next one gets E_QUEUE_FULL."),
  waitingBytes: count
    .default(defaultLimits.waitingBytes)
    .describe("Bytes of one player's messages that wait."),
  unsentBytes: count
    .max(2 ** 30)
    .default(defaultLimits.unsentBytes)
    .describe("Bytes that an end keeps for a peer that is slow or away, before it ends the session."),
  totalUnsentBytes: z
    .int()
    .min(1)
    .default(256 * 1024 * 1024)
    .describe(
      "Bytes that a server keeps for all such clients, before it ends the sessions that are furthest behind.",
    ),
  messagesPerSecond: count.default(2000).describe("Messages that the server reads from one client."),
  bytesPerSecond: count.default(4 * 1024 * 1024).describe("Bytes that the server reads from one client."),
  decodeShare: z
    .number()
    .positive()
    .max(1)
    .default(0.005)
    .describe("The part of the server's time for decoding one address's messages, beyond 4 ms for each."),
  runningHandlers: count
    .default(4096)
    .describe("Handlers that are still running for one player's messages without a callback."),
  connections: count.default(20_000).describe("Clients at once, those that are away included."),
  connectionsPerAddress: count
    .default(2000)
    .describe("Clients at once from one IP address other than loopback."),
  rpcBytes: messageBytes
    .default(60_000)
    .describe("Bytes in one message over an engine's own RPCs, in either direction."),
  rooms: count.default(2000).describe("Rooms open at once. A join that needs another room is refused."),
  runSeconds: seconds
    .min(0.05)
    .default(guards.runSeconds)
    .describe("Seconds that a room's or a bot's script may run without waiting."),
  startSeconds: seconds
    .min(0.05)
    .default(guards.startSeconds)
    .describe(
      "Seconds that a script may run without waiting in main.lua, in loading and saving, in a reload, and anywhere in a page.",
    ),
  memoryBytes: count
    .min(16 * 1024 * 1024)
    .max(1024 * 1024 * 1024)
    .default(guards.memoryBytes)
    .describe("Bytes of one script's memory, with the garbage that Lua has yet to collect."),
  timers: count.default(guards.timers).describe("Timers and calls of Wait that one script has at once."),
});

const metres = z.number().positive().max(1000);
const corner = z.tuple([z.number(), z.number(), z.number()]);

const bounds = z
  .strictObject({
    min: corner.describe("The least corner, as [x, y, z]."),
    max: corner.describe("The greatest corner."),
  })
  .refine(
    ({ min, max }) => min.every((least, axis) => least < max[axis]),
    '"min" must be less than "max" on each axis',
  );

const level = z
  .string()
  .regex(/\.(glb|gltf|obj)$/i, "it must name a .glb, .gltf or .obj file")
  .overwrite((path) => posix.normalize(path.replaceAll("\\", "/")))
  .optional();

const world = z.strictObject({
  level: level.describe("The file that the navmesh is baked from, in metres with Y up."),
  agentRadius: metres.default(0.4).describe("Metres that a character keeps from walls."),
  agentHeight: metres.default(1.8).describe("Metres of headroom that a character needs."),
  maxStep: z.number().min(0).max(1000).default(0.4).describe("Metres that a character steps up or down."),
  maxSlope: z
    .number()
    .min(0)
    .max(85)
    .default(45)
    .describe("Degrees of the steepest ground that is walkable."),
  cellSize: metres
    .optional()
    .describe("Metres of the smallest detail that the bake sees; by default at most half of agentRadius."),
  bounds: bounds.optional().describe("The box to bake, by two corners. By default, the whole level."),
});

const roomKind = z.strictObject({
  entry: z
    .string()
    .min(1)
    .overwrite((path) => path.replaceAll("\\", "/").replace(/^(\.\/)?(server\/)?|\.lua$/gi, ""))
    .default("main")
    .describe('The script that runs once in each such room: "match" is server/match.lua.'),
  level: level.describe("The level of such rooms, in place of world.level."),
  capacity: count.optional().describe("Players in one such room; by default any number."),
  scriptsOnly: z.boolean().default(false).describe("Whether only DS:CreateRoom opens such a room."),
  service: z
    .boolean()
    .default(false)
    .describe("Whether it is one room of this name, which always runs and has no players."),
  matchmaker: matchmakerSettings.optional().describe("The rules by which DS.Matchmaker makes such rooms."),
  emptyTimeout: z
    .number()
    .min(0)
    .max(2_000_000)
    .default(0)
    .describe("Seconds that such a room stays open after its last player has left."),
});

/** A room that a client has opened would have no teams, and one without a capacity could not keep seats. */
const roomKindWithMatchmaker = roomKind
  .refine(
    ({ matchmaker, capacity = Infinity }) => matchmaker === undefined || capacity >= seatsOf(matchmaker),
    {
      error: "it is less than the matchmaker's teams times its teamSize",
      path: ["capacity"],
    },
  )
  .refine(({ matchmaker, service }) => matchmaker === undefined || !service, "a service has no matchmaker")
  .overwrite((kind) =>
    kind.matchmaker === undefined
      ? kind
      : { ...kind, scriptsOnly: true, capacity: kind.capacity ?? seatsOf(kind.matchmaker) },
  );

const rooms = z
  .record(z.string().regex(/^[a-z][\w-]{0,31}$/i), roomKindWithMatchmaker, {
    error: ({ code }) =>
      code === "invalid_key"
        ? "a kind's name is a letter and at most 31 more letters, digits, _ or -"
        : undefined,
  })
  .refine((kinds) => !Object.hasOwn(kinds, "main") || !kinds.main.service, {
    error: "players start in the room main, so it cannot be a service",
    path: ["main", "service"],
  })
  .refine((kinds) => !Object.hasOwn(kinds, "main") || kinds.main.matchmaker === undefined, {
    error: "players start in the room main, so give the matchmaker to another kind",
    path: ["main", "matchmaker"],
  })
  .overwrite((kinds) => ({ main: roomKind.parse({}), ...kinds }));

const table = z
  .strictObject({
    file: z
      .string()
      .overwrite((path) => posix.normalize(path.replaceAll("\\", "/")))
      .regex(/\.(xls[xm]|[ct]sv|json|lua)$/i, "it must name a .xlsx, .csv, .tsv, .json or .lua file")
      .refine((path) => !/^(\/|\.\.\/|\w:)/.test(path), "it must be a path inside the game's folder")
      .refine((path) => !/^tidewire\//i.test(path), "the folder tidewire/ is the library's own")
      .describe("Required. The file that has the rows, from the game's folder."),
    type: z.string().describe("Required. The message that each row is."),
    key: z.string().optional().describe("The field by which a row is found; by default its position."),
    sheet: z.string().optional().describe("The workbook's sheet, or the file's member, that has the rows."),
    clients: z.boolean().default(false).describe("Whether players get the table."),
  })
  .refine(
    ({ file, clients }) => clients || !/^(client\/|assets\/|shared\/.*\.lua$)/i.test(file),
    'players get every file in that folder. Move the file into design/, or set "clients" to true',
  );

const tables = z.record(z.string().regex(/^[a-z]\w{0,63}$/i), table, {
  error: ({ code }) =>
    code === "invalid_key"
      ? "a table's name is a letter and at most 63 more letters, digits or _"
      : undefined,
});

const accounts = z.strictObject({
  device: z.boolean().default(true).describe("Whether a device gets an account at its first join."),
  passwords: z.boolean().default(true).describe("Whether an account can have a name and a password."),
  guests: z.boolean().default(true).describe("Whether a client without an account may join."),
  sessionDays: z
    .number()
    .positive()
    .max(36_500)
    .default(90)
    .describe("Days without a join after which a device must give its password again."),
  newPerHour: count
    .default(100)
    .describe("Accounts that one IP address other than loopback may make in an hour."),
  wrongPasswordsPerHour: count
    .default(20)
    .describe(
      "Wrong passwords that one IP address may try in an hour. One account takes five times as many.",
    ),
});

export const addressSettings = {
  serverUrl: z
    .string()
    .regex(/^wss?:\/\/[^\s/]\S*$/, "Expected an address that starts with ws:// or wss://")
    .optional()
    .describe("The game server that a package joins; by default the address that its page came from."),
  updatesUrl: z
    .string()
    .regex(
      /^(https?:\/\/[^\s/?#][^\s?#]*|\.{0,2}\/[^\s?#]*)$/,
      "Expected a folder's address that starts with https://, http://, /, ./ or ../, without ? or #",
    )
    .optional()
    .describe("Where a package looks for releases."),
};

export const settingsSchema = z.strictObject({
  $schema: z.string().optional(),
  package: z
    .string()
    .optional()
    .describe("The protobuf package that is meant when a message's name occurs twice."),
  unknownKeys: z
    .enum(["error", "warn"])
    .default(DEFAULT_SETTINGS.unknownKeys)
    .describe(
      'What happens when a message has a key that is not one of its fields. With "warn", it is sent without that key.',
    ),
  maxInFlight: z
    .int()
    .min(0)
    .optional()
    .describe(
      "Requests that a client has on the way at once, or 0 for any number. The default is 0, and 1 over an engine's own RPCs.",
    ),
  requestWarnAfter: seconds
    .default(DEFAULT_SETTINGS.requestWarnAfter)
    .describe("Seconds until an unanswered request is logged."),
  requestTimeout: seconds
    .default(DEFAULT_SETTINGS.requestTimeout)
    .describe("Seconds until an unanswered request ends in E_TIMEOUT."),
  connectTimeout: seconds
    .default(DEFAULT_SETTINGS.connectTimeout)
    .describe("Seconds that a connection gets to open and finish its handshake."),
  gracePeriod: z
    .number()
    .min(0)
    .max(86_400)
    .default(30)
    .describe("Seconds that a session waits for its client to return."),
  autoJoin: z
    .boolean()
    .default(DEFAULT_SETTINGS.autoJoin)
    .describe("Whether a client joins a room by itself."),
  tickRate: z
    .number()
    .positive()
    .max(1000)
    .default(DEFAULT_SETTINGS.tickRate)
    .describe("Calls of Update a second, on the server and in a bot."),
  viewRange: z
    .number()
    .min(0.1)
    .max(10_000_000)
    .default(50)
    .describe("Metres that a player sees around an entity that it owns."),
  maxRewind: z
    .number()
    .min(0)
    .max(10)
    .default(1)
    .describe("Seconds that Trace and GetPositionAt can look back."),
  shareLevels: z
    .boolean()
    .default(false)
    .describe("Whether clients get the navmesh of a level under server/, to predict Slide."),
  gameId: z
    .string()
    .regex(/^[\w-]{1,64}$/, "Expected the id that `tidewire keygen` wrote")
    .optional()
    .describe("Tells this game's releases from another's. `tidewire keygen` writes it."),
  releaseKeys: z
    .array(z.string().regex(/^[0-9a-f]{64}$/, "Expected a public key as `tidewire keygen` writes it"))
    .optional()
    .describe("The public keys whose releases a package takes. `tidewire keygen` adds one."),
  clientLua: z
    .enum(["5.1", "LuaJIT", "5.3", "5.4", "5.5"])
    .default("5.4")
    .describe(
      "The Lua of the game's native clients. A client or shared script that it cannot parse is refused.",
    ),
  hostVersion: count
    .default(1)
    .describe("The version of client/host.ts or the native program. Raise it when scripts need a new one."),
  ...addressSettings,
  updatesExpireAfter: z
    .number()
    .positive()
    .max(INT32_MAX)
    .optional()
    .describe("Seconds for which devices believe a signed pointer to the releases; by default for ever."),
  leastRelease: z
    .int()
    .min(0)
    .default(0)
    .describe("The number of the oldest release or package whose players the server admits."),
  seatTimeout: seconds.default(30).describe("Seconds that a created or moved room waits for its players."),
  storeTimeout: seconds
    .min(0.1)
    .max(600)
    .default(5)
    .describe("Seconds after which a call of the store raises an error."),
  storeOnceDays: z.number().positive().max(36_500).default(30).describe("Days that a Once key is kept."),
  accounts: z
    .union([z.boolean(), accounts], "Expected true, false or an object")
    .default(false)
    .transform((given) => (given === true ? accounts.parse({}) : given))
    .describe("Gives players lasting UIDs, by device or by name and password."),
  rooms: rooms.prefault({}).describe("The kinds of room, by name. The kind main is always there."),
  http: httpSettings.prefault({}).describe("What scripts may do over HTTP."),
  tables: tables.default({}).describe("The design tables, by the name that scripts read under Tables."),
  limits: limits.prefault({}).describe("The bounds that protect a server from its clients and its scripts."),
  world: world.prefault({}).describe("The game's level, and how its navmesh is baked."),
});

export function describeIssue(issue: z.core.$ZodIssue): string {
  const path = issue.path.join(".");
  // Of a union's choices, the one that has found fault inside an object says more than the union does.
  const inner = issue.code === "invalid_union" ? issue.errors.flat() : [];
  const nested = inner.filter((each) => each.path.length > 0 || each.code === "unrecognized_keys");
  if (nested.length > 0)
    return nested.map((each) => describeIssue({ ...each, path: [...issue.path, ...each.path] })).join(" ");
  if (issue.code !== "unrecognized_keys") return describeAtPath(issue);
  const groups: Record<string, z.ZodObject> = {
    accounts,
    limits,
    world,
    "world.bounds": bounds,
    http: httpSettings,
    "http.hosts.0": listedHost,
  };
  const ofKind = issue.path[2] === "matchmaker" ? matchmakerSettings : roomKind;
  const entries: Record<PropertyKey, z.ZodObject | undefined> = { rooms: ofKind, tables: table };
  const known = Object.keys(
    (groups[path.replace(/\d+$/, "0")] ?? entries[issue.path[0]] ?? settingsSchema).shape,
  );
  const prefix = path === "" ? "" : `${path}.`;
  return issue.keys.map((key) => `there is no setting "${prefix}${key}"${didYouMean(key, known)}`).join(" ");
}
