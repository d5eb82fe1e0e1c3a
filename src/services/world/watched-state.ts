import type { Field, MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import type { StateFields } from "./replication/state-fields.js";
import { type Duplicate, type StateOwner, StateNode } from "./state-node.js";
import type { States } from "./states.js";
import type { World } from "./world.js";

/** What the states of one TypeScript room share. */
export interface StateContext {
  readonly states: States;
  readonly world: World;
  duplicate: Duplicate | undefined;
}

/**
 * An entity's state in a TypeScript room. The top-level fields that are assigned are encoded at the end of the
 * tick.
 */
export class WatchedState implements StateOwner {
  freeBytes = 0;
  problem: string | undefined;
  readonly root: StateNode;
  private readonly changed = new Set<Field>();

  constructor(
    private readonly context: StateContext,
    private readonly fields: StateFields,
    given: unknown,
  ) {
    const { decoded, type } = context.states.read(fields);
    this.root = new StateNode(context, decoded as object, type, undefined);
    this.root.owner = this;
    this.load(type, decoded, given);
  }

  replace(message: unknown): void {
    const { context, fields, root } = this;
    context.states.assign(fields, message);
    const { decoded, type } = context.states.read(fields);
    root.detachChildren();
    this.load(type, decoded, message);
  }

  /** Reads the state by a new protocol, which may have added, renamed or removed fields. */
  reread(): void {
    this.encodeChanges();
    try {
      const { decoded, type } = this.context.states.read(this.fields);
      this.load(type, decoded, this.root.data);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.problem = `this state no longer fits the protocol, so assign it whole: ${error.message}`;
    }
  }

  markChanged(field: Field): void {
    if (this.changed.size === 0) this.context.world.beforeNextSend(() => this.encodeChanges());
    this.changed.add(field);
  }

  private load(type: MessageType, decoded: unknown, given: unknown): void {
    this.context.duplicate = this.problem = undefined;
    this.changed.clear();
    this.freeBytes = this.context.states.freeBytes(this.fields);
    this.root.type = type;
    this.root.fill(decoded as object, given);
  }

  private encodeChanges(): void {
    const { context, fields, root } = this;
    context.duplicate = undefined;
    for (const field of this.changed)
      context.states.encodeField(fields, root.type, field, { [field.name]: root.rawGet(field.name) });
    this.changed.clear();
    this.freeBytes = context.states.freeBytes(fields);
  }
}
