import { createHmac } from "node:crypto";
import { expect, it } from "vitest";
import { checkHmac, HASHES, SCHEMES, signHmac } from "../hmac.js";

const text = (value: string) => Buffer.from(value);
const MISMATCH = "the signature does not match";

// The example in GitHub's guide to validating webhook deliveries.
const GITHUB = { secret: "It's a Secret to Everybody", body: text("Hello, World!") };
const DIGEST = Buffer.from("757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17", "hex");

it.each([
  `sha256=${DIGEST.toString("hex")}`,
  `v0=${DIGEST.toString("hex")}`,
  DIGEST.toString("hex").toUpperCase(),
  DIGEST.toString("base64"),
  DIGEST.toString("base64url"),
])("takes GitHub's example as %s", (signature) => {
  expect(checkHmac(GITHUB.secret, GITHUB.body, signature, 0)).toBeUndefined();
  expect(checkHmac(GITHUB.secret, text("Hello, World?"), signature, 0)).toBe(MISMATCH);
});

it.each([
  "sha256=",
  "=",
  "zz".repeat(32),
  DIGEST.toString("hex").slice(0, 62),
  `${DIGEST.toString("hex")}00`,
])("refuses %s", (signature) => expect(checkHmac(GITHUB.secret, GITHUB.body, signature, 0)).toBe(MISMATCH));

it("takes the example of the Standard Webhooks libraries, within five minutes", () => {
  const signed = text('msg_p5jXN8AQM9LWM0D4loKWxJek.1614265330.{"test": 2432232314}');
  const check = (seconds: number) =>
    checkHmac(
      "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
      signed,
      "v1,AAAA v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
      (1_614_265_330 + seconds) * 1000,
      { scheme: "StandardWebhooks" },
    );
  expect([check(-300), check(300)]).toEqual([undefined, undefined]);
  for (const seconds of [-301, 301]) expect(check(seconds)).toMatch(/signed time/);
});

it("takes any v1 of Stripe's header, for the time that is signed with it", () => {
  const digest = createHmac("sha256", "whsec_a").update("1000.{}").digest("hex");
  const check = (header: string, seconds = 1000) =>
    checkHmac("whsec_a", text("{}"), header, seconds * 1000, { scheme: "Stripe" });
  expect(check(`t=1000,v1=${"0".repeat(64)},v1=${digest},v0=1`)).toBeUndefined();
  expect(check(`t=1000,v1=${digest}`, 1301)).toMatch(/signed time/);
  for (const header of [`t=1301,v1=${digest}`, `t=1000,v0=${digest}`, `v1=${digest}`, digest])
    expect(check(header)).toBe(MISMATCH);
});

it.each(SCHEMES.flatMap((scheme) => HASHES.map((hash) => ({ scheme, hash }))))(
  "signs what it checks, by $scheme and $hash",
  (options) => {
    const signature = signHmac("a2V5", text("id.5.body"), 5000, options);
    expect(checkHmac("a2V5", text("id.5.body"), signature, 5000, options)).toBeUndefined();
    expect(checkHmac("b2V5", text("id.5.body"), signature, 5000, options)).toBe(MISMATCH);
  },
);
