import type { IdSchema } from "../../core/codec/schema.js";
import { refuse } from "../place.js";
import type { LinkedTypes } from "../proto/link.js";
import { chooseMessage } from "./choose.js";

const EXAMPLE = "message Packet { oneof payload { Hello hello = 1; } }";

/** `demo_req`, `demoReq` and `Demo_Req` all give `E_DEMO_REQ`; `getHTTPUrl` gives `E_GET_HTTP_URL`. */
function constantOf(fieldName: string): string {
  return `E_${fieldName.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z])/g, "_").toUpperCase()}`;
}

export function idsFromPacket({ files, messages }: LinkedTypes, preferredPackage?: string): IdSchema[] {
  if (files.length === 0) return [];
  const packets = messages.filter(({ source }) => source.name === "Packet");
  const last =
    packets.at(-1) ??
    refuse(
      { path: files[0].path, line: 1 },
      `no message has an id; add ${EXAMPLE}, or the tables shared/MessageEnum.lua and shared/MessageName.lua`,
    );
  const { source, schema } = chooseMessage(packets, preferredPackage, last.source.place);
  if (source.oneofs.length === 0) refuse(source.place, `Packet has no oneof to give ids; write ${EXAMPLE}`);

  const places = new Map(source.fields.map((field) => [field.name, field.place]));
  const owners = new Map([["E_NONE", "the id 0"]]);
  return schema.fields
    .filter((field) => field.oneof)
    .map(({ name, number: id, type, ref }) => {
      const place = places.get(name) ?? source.place;
      const constant = constantOf(name);
      const owner = owners.get(constant);
      if (owner) refuse(place, `${name} and ${owner} would both be ${constant}; rename ${name}`);
      owners.set(constant, name);
      if (type === "bytes") return { id, constant, name: "bytes" };
      if (ref === undefined || type === "enum") {
        refuse(place, `${name} has the type ${type}; Packet's oneof takes a message, or bytes for a raw one`);
      }
      return { id, constant, name: messages[ref].source.name, message: ref };
    });
}
