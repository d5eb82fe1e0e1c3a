import { type ByteTools, END_OF_INPUT, type ValueSink } from "./adapter.js";
import type { DecodeBudget } from "./budget.js";
import { scalarDefaults, scalarReaders } from "./decode-scalars.js";
import { checkNesting, Fault, type MessageLimits, notInEnum, tooManyBytes, within } from "./fault.js";
import type { KeyCollisions } from "./key-collisions.js";
import { type Field, Kind, type MessageType, WireType } from "./protocol.js";

/** @noSelf */
export interface Decoder<Value, Bytes> {
  /** Without a type the message is raw bytes. */
  decode: (
    type: MessageType | undefined,
    bytes: Bytes,
    limits: MessageLimits,
    copiesDefaults?: boolean,
  ) => Value | undefined;
  /** Why the last `decode` returned nothing. */
  fault: () => Fault;
  work: () => number;
}

/** A container that occurs again is merged into the `earlier` one. */
type ReadContainer<Value> = (
  this: void,
  field: Field,
  earlier: Value | undefined,
  end: number,
  depth: number,
  tag: number,
) => Value | undefined;

const MALFORMED_TEXT = "the bytes are cut short, or are not protobuf";
const NOT_UTF8_TEXT = "this string is not valid UTF-8";

/** `checkRequired` looks through a whole message for a missing required field. */
export function createDecoder<Value, Bytes>(
  sink: ValueSink<Value, Bytes>,
  tools: ByteTools<Bytes>,
  budget: DecodeBudget<Value, Bytes>,
  checkRequired: (this: void, type: MessageType, message: Value) => Fault | undefined,
): Decoder<Value, Bytes> {
  const { reader, newMessage, getField, setField, setItem } = sink;
  const { open, tag: readTag, takeTag, length: readLength, position } = reader;
  const readers = scalarReaders(sink);
  const defaultOf = scalarDefaults(sink, tools);

  let limits: MessageLimits;
  let nested = 0;
  let fault: Fault;
  /** A later part of a split sub-message may still bring a missing required field, so that is checked at the end. */
  let mayLackRequired = false;
  /** How many fields `checkRequired` would have to look at. */
  let fieldsToCheck = 0;
  /** The last required field that was skipped because its closed enum lacks the number, to explain why it is missing. */
  let skippedRequired: { field: Field; number: number } | undefined = undefined;
  let copiesDefaults = false;

  function fail(reason: string): undefined {
    fault = new Fault("invalid", reason);
    return undefined;
  }

  function descend(depth: number): boolean {
    nested++;
    if (depth <= limits.depth && nested <= limits.nested) return true;
    fault = checkNesting(limits, nested, depth)!;
    return false;
  }

  function withDefaults(type: MessageType): Value {
    const message = newMessage(type);
    for (const field of type.defaulted) setField(message, field.name, defaultOf(field));
    return message;
  }

  function startMessage(type: MessageType): Value {
    if (type.defaulted.length === 0) return newMessage(type);
    return copiesDefaults ? withDefaults(type) : sink.newMessageWithDefaults(type, withDefaults);
  }

  function startSubMessage(type: MessageType): Value | undefined {
    const overrun = budget.spendOnAbsentFields(type.fillWork);
    fieldsToCheck += type.byName === undefined ? type.fields.length : 0;
    if (overrun === undefined) return startMessage(type);
    fault = overrun;
    return undefined;
  }

  /** Protobuf treats a number that a closed enum lacks as an unknown field. This moves past the next number only if it is one. */
  function skipsUnknownNumber(field: Field): boolean {
    const start = position();
    const number = reader.varint(false);
    const isUnknown = field.enum!.nameOf[number] === undefined;
    if (!isUnknown) reader.skipTo(start);
    else if (field.required) skippedRequired = { field, number };
    return isUnknown;
  }

  /** The same for a map: the whole entry is skipped if its last value is such a number. */
  function skipsUnknownEntry(item: Field, end: number, depth: number): boolean {
    const start = position();
    let isUnknown = false;
    let tag = readTag(end);
    for (; tag !== END_OF_INPUT; tag = readTag(end)) {
      if (tag === item.tag) isUnknown = item.enum!.nameOf[reader.varint(false)] === undefined;
      else if (!skip(tag, end, depth)) break;
    }
    if (isUnknown && tag === END_OF_INPUT) return true;
    reader.skipTo(start);
    return false;
  }

  function fillAbsent(message: Value, field: Field): void {
    if (field.kind === Kind.Map) setField(message, field.name, sink.newMap());
    else if (field.item !== undefined) setField(message, field.name, sink.newList());
    else if (field.required) mayLackRequired = true;
    else if (!field.explicit) setField(message, field.name, defaultOf(field));
  }

  /**
   * Fields nearly always come in order, so the absent ones are filled in as they are passed, and each is
   * stored once. `filled` counts the leading fields that are already set or known to be absent.
   */
  function readFields(
    type: MessageType,
    message: Value,
    alreadyFilled: number,
    end: number,
    endTag: number,
    depth: number,
  ): boolean {
    const { fields, byTag } = type;
    let filled = alreadyFilled;
    let hasMember = alreadyFilled > 0;
    for (let tag = readTag(end); tag !== endTag; tag = readTag(end)) {
      const field = byTag[tag];
      if (field === undefined) {
        if (!skip(tag, end, depth)) return false;
        continue;
      }
      if (field.isClosedEnum && skipsUnknownNumber(field)) continue;
      const index = field.index;
      const isFirst = index >= filled;
      if (isFirst) {
        for (; filled < index; filled = fields[filled].nextToFill) fillAbsent(message, fields[filled]);
        filled = index + 1;
      }
      if (field.oneof !== undefined) {
        selectMember(message, field, hasMember);
        hasMember = true;
      }
      const kind = field.kind;
      const value =
        kind < Kind.Message
          ? readers[kind](field)
          : containerReaders[kind](
              field,
              isFirst ? undefined : getField(message, field.name),
              end,
              depth,
              tag,
            );
      if (value === undefined) {
        if (kind === Kind.String) fail(NOT_UTF8_TEXT);
        within(fault, `.${field.name}`);
        return false;
      }
      setField(message, field.name, value);
    }
    for (; filled < fields.length; filled = fields[filled].nextToFill) fillAbsent(message, fields[filled]);
    return true;
  }

  function selectMember(message: Value, member: Field, mayHaveMember: boolean): void {
    const name = member.oneof!.name;
    const other = mayHaveMember ? sink.getName(message, name) : undefined;
    if (other !== undefined && other !== member.name) sink.clearField(message, other);
    setField(message, name, sink.fromName(member.name));
  }

  function readScalar(field: Field): Value | undefined {
    const value = readers[field.kind](field);
    if (value === undefined) fail(NOT_UTF8_TEXT);
    return value;
  }

  function readList(
    field: Field,
    earlier: Value | undefined,
    end: number,
    depth: number,
    tag: number,
  ): Value | undefined {
    const item = field.item!;
    const count = earlier === undefined ? 0 : sink.listLength(earlier);
    const list = earlier ?? sink.newList();
    const isPacked = item.kind < Kind.String && tag % 8 === WireType.Delimited;
    return isPacked ? readPacked(item, list, count, end) : readItems(item, list, count, tag, end, depth);
  }

  function readMessage(
    field: Field,
    earlier: Value | undefined,
    end: number,
    depth: number,
  ): Value | undefined {
    if (!descend(depth + 1)) return undefined;
    const type = field.message!;
    const isGroup = field.kind === Kind.Group;
    const ownEnd = isGroup ? end : readLength();
    if (ownEnd > end) return fail(MALFORMED_TEXT);
    const endTag = isGroup ? field.tag - WireType.StartGroup + WireType.EndGroup : END_OF_INPUT;
    const message = earlier ?? startSubMessage(type);
    if (message === undefined) return undefined;
    const filled = earlier === undefined ? 0 : type.fields.length;
    return readFields(type, message, filled, ownEnd, endTag, depth + 1) ? message : undefined;
  }

  function readPacked(item: Field, list: Value, count: number, end: number): Value | undefined {
    const ownEnd = readLength();
    if (ownEnd > end) return fail(MALFORMED_TEXT);
    const read = readers[item.kind];
    const isClosedEnum = item.isClosedEnum;
    let index = count;
    while (position() < ownEnd) {
      if (isClosedEnum && skipsUnknownNumber(item)) continue;
      setItem(list, index, read(item)!);
      index++;
    }
    return position() === ownEnd ? list : fail(MALFORMED_TEXT);
  }

  function readItems(
    item: Field,
    list: Value,
    count: number,
    tag: number,
    end: number,
    depth: number,
  ): Value | undefined {
    let index = count;
    do {
      if (item.isClosedEnum && skipsUnknownNumber(item)) continue;
      const value = item.message === undefined ? readScalar(item) : readMessage(item, undefined, end, depth);
      if (value === undefined) return undefined;
      setItem(list, index, value);
      index++;
    } while (takeTag(tag, end));
    return list;
  }

  function readMap(field: Field, earlier: Value | undefined, end: number, depth: number): Value | undefined {
    const map = earlier ?? sink.newMap();
    const keyField = field.key!;
    const item = field.item!;
    const collisions =
      budget.countsKeys && keyField.kind <= Kind.Fixed64 ? budget.collisionsOf(map) : undefined;
    do {
      const ownEnd = readLength();
      if (ownEnd > end) return fail(MALFORMED_TEXT);
      if (item.isClosedEnum && skipsUnknownEntry(item, ownEnd, depth)) continue;
      if (!readEntry(keyField, item, map, collisions, ownEnd, depth)) return undefined;
    } while (takeTag(field.tag, end));
    return map;
  }

  function readEntry(
    keyField: Field,
    item: Field,
    map: Value,
    collisions: KeyCollisions | undefined,
    end: number,
    depth: number,
  ): boolean {
    let key: Value | undefined = undefined;
    let value: Value | undefined = undefined;
    for (let tag = readTag(end); tag !== END_OF_INPUT; tag = readTag(end)) {
      if (tag === keyField.tag) {
        key = readAgain(keyField, key);
        if (key === undefined) return false;
      } else if (tag === item.tag) {
        value = item.message === undefined ? readAgain(item, value) : readMessage(item, value, end, depth);
        if (value === undefined) return false;
      } else if (!skip(tag, end, depth)) return false;
    }
    if (key === undefined) key = defaultOf(keyField);
    if (value === undefined)
      value = item.message === undefined ? defaultOf(item) : emptyMessage(item.message, depth);
    if (value === undefined) return false;
    const overrun = collisions === undefined ? undefined : budget.spendOnKey(collisions, key);
    if (overrun === undefined) sink.setEntry(map, key, value);
    else fault = overrun;
    return overrun === undefined;
  }

  function readAgain(field: Field, earlier: Value | undefined): Value | undefined {
    const value = readScalar(field);
    return value === undefined || earlier === undefined ? value : sink.replace(earlier, value);
  }

  function emptyMessage(type: MessageType, depth: number): Value | undefined {
    if (!descend(depth + 1)) return undefined;
    const message = startSubMessage(type);
    if (message === undefined) return undefined;
    const fields = type.fields;
    for (let at = 0; at < fields.length; at = fields[at].nextToFill) fillAbsent(message, fields[at]);
    return message;
  }

  function skip(tag: number, end: number, depth: number): boolean {
    // A tag below 8 has the field number 0, or is `END_OF_INPUT` or `MALFORMED`.
    const wireType = tag < 8 ? undefined : tag % 8;
    if (wireType === WireType.Varint) reader.bool();
    else if (wireType === WireType.Fixed64) reader.skipTo(position() + 8);
    else if (wireType === WireType.Fixed32) reader.skipTo(position() + 4);
    else if (wireType === WireType.Delimited) reader.skipTo(readLength());
    else if (wireType === WireType.StartGroup) return skipGroup(tag, end, depth + 1);
    else {
      fail(MALFORMED_TEXT);
      return false;
    }
    return true;
  }

  function skipGroup(startTag: number, end: number, depth: number): boolean {
    if (!descend(depth)) return false;
    const endTag = startTag - WireType.StartGroup + WireType.EndGroup;
    for (let tag = readTag(end); tag !== endTag; tag = readTag(end)) if (!skip(tag, end, depth)) return false;
    return true;
  }

  const containerReaders: Record<number, ReadContainer<Value>> = {
    [Kind.Message]: readMessage,
    [Kind.Group]: readMessage,
    [Kind.List]: readList,
    [Kind.PackedList]: readList,
    [Kind.Map]: readMap,
  };

  function findMissingRequired(type: MessageType, message: Value): Fault | undefined {
    const missing = budget.spendOnAbsentFields(fieldsToCheck) ?? checkRequired(type, message);
    if (
      missing !== undefined &&
      skippedRequired !== undefined &&
      missing.steps[0] === `.${skippedRequired.field.name}`
    )
      missing.reason += `, since ${notInEnum(`${skippedRequired.number}`, skippedRequired.field.enum!)}`;
    return missing;
  }

  return {
    decode(type, bytes, messageLimits, shouldCopyDefaults) {
      const end = open(bytes);
      if (end > messageLimits.bytes) {
        fault = tooManyBytes(messageLimits);
        return undefined;
      }
      if (type === undefined) return sink.fromBytes(bytes);
      limits = messageLimits;
      nested = 0;
      mayLackRequired = false;
      fieldsToCheck = 0;
      skippedRequired = undefined;
      copiesDefaults = shouldCopyDefaults === true;
      budget.start(messageLimits, end);
      const message = startMessage(type);
      if (!readFields(type, message, 0, end, END_OF_INPUT, 0)) return undefined;
      const missing = mayLackRequired ? findMissingRequired(type, message) : undefined;
      if (missing === undefined) return message;
      fault = missing;
      return undefined;
    },
    fault: () => fault,
    work: () => budget.spent(nested),
  };
}
