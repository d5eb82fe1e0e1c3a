import { expect, it, onTestFinished } from "vitest";
import { defaultAddresses, parsePublicAddress } from "../udp-address.js";
import { WebRtcPort } from "../webrtc-port.js";

const FINGERPRINT = Array(32).fill("AB").join(":");
const OFFER = `abcd ${"p".repeat(22)} ${FINGERPRINT}`;

function openPort(publicAddress?: string) {
  const logs: string[] = [];
  const port = new WebRtcPort({
    host: "127.0.0.1",
    port: 0,
    publicAddress: publicAddress === undefined ? undefined : parsePublicAddress(publicAddress),
    log: (_, text) => logs.push(text),
  });
  onTestFinished(() => port.close());
  function offer(text: string) {
    let channel;
    const outcome = new Promise<string>((resolve) => {
      const closed = (isUnable: boolean) => resolve(isUnable ? "refused" : "closed");
      channel = port.answerOffer(text, { answered: resolve, opened() {}, closed });
    });
    return { channel, outcome };
  }
  return { offer, logs };
}

it.each([
  [undefined, /^\S+ \S+ (\w\w:){31}\w\w [1-9]\d* \*$/],
  ["127.0.0.1:9000", / 9000 127\.0\.0\.1$/],
  ["localhost:9000", / 9000( ::1)? 127\.0\.0\.1( ::1)?$/],
])("answers with its credentials and where to find it, given the address %s", async (address, answer) => {
  expect(await openPort(address).offer(OFFER).outcome).toMatch(answer);
});

it("says so if browsers will not use its port", async () => {
  const { offer, logs } = openPort("127.0.0.1:843");
  expect(await offer(OFFER).outcome).toBe("refused");
  expect(logs).toEqual([expect.stringContaining("browsers send nothing to UDP port 843")]);
});

it("refuses an offer that holds anything but credentials", async () => {
  const { offer, logs } = openPort();
  for (const text of [
    "",
    "v=0\r\nm=audio 9 UDP/TLS/RTP/SAVPF 0",
    `${OFFER}\r\na=candidate:1 1 UDP 1 127.0.0.1 9 typ host`,
    `${OFFER}\n`,
    `${"a".repeat(253)}${OFFER}`,
    OFFER.slice(1),
    OFFER.slice(0, -3),
  ]) {
    expect(await offer(text).outcome).toBe("refused");
  }
  expect(logs).toEqual([]);
});

it("takes the longest credentials, and outlasts clients that offer and go", async () => {
  const { offer, logs } = openPort();
  for (let count = 0; count < 20_000; count++) offer(OFFER).channel.close();
  for (let count = 0; count < 50; count++) {
    const { channel, outcome } = offer(`${"f".repeat(256)} ${"p".repeat(256)} ${FINGERPRINT}`);
    expect(await outcome).toMatch(/ \*$/);
    channel.send(Uint8Array.of(1));
    channel.close();
  }
  expect(logs).toEqual([]);
});

it("tells clients only the public addresses that it is bound to", () => {
  const own = ["127.0.0.1", "10.1.2.3", "203.0.113.5", "::1", "fe80::1", "fd00::2", "2001:db8::5"];
  expect(
    ["127.0.0.1", "10.1.2.3", "203.0.113.5", "0.0.0.0", "::"].map((host) => defaultAddresses(host, own)),
  ).toEqual([["*"], ["*"], ["*", "203.0.113.5"], ["*", "203.0.113.5"], ["*", "203.0.113.5", "2001:db8::5"]]);
});

it("reads a public address, and refuses what is none", () => {
  expect(
    ["example.com", "203.0.113.5:80", "2001:db8::5", "[2001:db8::5]:80"].map(parsePublicAddress),
  ).toEqual([
    { host: "example.com", port: undefined },
    { host: "203.0.113.5", port: 80 },
    { host: "2001:db8::5", port: undefined },
    { host: "2001:db8::5", port: 80 },
  ]);
  for (const text of ["", "udp://example.com", "example.com:0", "example.com:65536", "a b"]) {
    expect(() => parsePublicAddress(text)).toThrow("is no UDP address");
  }
  for (const text of ["0.0.0.0", "0.0.0.0:7777", "::", "[::]:7777"]) {
    expect(() => parsePublicAddress(text)).toThrow("is an address to bind to");
  }
});
