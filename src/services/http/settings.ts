// The `http` part of tidewire.json.

import { z } from "zod";

/** A name, an IPv4 address or an IPv6 one in brackets; before it perhaps a scheme and `*.`, and after it a port. */
const HOST = /^(https?:\/\/)?(\*\.(?=[^.]+\.))?([\p{L}\d_-]+(\.[\p{L}\d_-]+)*|\[[\da-f:]+\])(:\d+)?\/?$/iu;

/** The origin of a listed host without its `*.`, and whether it has that. */
export function readHost(text: string): { origin: string; isWildcard: boolean } {
  const address = text.includes("://") ? text : `https://${text}`;
  return { origin: address.replace("*.", ""), isWildcard: text.includes("*.") };
}

const host = z
  .string()
  .refine(
    (text) => HOST.test(text) && URL.canParse(readHost(text).origin),
    'Expected a host without a path, such as "api.example.com", "*.example.com" or "http://127.0.0.1:8080"',
  );

export const listedHost = z.strictObject({
  host: host.describe("The host, where its entry is an object."),
  headers: z
    .record(z.string().regex(/^[\w-]+$/), z.string())
    .default({})
    .describe("Added to each request to this host. ${NAME} stands for an environment variable."),
});

export const httpSettings = z.strictObject({
  hosts: z
    .array(z.union([host, listedHost], 'Expected a host, or an object with "host" and "headers"'))
    .default([])
    .describe("The hosts that DS.Http:Request may reach; by HTTPS, unless one starts with http://."),
  secrets: z
    .array(
      z.string().regex(/^[a-z_]\w*$/i, "Expected the name of an environment variable, and not its value"),
    )
    .default([])
    .describe("The environment variables that DS.Http:VerifyHmac may use."),
  timeout: z
    .number()
    .positive()
    .max(600)
    .default(10)
    .describe("Seconds that DS.Http:Request waits for an answer, and that a route has for its own."),
  bodyBytes: z
    .int()
    .min(1)
    .max(16 * 1024 * 1024)
    .default(1024 * 1024)
    .describe("Bytes in the body of a request or an answer, in either direction."),
});

export type HttpSettings = z.output<typeof httpSettings>;
