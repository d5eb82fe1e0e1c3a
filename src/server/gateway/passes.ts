import { createHmac, timingSafeEqual } from "node:crypto";

/** Lets a guest keep its UID from room to room and from process to process, and lets nobody take another's. */
export function guestPassFor(uid: number, secret: string): string {
  return `${uid}.${createHmac("sha256", secret).update(String(uid)).digest("base64url").slice(0, 22)}`;
}

export function uidOnPass(pass: string, secret: string): number | undefined {
  if (pass === "") return undefined;
  const uid = Number.parseInt(pass, 10);
  const [given, real] = [Buffer.from(pass), Buffer.from(guestPassFor(uid, secret))];
  return given.length === real.length && timingSafeEqual(given, real) ? uid : undefined;
}
