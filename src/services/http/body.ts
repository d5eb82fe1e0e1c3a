/** Node's `Buffer`. The package's types must also compile in a project without `@types/node`, where that name is unknown. */
export type Body = typeof globalThis extends {
  Buffer: { isBuffer(value: unknown): value is infer Known extends Uint8Array };
}
  ? Known
  : Uint8Array;
