import type { Declaration } from "../../api/declare.js";
import { LAUNCH_OPTIONS, room as worldRoom } from "../world/declaration.js";

const KIND = ["kind", "string"] as const;
const ID = ["id", "number"] as const;
const RATE = ["rate", "number?", "Inputs a second; by default 60."] as const;
const INPUT = ["input", "string", "The name of any message in the protocol."] as const;
const PROBLEM = [["problem", "string?"]] as const;

const PREDICT = {
  doc: "Lets the owner's inputs move the entities of this kind, at once on the owner's screen. Both ends call it.",
  lua: "Predict",
  effect: "registers",
  isLua: true,
  isReplaceable: true,
  parameters: [
    KIND,
    [
      "definition",
      {
        record: "Prediction",
        fields: [
          INPUT,
          RATE,
          ["sample", "function?", "Sample(entity) runs on the owner's client, and returns the next input."],
          [
            "step",
            "function",
            "Step(entity, input, dt, isResimulating) runs for each input on both ends. It cannot wait.",
          ],
        ],
      },
    ],
  ],
  results: [["isFirst", "boolean", "False if the kind is predicted already."]],
} as const;

const CHECK = { parameters: [INPUT, RATE], results: PROBLEM } as const;

export const room = {
  isLocal: true,
  calls: { predict: PREDICT },
  internal: {
    check: CHECK,
    define: { parameters: [KIND, ["input", "string?"], RATE] },
    nextStep: {
      results: [
        ["id", "integer?"],
        ["input", "message?"],
        ["setUp", "any"],
      ],
    },
  },
  events: { stepInputs: { isLua: true } },
} as const satisfies Declaration;

const SELF = ["self", { named: "Client.Entity", check: "idOf" }] as const;
const IN_STEP = { effect: "acts", isLua: true } as const;
const XYZ = [
  ["x", "number"],
  ["y", "number"],
  ["z", "number"],
] as const;

export const client = {
  extends: ["Client.Entity"],
  calls: {
    predict: PREDICT,
    setPosition: {
      doc: "Only in the entity's Step.",
      lua: "Client.Entity.Position",
      role: "set",
      ...IN_STEP,
      parameters: [SELF, ["position", "point"]],
    },
    setHeading: {
      doc: "Only in the entity's Step.",
      lua: "Client.Entity.Heading",
      role: "set",
      ...IN_STEP,
      parameters: [SELF, ["heading", "number"]],
    },
    slide: {
      doc: `In the entity's Step. ${worldRoom.calls.slide.doc}`,
      lua: "Client.Entity:Slide",
      ...IN_STEP,
      parameters: [SELF, ["offset", "point"]],
    },
    teleport: {
      doc: "In the entity's Step. Puts the entity at a point, and shows a jump.",
      lua: "Client.Entity:Teleport",
      ...IN_STEP,
      parameters: [SELF, ["position", "point"]],
    },
    launch: {
      doc: "In the entity's Step. Shows a projectile at once, whose place the server's entity takes later.",
      lua: "Client.Entity:Launch",
      ...IN_STEP,
      parameters: [SELF, ["options", LAUNCH_OPTIONS]],
    },
  },
  internal: {
    check: CHECK,
    define: { parameters: [KIND, ["input", "string?"]] },
    writeInput: { parameters: [["input", "message?"]], results: PROBLEM },
    readInput: { results: [["input", "message?"]] },
    readState: { results: [["state", "message?"]] },
    writeState: { parameters: [["state", "message?"]], results: PROBLEM },
    place: { parameters: [ID, ...XYZ, ["isJump", "boolean"]], results: PROBLEM },
    slideBy: { parameters: [ID, ...XYZ], results: PROBLEM },
    turn: { parameters: [ID, ["heading", "number"]], results: PROBLEM },
    addProjectile: { parameters: [ID, ["options", LAUNCH_OPTIONS], ["state", "message?"]], results: PROBLEM },
  },
  events: {
    sampleInput: { isLua: true, parameters: [ID, KIND] },
    stepInput: { isLua: true, parameters: [ID, KIND, ["seconds", "number"], ["isResimulating", "boolean"]] },
  },
} as const satisfies Declaration;
