import type { Field, MessageType } from "../../../core/codec/protocol.js";
import { InputError } from "../../../core/js/input-error.js";
import { didYouMean } from "../../../core/nearest.js";

/**
 * The top-level fields of a state that only its owner is sent. They are known by name and by number, so that a reload which
 * renames or renumbers one never reveals it.
 */
export class HiddenFields {
  /** Of fields and of oneofs. */
  private readonly names: Set<string>;
  private readonly numbers = new Set<number>();
  private type: MessageType | undefined;

  /** A mistake throws. */
  constructor(type: MessageType, names: Iterable<string>) {
    if (!Array.isArray(names) || names.some((name) => typeof name !== "string"))
      throw new InputError("the owner's fields must be a list of names");
    this.names = new Set<string>(names);
    for (const name of this.names) {
      if (type.isKey[name] !== true) {
        const advice = /[.[]/.test(name)
          ? "; only a top-level field can be hidden"
          : didYouMean(name, type.keys);
        throw new InputError(`${type.name} has no field "${name}" to keep for the owner${advice}`);
      }
      if (type.required.some((field) => field.name === name))
        throw new InputError(
          `${type.name}.${name} is required, so others could not read the state without it; make it optional`,
        );
    }
    this.follow(type);
  }

  has(number: number): boolean {
    return this.numbers.has(number);
  }

  /** Takes the state's type in the present protocol, and returns the numbers that were not hidden before. */
  follow(type: MessageType): number[] {
    if (type === this.type) return [];
    this.type = type;
    const { names, numbers } = this;
    const isNamed = ({ name, oneof }: Field): boolean =>
      names.has(name) || (oneof !== undefined && names.has(oneof.name));
    const hidden = type.fields.filter((field) => isNamed(field) || numbers.has(field.tag >>> 3));
    const added = hidden.map(({ tag }) => tag >>> 3).filter((number) => !numbers.has(number));
    for (const { name } of hidden) names.add(name);
    for (const number of added) numbers.add(number);
    return added;
  }
}
