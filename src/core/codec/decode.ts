import { type ByteTools, END_OF_INPUT, type ValueSink } from "./adapter.js";
import { scalarDefaults, scalarReaders } from "./decode-scalars.js";
import { checkNesting, Fault, type MessageLimits, tooManyBytes, within } from "./fault.js";
import { type Field, Kind, type MessageType, WireType } from "./protocol.js";

/** @noSelf */
export interface Decoder<Value, Bytes> {
  /** Without a type the message is raw bytes. */
  decode: (type: MessageType | undefined, bytes: Bytes, limits: MessageLimits) => Value | undefined;
  /** Why the last `decode` returned nothing. */
  fault: () => Fault;
}

const MALFORMED_TEXT = "the bytes are cut short, or are not protobuf";
const NOT_UTF8_TEXT = "this string is not valid UTF-8";

/** `checkRequired` looks through a whole message for a missing required field. */
export function createDecoder<Value, Bytes>(
  sink: ValueSink<Value, Bytes>,
  tools: ByteTools<Bytes>,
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

  function fillAbsent(message: Value, field: Field): void {
    if (field.kind === Kind.Map) setField(message, field.name, sink.newMap());
    else if (field.item !== undefined) setField(message, field.name, sink.newList());
    else if (field.required) mayLackRequired = true;
    else if (!field.explicit || (field.declaredDefault !== undefined && field.oneof === undefined)) {
      setField(message, field.name, defaultOf(field));
    }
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
      const index = field.index;
      const isFirst = index >= filled;
      if (isFirst) {
        for (; filled < index; filled = fields[filled].nextOutsideOneof) fillAbsent(message, fields[filled]);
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
          : readContainer(field, isFirst ? undefined : getField(message, field.name), tag, end, depth);
      if (value === undefined) {
        if (kind === Kind.String) fail(NOT_UTF8_TEXT);
        within(fault, `.${field.name}`);
        return false;
      }
      setField(message, field.name, value);
    }
    for (; filled < fields.length; filled = fields[filled].nextOutsideOneof)
      fillAbsent(message, fields[filled]);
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

  /** A container that occurs again is merged into the `earlier` one. */
  function readContainer(
    field: Field,
    earlier: Value | undefined,
    tag: number,
    end: number,
    depth: number,
  ): Value | undefined {
    if (field.item === undefined) return readMessage(field, earlier, end, depth);
    if (field.kind === Kind.Map) return readEntries(field, earlier ?? sink.newMap(), end, depth);
    const count = earlier === undefined ? 0 : sink.listLength(earlier);
    const list = earlier ?? sink.newList();
    const isPacked = field.item.kind < Kind.String && tag % 8 === WireType.Delimited;
    return isPacked
      ? readPacked(field.item, list, count, end)
      : readItems(field.item, list, count, tag, end, depth);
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
    const message = earlier ?? newMessage(type);
    const filled = earlier === undefined ? 0 : type.fields.length;
    return readFields(type, message, filled, ownEnd, endTag, depth + 1) ? message : undefined;
  }

  function readPacked(item: Field, list: Value, count: number, end: number): Value | undefined {
    const ownEnd = readLength();
    if (ownEnd > end) return fail(MALFORMED_TEXT);
    const read = readers[item.kind];
    for (let index = count; position() < ownEnd; index++) setItem(list, index, read(item)!);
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
      const value = item.message === undefined ? readScalar(item) : readMessage(item, undefined, end, depth);
      if (value === undefined) return undefined;
      setItem(list, index, value);
      index++;
    } while (takeTag(tag, end));
    return list;
  }

  function readEntries(field: Field, map: Value, end: number, depth: number): Value | undefined {
    do {
      const ownEnd = readLength();
      if (ownEnd > end) return fail(MALFORMED_TEXT);
      if (!readEntry(field.key!, field.item!, map, ownEnd, depth)) return undefined;
    } while (takeTag(field.tag, end));
    return map;
  }

  function readEntry(keyField: Field, item: Field, map: Value, end: number, depth: number): boolean {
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
    sink.setEntry(map, key, value);
    return true;
  }

  function readAgain(field: Field, earlier: Value | undefined): Value | undefined {
    const value = readScalar(field);
    return value === undefined || earlier === undefined ? value : sink.replace(earlier, value);
  }

  function emptyMessage(type: MessageType, depth: number): Value | undefined {
    if (!descend(depth + 1)) return undefined;
    const message = newMessage(type);
    const fields = type.fields;
    for (let at = 0; at < fields.length; at = fields[at].nextOutsideOneof) fillAbsent(message, fields[at]);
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

  return {
    decode(type, bytes, messageLimits) {
      const end = open(bytes);
      if (end > messageLimits.bytes) {
        fault = tooManyBytes(messageLimits);
        return undefined;
      }
      if (type === undefined) return sink.fromBytes(bytes);
      limits = messageLimits;
      nested = 0;
      mayLackRequired = false;
      const message = newMessage(type);
      if (!readFields(type, message, 0, end, END_OF_INPUT, 0)) return undefined;
      const lack = mayLackRequired ? checkRequired(type, message) : undefined;
      if (lack === undefined) return message;
      fault = lack;
      return undefined;
    },
    fault: () => fault,
  };
}
