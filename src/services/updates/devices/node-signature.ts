import { verify } from "node:crypto";

/** Ed25519, with the key and the signature in hex. It throws for a malformed key. */
export function verifySignature(key: string, signature: string, bytes: Uint8Array): boolean {
  const jwk = { kty: "OKP", crv: "Ed25519", x: Buffer.from(key, "hex").toString("base64url") };
  return verify(null, bytes, { key: jwk, format: "jwk" }, Buffer.from(signature, "hex"));
}
