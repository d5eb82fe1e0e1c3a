import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { ed25519, ED25519_TORSION_SUBGROUP } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, numberToBytesLE } from "@noble/curves/utils.js";
import { expect, it } from "vitest";
import { verifySignature } from "../../../src/services/updates/devices/node-signature.js";
import { noise } from "../../../src/services/updates/tests/cdn.js";
import { builtFile } from "../../../src/vm/node.js";
import { onEachLua } from "../../../test/support/luas.js";

/** A key, a signature and a message, in hex. */
type Case = [string, string, string];

const { Point } = ed25519;
const { n: ORDER, p: PRIME } = Point.CURVE();
const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");
const scalar = (number: bigint) => hex(numberToBytesLE(number, 32));
const numberOf = (text: string) => bytesToNumberLE(Buffer.from(text, "hex"));
const sha512 = (text: string) => createHash("sha512").update(text, "hex").digest("hex");

/** From section 7.1. */
const RFC_8032: Case[] = [
  [
    "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a",
    "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e065224901555fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
    "",
  ],
  [
    "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c",
    "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00",
    "72",
  ],
  [
    "fc51cd8e6218a1a38da47ed00230f0580816ed13ba3303ac5deb911548908025",
    "6291d657deec24024827e69c3abe01a30ce548a284743a445e3680d7db5ac3ac18ff9b538d16f290ae67f760984dc6594a7c15e9716ed28dc027beceea1ec40a",
    "af82",
  ],
  [
    "ec172b93ad5e563bf4932c70e1245034c35467ef2efd4d64ebf819683467e2bf",
    "dc2a4459e7369633a52b1bf277839a00201009a3efbf3ecb69bea2186c26b58909351fc9ac90b3ecfdfbc7c66431e0303dca179c138ac17ad9bef1177331a704",
    sha512("616263"),
  ],
];

function signed(size: number): Case {
  const [secret, message] = [noise(32, size + 1), noise(size, 7)];
  return [hex(ed25519.getPublicKey(secret)), hex(ed25519.sign(message, secret)), hex(message)];
}

function withBitFlipped(good: Case, seed: number): Case {
  const bytes = Buffer.from(good[seed % 3], "hex");
  bytes[noise(1, seed + 1)[0] % bytes.length] ^= 1 << (seed % 8);
  return good.with(seed % 3, hex(bytes)) as Case;
}

/** Signs as the owner of the secret 77 would, with any text for the key and for r. */
function forged(key: string, r: string, nonce: bigint, message: string): Case {
  return [key, r + scalar((nonce + 77n * numberOf(sha512(r + key + message))) % ORDER), message];
}

/** The sizes are those at which SHA-512's padding takes another block. */
const GOOD = [47, 48, 63, 64, 700].map(signed);
const [KEY, SIGNATURE, MESSAGE] = GOOD[0];
const OWN_KEY = Point.BASE.multiply(77n);
const ODD = [
  ...Array.from({ length: 9 }, (_, seed) => withBitFlipped(GOOD[seed % 4], seed)),
  ...[numberOf(SIGNATURE.slice(64)) + ORDER, ORDER, 2n ** 256n - 1n].map((s): Case => [
    KEY,
    SIGNATURE.slice(0, 64) + scalar(s),
    MESSAGE,
  ]),
  ...[2n, PRIME + 2n, PRIME + 3n].map((y): Case => [scalar(y), SIGNATURE, MESSAGE]),
  // Only the first of these three ways to write the neutral point is valid.
  ...[1n, PRIME + 1n, 2n ** 255n + 1n].map((r) => forged(OWN_KEY.toHex(), scalar(r), 0n, "")),
  // Under a key with a part of order 2, half of all signatures are good.
  ...["00", "01", "02", "03"].map((message) =>
    forged(OWN_KEY.add(Point.fromHex(scalar(PRIME - 1n))).toHex(), Point.BASE.toHex(), 1n, message),
  ),
];

onEachLua((lua) => {
  const check = (cases: Case[]) =>
    execFileSync(
      lua.program,
      [...lua.flags, join(import.meta.dirname, "signatures.lua"), fileURLToPath(builtFile("client.lua"))],
      { input: cases.map((parts) => `${parts.join(" ")}\n`).join(""), encoding: "utf8" },
    )
      .trimEnd()
      .split("\n");
  const verdicts = (cases: Case[]) => check(cases).map((line) => line.startsWith("true"));

  it("takes RFC 8032's signatures, over several frames", () => {
    expect(check(RFC_8032)).toEqual(RFC_8032.map(() => "true\ttrue"));
  });

  it("agrees with Node on good, damaged and oddly made signatures", () => {
    const cases = [...GOOD, ...ODD];
    expect(verdicts(cases)).toEqual(
      cases.map(([key, signature, message]) => verifySignature(key, signature, Buffer.from(message, "hex"))),
    );
  });

  it("refuses what is no key or signature, and a key for which anybody can sign", () => {
    const cases: Case[] = [
      [KEY.slice(2), SIGNATURE, MESSAGE],
      [KEY, `${SIGNATURE}00`, MESSAGE],
      [KEY, `zz${SIGNATURE.slice(2)}`, MESSAGE],
      ...[...ED25519_TORSION_SUBGROUP, scalar(PRIME), scalar(PRIME + 1n)].map((key): Case => [
        key,
        scalar(1n) + scalar(0n),
        MESSAGE,
      ]),
    ];
    expect(verdicts(cases)).toEqual(cases.map(() => false));
  });
});
