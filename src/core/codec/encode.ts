import { didYouMean } from "../nearest.js";
import type { ByteTools, ValueSource } from "./adapter.js";
import { scalarWriters } from "./encode-scalars.js";
import {
  checkNesting,
  Fault,
  type MessageLimits,
  missingRequired,
  tooManyBytes,
  unexpected,
  within,
} from "./fault.js";
import { type Field, Kind, type MessageType, type Oneof, WireType } from "./protocol.js";

const MOST_WARNINGS = 1000;

/** Counts each start and end of an encoding. An adapter's encoders share a writer, and this detects one running inside another. */
let runs = 0;

/** @noSelf */
export interface Encoder<Value, Bytes> {
  /** Without a type the value is raw bytes; without a value the message is empty. */
  encode: (
    type: MessageType | undefined,
    value: Value | undefined,
    limits: MessageLimits,
  ) => Bytes | undefined;
  /** Why the last `encode` returned nothing. */
  fault: () => Fault;
}

/** If `warn` is given, an unknown key is reported to it and causes no fault. */
export function createEncoder<Value, Bytes>(
  source: ValueSource<Value, Bytes>,
  tools: ByteTools<Bytes>,
  warn: ((this: void, text: string) => void) | undefined,
): Encoder<Value, Bytes> {
  const { writer, describe, isMessage, field: readField, hasOnly, listSize, item: readItem } = source;
  const { begin, end, size: written, reset, finish } = writer;
  const writers = scalarWriters(source, tools.size, checkSize);

  let limits: MessageLimits;
  let nested = 0;
  let lastFault: Fault;
  /** After a limit is exceeded, the messages that enclose that place, innermost first, each with the length of the fault's path there. */
  let enclosing: { identity: unknown; steps: number }[] = [];

  function checkSize(size: number): Fault | undefined {
    return size > limits.bytes ? tooManyBytes(limits) : undefined;
  }

  function leave(message: Value, fault: Fault): Fault {
    if (fault.kind === "too-large")
      enclosing.push({ identity: source.identity(message), steps: fault.steps.length });
    return fault;
  }

  function writeFields(type: MessageType, message: Value, depth: number): Fault | undefined {
    if (!isMessage(message)) return unexpected(source, `the message ${type.name}`, message);
    const fields = type.byName === undefined ? type.fields : fieldsAmongKeys(type, message);
    // An absent field stays absent when a decoded message is sent again.
    const read =
      type.defaulted.length > 0 && source.inheritsDefaults(message, type) ? source.ownField : readField;
    let found = 0;
    let missing: Field | undefined = undefined;
    let chosen: Field[] | undefined = undefined;
    // A `for..of` becomes `ipairs`, which costs Lua a call for each field.
    for (let index = 0, count = fields.length; index < count; index++) {
      const field = fields[index];
      const value = read(message, field.name);
      if (value !== undefined) {
        found++;
        const fault = writers[field.kind](field, value, depth);
        if (fault !== undefined) return leave(message, within(fault, `.${field.name}`));
        if (field.oneof !== undefined) {
          if (chosen === undefined) chosen = [field];
          else {
            for (const other of chosen) if (other.oneof === field.oneof) return twoMembers(other, field);
            chosen.push(field);
          }
        }
      } else if (field.required) missing ??= field;
    }
    // A misspelled required field is better reported as the misspelling.
    const fault = hasOnly(message, found) ? undefined : checkOtherKeys(type, message, found);
    return fault ?? (missing === undefined ? undefined : missingRequired(missing.name));
  }

  function fieldsAmongKeys(type: MessageType, message: Value): Field[] {
    const keys = source.keys(message);
    // A getter or `__index` may give fields that are no keys.
    if (!hasOnly(message, keys.length)) return type.fields;
    const fields: Field[] = [];
    for (const key of keys) {
      const field = type.byName![key];
      if (field !== undefined) fields.push(field);
    }
    return fields.sort((first, second) => first.index - second.index);
  }

  function twoMembers(first: Field, second: Field): Fault {
    const reason = `"${first.name}" and "${second.name}" are both set, but a oneof holds one field`;
    return within(new Fault("invalid", reason), `.${first.oneof!.name}`);
  }

  /** The set field decides what is sent, so a decoded message can have its member changed and go again. */
  function checkOneofName({ byName }: MessageType, oneof: Oneof, value: Value): Fault | undefined {
    const name = source.asName(value);
    if (name !== undefined && (byName?.[name]?.oneof === oneof || oneof.members.includes(name)))
      return undefined;
    const fault = unexpected(source, "the name of one of this oneof's fields", value);
    fault.reason += didYouMean(name ?? "", oneof.members);
    return within(fault, `.${oneof.name}`);
  }

  function checkOtherKeys(type: MessageType, message: Value, fieldsFound: number): Fault | undefined {
    let found = fieldsFound;
    for (const oneof of type.oneofs) {
      const value = readField(message, oneof.name);
      if (value === undefined) continue;
      const fault = checkOneofName(type, oneof, value);
      if (fault !== undefined) return fault;
      found++;
    }
    if (found > fieldsFound && hasOnly(message, found)) return undefined;
    // The keys are sorted, since Lua's order of keys changes from run to run.
    const unknown = source.keys(message).filter((key) => type.isKey[key] === undefined);
    for (const key of unknown.sort()) {
      if (warn === undefined) {
        const reason = `${type.name} has no such field${didYouMean(key, type.keys)}`;
        return within(new Fault("invalid", reason), key.startsWith("[") ? key : `.${key}`);
      }
      warnOfKey(type, key);
    }
    return undefined;
  }

  const warned = new Set<string>();
  /** Warnings are logged after the message is finished, since the log may itself send a message. */
  const warnings: string[] = [];

  /** Finding the nearest name is slow, and old code sends the same extra keys in every message. */
  function warnOfKey(type: MessageType, key: string): void {
    const path = `${type.name}.${key}`;
    if (warned.size >= MOST_WARNINGS || warned.has(path)) return;
    warned.add(path);
    warnings.push(`${path} is not sent: ${type.name} has no such field${didYouMean(key, type.keys)}`);
  }

  function writeMessage(field: Field, value: Value, depth: number): Fault | undefined {
    nested++;
    if (depth >= limits.depth || nested > limits.nested) return checkNesting(limits, nested, depth + 1);
    const mark = begin(field.tag);
    return writeFields(field.message!, value, depth + 1) ?? checkSize(end(mark));
  }

  function writeGroup(field: Field, value: Value, depth: number): Fault | undefined {
    nested++;
    writer.varint(0, field.tag);
    const fault = checkNesting(limits, nested, depth + 1) ?? writeFields(field.message!, value, depth + 1);
    writer.varint(0, field.tag - WireType.StartGroup + WireType.EndGroup);
    return fault ?? checkSize(written());
  }

  function writeList(field: Field, list: Value, depth: number): Fault | undefined {
    const size = listSize(list);
    if (size === undefined) return unexpected(source, "a list", list);
    if (size === 0) return undefined;
    // Each item takes a byte or more, and numbers are not measured one by one.
    if (size > limits.bytes) return tooManyBytes(limits);
    const item = field.item!;
    const write = writers[item.kind];
    const mark = field.kind === Kind.PackedList ? begin(field.tag) : undefined;
    for (let index = 0; index < size; index++) {
      const value = readItem(list, index);
      const fault =
        value === undefined
          ? new Fault("invalid", "this item is missing; a list has no holes, and no keys but its indices")
          : write(item, value, depth);
      if (fault !== undefined) return within(fault, `[${index + source.firstIndex}]`);
    }
    return checkSize(mark === undefined ? written() : end(mark));
  }

  function writeMap(field: Field, map: Value, depth: number): Fault | undefined {
    if (!source.isMap(map)) return unexpected(source, "a map", map);
    const keyField = field.key!;
    const item = field.item!;
    let fault = undefined as Fault | undefined;
    source.everyEntry(map, (key, value) => {
      const mark = begin(field.tag);
      fault = writers[keyField.kind](keyField, key, depth);
      if (fault !== undefined) fault.reason = `bad key: ${fault.reason}`;
      fault ??= writers[item.kind](item, value, depth) ?? checkSize(end(mark));
      if (fault === undefined) return true;
      within(fault, `[${describe(key)}]`);
      return false;
    });
    return fault;
  }

  writers[Kind.Message] = writeMessage;
  writers[Kind.Group] = writeGroup;
  writers[Kind.List] = writeList;
  writers[Kind.PackedList] = writeList;
  writers[Kind.Map] = writeMap;

  /** A message that contains itself exceeds a limit sooner or later, so cycles are only looked for then. */
  function reportCycle(fault: Fault): void {
    const outer = new Set<unknown>();
    for (const { identity, steps } of enclosing.reverse()) {
      if (outer.has(identity)) {
        fault.kind = "invalid";
        fault.reason = "this message contains itself";
        fault.steps.splice(0, steps);
        break;
      }
      outer.add(identity);
    }
    enclosing = [];
  }

  function writeRoot(type: MessageType | undefined, value: Value | undefined): Fault | undefined {
    if (value === undefined) {
      return type === undefined || type.required.length === 0
        ? undefined
        : missingRequired(type.required[0].name);
    }
    if (type !== undefined) return writeFields(type, value, 0);
    const bytes = source.asBytes(value);
    if (bytes === undefined) return unexpected(source, "the bytes of a raw message", value);
    writer.raw(bytes);
    return undefined;
  }

  return {
    encode(type, value, messageLimits) {
      limits = messageLimits;
      nested = 0;
      runs++;
      const run = runs;
      reset();
      let fault = writeRoot(type, value);
      if (run !== runs) {
        fault = new Fault(
          "invalid",
          "a getter or __index sent another message while this one was being read",
        );
      }
      runs++;
      fault ??= checkSize(written());
      let bytes: Bytes | undefined = undefined;
      if (fault === undefined) bytes = finish();
      else {
        reset();
        reportCycle(fault);
      }
      if (warnings.length > 0) for (const text of warnings.splice(0)) warn!(text);
      if (fault !== undefined) lastFault = fault;
      return bytes;
    },
    fault: () => lastFault,
  };
}
