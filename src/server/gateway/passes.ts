import { createHmac, timingSafeEqual } from "node:crypto";
import type { SignIn } from "../../api/host/sign-in.js";

type Login = NonNullable<SignIn["previous"]>;

const LOGIN_PASS_MS = 86_400_000;

function sign(text: string, secret: string): string {
  return createHmac("sha256", secret).update(text).digest("base64url").slice(0, 22);
}

function isSame(pass: string, realPass: string): boolean {
  const [given, real] = [Buffer.from(pass), Buffer.from(realPass)];
  return given.length === real.length && timingSafeEqual(given, real);
}

/** Lets a guest keep its UID from room to room and from process to process, and lets nobody take another's. */
export function guestPassFor(uid: number, secret: string): string {
  return `${uid}.${sign(String(uid), secret)}`;
}

export function uidOnPass(pass: string, secret: string): number | undefined {
  if (pass === "") return undefined;
  const uid = Number.parseInt(pass, 10);
  return isSame(pass, guestPassFor(uid, secret)) ? uid : undefined;
}

/** Proves to any process, for a day, that `authenticate` has taken this token for this player. */
export function loginPassFor(login: Login, token: string, secret: string, now: number): string {
  const body = Buffer.from(JSON.stringify([login, now + LOGIN_PASS_MS])).toString("base64url");
  return `${body}.${sign(`login ${body} ${token}`, secret)}`;
}

export function loginOnPass(pass: string, token: string, secret: string, now: number): Login | undefined {
  const [body] = pass.split(".", 1);
  if (pass === "" || !isSame(pass, `${body}.${sign(`login ${body} ${token}`, secret)}`)) return undefined;
  const [login, expiresAt] = JSON.parse(Buffer.from(body, "base64url").toString()) as [Login, number];
  return now < expiresAt ? login : undefined;
}
