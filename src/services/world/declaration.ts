import type { Declaration } from "../../api/declare.js";

const ENTITY = { named: "DS.Entity", check: "idOf", convert: "entityWithId" } as const;
const SELF = ["self", ENTITY] as const;
const LIVING_SELF = ["self", { named: "DS.Entity", check: "livingIdOf" }] as const;
/** For a call that the service's Lua implements, which needs the entity's table and not its id. */
const OWN_SELF = ["self", "any"] as const;

/** The level is the same whenever a top level runs, and an entity is one that the caller has already. */
const READS_LIVE = { effect: "reads", isLiveInDryRun: true } as const;
const FIELD = { role: "field", effect: "reads", isLua: true } as const;
const GET = { role: "get", ...READS_LIVE, isLua: true, parameters: [OWN_SELF] } as const;
const SET = { role: "set", effect: "acts" } as const;

const ID = ["id", "integer"] as const;
const TYPE_ID = ["typeId", "number"] as const;
const ON_MOVE_ENDED = [
  "callback",
  {
    optional: {
      callback: [
        ["result", { oneOf: ["Arrived", "Unreachable", "OffMesh", "Blocked", "Aborted", "TargetGone"] }],
      ],
    },
  },
] as const;

export const LAUNCH_OPTIONS = {
  record: "LaunchOptions",
  fields: [
    ["kind", "string"],
    ["position", "point?"],
    ["heading", "number?"],
    ["velocity", "point?", "Metres a second. It flies straight on until it is stopped or moved."],
    ["radius", "number?", "Trace hits only an entity with a radius."],
    ["height", "number?", "With a height it is an upright cylinder to Trace, and otherwise a ball."],
    ["stateType", "string?", "The name of any message in the protocol."],
    ["state", "table?"],
  ],
} as const;

const SPAWN_OPTIONS = {
  record: "DS.SpawnOptions",
  fields: [
    ...LAUNCH_OPTIONS.fields,
    ["speed", "number?", "Only an entity with a speed walks."],
    ["owner", "uid?", "That player's view is centred on this entity."],
    [
      "ownerOnly",
      { optional: { list: "string" } },
      "Top-level fields of the state that only the owner is sent.",
    ],
  ],
} as const;

const RAY = [
  ["origin", "point"],
  ["direction", "point"],
  ["distance", "number"],
] as const;

const TRACE_OPTIONS = {
  record: "DS.TraceOptions",
  fields: [
    ["asSeenBy", "uid?", "Entities are where this player's screen had them."],
    ["ignore", { optional: { named: "DS.Entity|DS.Entity[]", check: "idsOf" } }],
  ],
} as const;

const HIT = {
  record: "DS.Hit",
  fields: [
    ["entity", { optional: ENTITY }, "Nil for the level or an obstacle."],
    ["point", "point"],
    ["distance", "number"],
  ],
} as const;

const MOVE_OPTIONS = {
  record: "DS.MoveOptions",
  fields: [["acceptanceRadius", "number?", "The move has arrived within this many metres."]],
} as const;

const OBSTACLE = {
  record: "DS.ObstacleOptions",
  fields: [
    ["position", "point", "The middle of its underside."],
    ["size", "point"],
    ["heading", "number?"],
  ],
} as const;

const LINK = {
  record: "DS.LinkOptions",
  fields: [
    ["from", "point"],
    ["to", "point"],
    ["oneWay", "boolean?"],
  ],
} as const;

export const room = {
  isLocal: true,
  classes: {
    "DS.Entity": {
      doc: "A game can keep its own fields on an entity. Once destroyed, an entity keeps its last values and refuses changes.",
      isOpen: true,
    },
  },
  calls: {
    spawn: {
      doc: "Adds an entity to the room.",
      lua: "DS.World:Spawn",
      effect: "acts",
      isLua: true,
      parameters: [["options", SPAWN_OPTIONS]],
      results: [["entity", ENTITY]],
    },
    find: {
      doc: "The entity with this id, unless it has been destroyed.",
      lua: "DS.World:Find",
      effect: "reads",
      isLua: true,
      parameters: [["id", "number"]],
      results: [["entity", { optional: ENTITY }]],
    },
    entities: {
      doc: "All entities, or those of one kind, in order of spawning.",
      lua: "DS.World:GetEntities",
      effect: "reads",
      isLua: true,
      parameters: [["kind", "string?"]],
      results: [["entities", { list: ENTITY }]],
    },
    findWithin: {
      doc: "The entities within a radius of a point, nearest first.",
      lua: "DS.World:FindWithin",
      effect: "reads",
      parameters: [
        ["point", "point"],
        ["radius", "number"],
        ["kind", "string?"],
      ],
      results: [["entities", { list: ENTITY }]],
    },
    setView: {
      doc: 'Centres a player\'s view on an entity or a point, or with nil on its own entities again. "All" lifts the range, and "None" shows only its own. Returns whether the player is in the room.',
      lua: "DS.World:SetView",
      effect: "acts",
      isLua: true,
      parameters: [
        ["uid", "uid"],
        ["target", { optional: { named: 'DS.Entity|Vector.Like|"All"|"None"' } }],
      ],
      results: [["isInRoom", "boolean"]],
    },
    findPath: {
      doc: "The shortest walk between two points. A partial path ends at the closest spot that can be reached.",
      lua: "DS.World:FindPath",
      ...READS_LIVE,
      parameters: [
        ["start", "point"],
        ["goal", "point"],
      ],
      results: [
        ["points", { list: "point" }],
        ["status", { oneOf: ["Complete", "Partial", "OffMesh"] }],
      ],
    },
    raycast: {
      doc: "Nothing if one can walk to the goal in a straight line, and otherwise the point where that line ends.",
      lua: "DS.World:Raycast",
      ...READS_LIVE,
      parameters: [
        ["start", "point"],
        ["goal", "point"],
      ],
      results: [["hit", "point?"]],
    },
    trace: {
      doc: "The first entity with a Radius, triangle of the level or obstacle that a ray meets within a distance.",
      lua: "DS.World:Trace",
      effect: "reads",
      isLua: true,
      parameters: [...RAY, ["options", { optional: TRACE_OPTIONS }]],
      results: [["hit", { optional: HIT }]],
    },
    nearestPoint: {
      doc: "The nearest point that can be walked on.",
      lua: "DS.World:NearestPoint",
      ...READS_LIVE,
      parameters: [
        ["point", "point"],
        ["distance", "number?", "How far to look."],
      ],
      results: [["walkable", "point?"]],
    },
    randomPoint: {
      doc: "A random point that can be reached from this one.",
      lua: "DS.World:RandomPoint",
      effect: "acts",
      parameters: [
        ["point", "point"],
        ["radius", "number?"],
      ],
      results: [["reachable", "point?"]],
    },
    addObstacle: {
      doc: "Adds a box that blocks paths in this room, and returns what removes it.",
      lua: "DS.World:AddObstacle",
      effect: "acts",
      parameters: [["options", OBSTACLE]],
      results: [["obstacle", "remover"]],
    },
    addLink: {
      doc: "Adds a jump or a ladder to this room, and returns what removes it.",
      lua: "DS.World:AddLink",
      effect: "acts",
      parameters: [["options", LINK]],
      results: [["link", "remover"]],
    },
    triangles: {
      doc: "The navmesh, as X, Y and Z of three corners for each triangle.",
      lua: "DS.World:GetTriangles",
      ...READS_LIVE,
      results: [["corners", { list: "number" }]],
    },

    id: { doc: "The same on both ends.", lua: "DS.Entity.Id", ...FIELD, results: [ID] },
    kind: { doc: "As given to Spawn.", lua: "DS.Entity.Kind", ...FIELD, results: [["kind", "string"]] },
    owner: { doc: "A player's UID.", lua: "DS.Entity.Owner", ...FIELD, results: [["owner", "uid?"]] },
    position: {
      doc: "A new Vector at each read.",
      lua: "DS.Entity.Position",
      ...GET,
      results: [["position", "point"]],
    },
    setPosition: {
      doc: "Clients glide to a position that is assigned.",
      lua: "DS.Entity.Position",
      ...SET,
      parameters: [LIVING_SELF, ["position", "point"]],
    },
    heading: {
      doc: "Radians about Y: 0 faces +Z.",
      lua: "DS.Entity.Heading",
      ...GET,
      results: [["heading", "number"]],
    },
    setHeading: {
      doc: "Turns the entity.",
      lua: "DS.Entity.Heading",
      ...SET,
      parameters: [LIVING_SELF, ["heading", "number"]],
    },
    speed: { doc: "Metres a second.", lua: "DS.Entity.Speed", ...GET, results: [["speed", "number?"]] },
    setSpeed: {
      doc: "An entity without a speed can be given one, and then walks.",
      lua: "DS.Entity.Speed",
      ...SET,
      isLua: true,
      parameters: [OWN_SELF, ["speed", "number"]],
    },
    radius: {
      doc: "Of an entity that was spawned with one.",
      lua: "DS.Entity.Radius",
      ...GET,
      results: [["radius", "number?"]],
    },
    setRadius: {
      doc: "On an entity that was spawned without one, Radius is a field of the game's own.",
      lua: "DS.Entity.Radius",
      ...SET,
      isLua: true,
      parameters: [OWN_SELF, ["radius", "number"]],
    },
    state: {
      doc: "A message of the type named at Spawn, which can be assigned at any depth.",
      lua: "DS.Entity.State",
      ...GET,
      results: [["state", "any"]],
    },
    setState: {
      doc: "Replaces the whole state.",
      lua: "DS.Entity.State",
      ...SET,
      isLua: true,
      parameters: [OWN_SELF, ["state", "table"]],
    },
    moveTo: {
      doc: "Walks to a point, or chases an entity. The callback runs exactly once, and never from inside this call.",
      lua: "DS.Entity:MoveTo",
      effect: "acts",
      isLua: true,
      parameters: [
        OWN_SELF,
        ["target", { named: "Vector.Like|DS.Entity" }],
        ON_MOVE_ENDED,
        ["options", { optional: MOVE_OPTIONS }],
      ],
    },
    stop: { doc: "Ends the entity's move.", lua: "DS.Entity:Stop", effect: "acts", parameters: [SELF] },
    isMoving: {
      doc: "Whether a move is under way.",
      lua: "DS.Entity:IsMoving",
      ...READS_LIVE,
      parameters: [SELF],
      results: [["isMoving", "boolean"]],
    },
    path: {
      doc: "The points that the entity has yet to walk through.",
      lua: "DS.Entity:GetPath",
      ...READS_LIVE,
      parameters: [SELF],
      results: [["points", { list: "point" }]],
    },
    teleport: {
      doc: "Puts the entity at a point, and ends its move. Clients show a jump.",
      lua: "DS.Entity:Teleport",
      effect: "acts",
      parameters: [LIVING_SELF, ["position", "point"]],
    },
    slide: {
      doc: "Moves the entity by an offset: along the ground and the walls of a level, and freely without one.",
      lua: "DS.Entity:Slide",
      effect: "acts",
      parameters: [LIVING_SELF, ["offset", "point"]],
    },
    launch: {
      doc: "Spawns a projectile, by default where this entity is. In a Step, the owner's client shows it at once.",
      lua: "DS.Entity:Launch",
      effect: "acts",
      isLua: true,
      parameters: [OWN_SELF, ["options", LAUNCH_OPTIONS]],
      results: [["projectile", ENTITY]],
    },
    positionAt: {
      doc: "Where clients showed the entity at this render time. The entity must have a Radius, or be predicted.",
      lua: "DS.Entity:GetPositionAt",
      ...READS_LIVE,
      isLua: true,
      parameters: [OWN_SELF, ["time", "number"]],
      results: [["position", "point"]],
    },
    setVisibleTo: {
      doc: "Only these players and the owner can see the entity. With nil, everyone in range can.",
      lua: "DS.Entity:SetVisibleTo",
      effect: "acts",
      parameters: [LIVING_SELF, ["uids", { optional: { list: "uid" } }]],
    },
    destroy: {
      doc: "Removes the entity from the room.",
      lua: "DS.Entity:Destroy",
      effect: "acts",
      isLua: true,
      parameters: [OWN_SELF],
    },
    isValid: {
      doc: "False once the entity is destroyed.",
      lua: "DS.Entity:IsValid",
      ...READS_LIVE,
      isLua: true,
      parameters: [OWN_SELF],
      results: [["isValid", "boolean"]],
    },
  },
  internal: {
    addEntity: {
      parameters: [
        ["options", SPAWN_OPTIONS],
        ["launcher", "integer?"],
        ["state", "message?"],
      ],
      results: [ID],
    },
    removeEntity: { parameters: [ID] },
    positionOf: { parameters: [ID], results: [["position", "point"]] },
    headingOf: { parameters: [ID], results: [["heading", "number"]] },
    changeSpeed: { parameters: [ID, ["speed", "number"]] },
    changeRadius: { parameters: [ID, ["radius", "number"]] },
    pastPositionOf: { parameters: [ID, ["time", "number"]], results: [["position", "point"]] },
    firstHit: {
      parameters: [...RAY, ["viewer", "uid?"], ["ignored", { optional: { list: "integer" } }]],
      results: [
        ["distance", "number?"],
        ["id", "integer?"],
        ["point", "point?"],
      ],
    },
    readState: {
      parameters: [ID],
      results: [["decoded", "message"], TYPE_ID, ["freeBytes", "number"]],
    },
    assignState: { parameters: [ID, ["state", "message"]] },
    focusView: {
      parameters: [
        ["uid", "uid"],
        ["name", "string?"],
      ],
      results: [["isInRoom", "boolean"]],
    },
    centreView: {
      parameters: [
        ["uid", "uid"],
        ["target", "point"],
        ["id", "integer?"],
      ],
      results: [["isInRoom", "boolean"]],
    },
    describeType: { parameters: [TYPE_ID], results: [["type", "any"]] },
    checkField: {
      parameters: [
        TYPE_ID,
        ["index", "number?"],
        ["depth", "number"],
        ["skippedSteps", "number"],
        ["message", "message"],
      ],
      results: [
        ["decoded", "message?"],
        ["bytes", "number?"],
        ["problem", "string?"],
      ],
    },
    measureState: {
      parameters: [TYPE_ID, ["state", "message"]],
      results: [
        ["freeBytes", "number?"],
        ["problem", "string?"],
      ],
    },
    requestEncoding: {},
    encodeField: {
      parameters: [["id", "number"], TYPE_ID, ["index", "number"], ["message", "message"]],
      results: [["freeBytes", "number"]],
    },
    walk: { parameters: [ID, ["target", "point"], ["radius", "number?"], ON_MOVE_ENDED] },
    chase: { parameters: [ID, ["target", "integer"], ["radius", "number?"], ON_MOVE_ENDED] },
  },
  events: {
    encodeStates: { isLua: true },
    rereadStates: { isLua: true },
    destroyOwned: { isLua: true, parameters: [["uid", "uid"]] },
  },
} as const satisfies Declaration;

const SEEN = { named: "Client.Entity" } as const;
const ENTITY_CALLBACK = { isFromLua: true, parameters: [["entity", SEEN]] } as const;

export const client = {
  classes: {
    "Client.Entity": {
      doc: "An entity in the client's view. A game can keep its own fields on it.",
      isOpen: true,
    },
  },
  calls: {
    find: {
      ...room.calls.find,
      doc: "The entity with this id, if it is in view.",
      lua: "Client.World:Find",
      results: [["entity", { optional: SEEN }]],
    },
    entities: {
      ...room.calls.entities,
      doc: "All entities in view, or those of one kind, in order of arrival.",
      lua: "Client.World:GetEntities",
      results: [["entities", { list: SEEN }]],
    },
    renderTime: {
      doc: "The server's time, as Clock:Now() counts it, at which entities are shown now.",
      lua: "Client.World:GetRenderTime",
      effect: "reads",
      results: [["time", "number"]],
    },
    serverId: {
      doc: "Of a projectile that this client has launched: the Id of the server's entity, once that has taken its place.",
      lua: "Client.Entity.ServerId",
      ...FIELD,
      results: [["id", "integer?"]],
    },
    id: { ...room.calls.id, lua: "Client.Entity.Id" },
    kind: { ...room.calls.kind, lua: "Client.Entity.Kind" },
    owner: { ...room.calls.owner, lua: "Client.Entity.Owner" },
    position: {
      doc: "Interpolated for the moment at which it is read.",
      lua: "Client.Entity.Position",
      ...FIELD,
      results: [["position", "point"]],
    },
    heading: {
      doc: "Radians about Y, interpolated too: 0 faces +Z.",
      lua: "Client.Entity.Heading",
      ...FIELD,
      results: [["heading", "number"]],
    },
    state: {
      doc: "A new table after each change.",
      lua: "Client.Entity.State",
      ...FIELD,
      results: [["state", "any"]],
    },
    pose: {
      doc: "The position and the heading without the garbage of a Vector, for a loop over a crowd.",
      lua: "Client.Entity:GetPose",
      ...READS_LIVE,
      isLua: true,
      parameters: [OWN_SELF],
      results: [
        ["x", "number"],
        ["y", "number"],
        ["z", "number"],
        ["heading", "number"],
      ],
    },
  },
  internal: {
    poseOf: {
      parameters: [ID],
      results: [
        ["x", "number"],
        ["y", "number"],
        ["z", "number"],
        ["heading", "number"],
      ],
    },
  },
  events: {
    addEntity: { isLua: true, parameters: [ID, ["kind", "string"], ["owner", "uid?"]] },
    setEntityState: { isLua: true, parameters: [ID, ["state", "message"]] },
    removeEntity: { isLua: true, parameters: [ID] },
    setServerId: { isLua: true, parameters: [ID, ["serverId", "integer"]] },
    announceEntities: { isLua: true },
    onEntityAdded: { doc: "When an entity has come into view.", lua: "OnEntityAdded", ...ENTITY_CALLBACK },
    onEntityChanged: {
      doc: "When an entity's State has changed.",
      lua: "OnEntityChanged",
      ...ENTITY_CALLBACK,
    },
    onEntityRemoved: {
      doc: "When an entity has left the view or the world.",
      lua: "OnEntityRemoved",
      ...ENTITY_CALLBACK,
    },
  },
} as const satisfies Declaration;
