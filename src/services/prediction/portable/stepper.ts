import { NO_LIMITS } from "../../../core/codec/codec.js";
import type { MessageType, Protocol } from "../../../core/codec/protocol.js";
import { dictionary } from "../../../core/collections.js";
import type { Point } from "../../../core/navigation/polygon.js";
import { FARTHEST, wrapHeading } from "../../../core/replica/format.js";
import { findStateType } from "../../../core/replica/state-type.js";
import { LARGEST_INPUT_BYTES } from "./format.js";
import { findInputType, NOT_IN_STEP } from "./definition.js";
import type { PredictedEntity } from "./predicted-entity.js";
import { Predictor, type Session, type Simulation } from "./predictor.js";

/**
 * Runs the game's two functions in its own language. They call the stepper's methods meanwhile.
 * @noSelf
 */
export interface GameFunctions {
  protocol: () => Protocol;
  sample: (id: number, kind: string) => void;
  step: (id: number, kind: string, seconds: number, isResimulating: boolean) => void;
}

export interface LaunchRequest {
  readonly kind: string;
  readonly position?: Point;
  readonly heading?: number;
  readonly velocity?: Point;
  readonly stateType?: string;
}

const INPUT_LIMITS = { ...NO_LIMITS, bytes: LARGEST_INPUT_BYTES };
const AT_REST = { x: 0, y: 0, z: 0 };

function checkPoint({ x, y, z }: Point, what: string): string | undefined {
  const isRight = Math.abs(x) <= FARTHEST && Math.abs(y) <= FARTHEST && Math.abs(z) <= FARTHEST;
  return isRight
    ? undefined
    : `${what} must be three numbers from -${FARTHEST} to ${FARTHEST}, not (${x}, ${y}, ${z})`;
}

function checkHeading(heading: number): string | undefined {
  return Number.isFinite(heading) ? undefined : `the heading must be a finite number, not ${heading}`;
}

/** What `Sample` and `Step` can do on a client, in either language. A method that can fail returns the problem. */
export class Stepper<Value, Bytes> implements Simulation<Bytes> {
  readonly predictor: Predictor<Value, Bytes>;
  /** The name of each kind's input. */
  private readonly inputs = dictionary<string, string>();
  private inputTypes = dictionary<string, MessageType>();
  private typesProtocol: Protocol | undefined = undefined;
  /** The entity whose `Sample` or `Step` is running. */
  private running: PredictedEntity<Bytes> | undefined = undefined;
  private kind = "";
  private input: Bytes | undefined = undefined;
  private isStepping = false;
  private isResimulating = false;

  constructor(
    private readonly manager: Session<Value, Bytes>,
    private readonly game: GameFunctions,
  ) {
    this.predictor = new Predictor(manager, this);
  }

  /** Without an input, the kind is predicted no more. */
  define(kind: string, input: string | undefined): void {
    this.inputs[kind] = input;
    this.typesProtocol = undefined;
    this.predictor.onDefinitionsChanged();
  }

  protocol(): Protocol {
    return this.game.protocol();
  }

  defines(kind: string): boolean {
    return this.inputType(kind) !== undefined;
  }

  sample(predicted: PredictedEntity<Bytes>): Bytes | undefined {
    this.begin(predicted, undefined);
    this.game.sample(predicted.entityId, this.kind);
    this.running = undefined;
    return this.input;
  }

  step(predicted: PredictedEntity<Bytes>, input: Bytes, isResimulating: boolean): void {
    this.begin(predicted, input);
    this.isResimulating = isResimulating;
    this.game.step(predicted.entityId, this.kind, 1 / predicted.control.rate, isResimulating);
    this.running = undefined;
  }

  writeInput(message: Value | undefined): string | undefined {
    const { codec } = this.manager.environment;
    const type = this.inputType(this.kind)!;
    this.input = codec.encode(type, message, INPUT_LIMITS);
    return this.input === undefined ? codec.encodeFault().describe(type.name) : undefined;
  }

  readInput(): Value | undefined {
    return this.manager.environment.codec.decode(this.inputType(this.kind), this.input!, NO_LIMITS);
  }

  /** A new copy of the state. Decoding it for each step rounds its floats, as the server does. */
  readState(): Value | undefined {
    const type = this.stateType();
    return type === undefined
      ? undefined
      : this.manager.environment.codec.decode(type, this.running!.working!.state!, NO_LIMITS);
  }

  writeState(message: Value | undefined): string | undefined {
    const { codec } = this.manager.environment;
    const type = this.stateType();
    if (type === undefined) return undefined;
    const bytes = codec.encode(type, message, NO_LIMITS);
    if (bytes === undefined) return codec.encodeFault().describe(type.name);
    this.running!.working!.state = bytes;
    return undefined;
  }

  place(id: number, point: Point, isJump: boolean): string | undefined {
    const problem = this.checkStepping(id) ?? checkPoint(point, "the position");
    if (problem !== undefined) return problem;
    const frame = this.running!.working!;
    frame.x = point.x;
    frame.y = point.y;
    frame.z = point.z;
    if (isJump) frame.jumps++;
    return undefined;
  }

  turn(id: number, heading: number): string | undefined {
    const problem = this.checkStepping(id) ?? checkHeading(heading);
    if (problem === undefined) this.running!.working!.heading = wrapHeading(heading);
    return problem;
  }

  /** Where the ground has yet to arrive, the entity stays. If it is really off the ground, the server says so. */
  slide(id: number, offset: Point): string | undefined {
    const problem = this.checkStepping(id) ?? checkPoint(offset, "the offset");
    if (problem !== undefined) return problem;
    const { ground } = this.predictor;
    const frame = this.running!.working!;
    const end =
      ground === undefined
        ? { x: frame.x + offset.x, y: frame.y + offset.y, z: frame.z + offset.z }
        : this.running!.slider.slide(ground, frame, offset.x, offset.z);
    return end === undefined ? undefined : this.place(id, end, false);
  }

  launch(id: number, request: LaunchRequest, message: Value | undefined): string | undefined {
    const notStepping = this.checkStepping(id);
    if (notStepping !== undefined || this.isResimulating) return notStepping;
    const { working, control, entity } = this.running!;
    const { kind, stateType, position = working!, heading = working!.heading, velocity = AT_REST } = request;
    const problem =
      checkPoint(position, "the position") ?? checkPoint(velocity, "the velocity") ?? checkHeading(heading);
    if (problem !== undefined || entity === undefined) return problem;
    const { codec } = this.manager.environment;
    const type = stateType === undefined ? undefined : findStateType(this.protocol(), stateType);
    if (typeof type === "string") return type;
    const state = type === undefined ? undefined : codec.encode(type, message, NO_LIMITS);
    if (type !== undefined && state === undefined) return codec.encodeFault().describe(type.name);
    const { predictor } = this;
    const pose = { x: position.x, y: position.y, z: position.z, heading: wrapHeading(heading) };
    const launch = {
      control: control.number,
      input: control.sender.newest,
      time: this.manager.environment.scheduler.now(),
      pose,
      velocity: { x: velocity.x, y: velocity.y, z: velocity.z },
    };
    predictor.events.added.push(predictor.projectiles.add(kind, type?.name, state, launch, entity.playback));
    return undefined;
  }

  private begin(predicted: PredictedEntity<Bytes>, input: Bytes | undefined): void {
    this.running = predicted;
    this.kind = predicted.entity!.kind;
    this.input = input;
    this.isStepping = input !== undefined;
  }

  private checkStepping(id: number): string | undefined {
    return this.isStepping && this.running?.entityId === id ? undefined : NOT_IN_STEP;
  }

  private stateType(): MessageType | undefined {
    const { entity } = this.running!;
    return entity === undefined ? undefined : this.predictor.stateTypeOf(entity);
  }

  /** Undefined if the kind is not predicted, or if a reload has removed its input from the protocol. */
  private inputType(kind: string): MessageType | undefined {
    const protocol = this.protocol();
    if (protocol !== this.typesProtocol) this.inputTypes = dictionary();
    this.typesProtocol = protocol;
    const name = this.inputs[kind];
    if (name === undefined) return undefined;
    const type = this.inputTypes[kind] ?? findInputType(protocol, name);
    if (typeof type !== "string") this.inputTypes[kind] = type;
    return this.inputTypes[kind];
  }
}

export function createStepper<Value, Bytes>(
  manager: Session<Value, Bytes>,
  game: GameFunctions,
): Stepper<Value, Bytes> {
  return new Stepper(manager, game);
}
