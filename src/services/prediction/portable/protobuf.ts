import type { Reader } from "../../../core/codec/adapter.js";
import { WireType } from "../../../core/codec/protocol.js";

/** Reads the value that follows a tag, and returns its bytes without a length or a group's end. */
export function readValue<Bytes>(reader: Reader<Bytes>, tag: number, end: number): Bytes {
  const type: WireType = tag % 8;
  if (type === WireType.Delimited) return reader.slice(reader.length());
  const start = reader.position();
  let valueEnd = start + (type === WireType.Fixed64 ? 8 : 4);
  if (type === WireType.Varint) {
    reader.bool();
    valueEnd = reader.position();
  } else if (type === WireType.StartGroup) {
    const endTag = tag - WireType.StartGroup + WireType.EndGroup;
    for (valueEnd = start; valueEnd < end && !reader.takeTag(endTag, end); valueEnd = reader.position())
      readValue(reader, reader.tag(end), end);
  }
  const after = Math.max(reader.position(), valueEnd);
  reader.skipTo(start);
  const value = reader.slice(valueEnd);
  reader.skipTo(after);
  return value;
}
