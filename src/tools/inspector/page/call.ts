import type { ApiOf } from "../../../server/admin/route.js";
import type * as adminRoutes from "../../../server/admin/routes/index.js";
import type { ReplayApi } from "../../replay/api.js";
import type { Api as InspectorApi } from "../api.js";

export type Api = ApiOf<typeof adminRoutes> & InspectorApi & ReplayApi;
export type Result<Name extends keyof Api> = ReturnType<Api[Name]>;

export class WrongToken extends Error {}

/** Only `dev` prints an address with a token. An operator's token stays out of the address, and ends with the tab. */
export const devToken = new URLSearchParams(location.search).get("token");

/** A header holds bytes, which `fetch` takes as Latin-1. */
function asHeader(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

/** Rejects with an error whose message is for the reader. */
export async function call<Name extends keyof Api>(
  name: Name,
  query: Parameters<Api[Name]>[0],
): Promise<Result<Name>> {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: {
      Authorization: asHeader(`Bearer ${devToken ?? sessionStorage.getItem("token")}`),
      "X-Operator": asHeader(devToken === null ? (localStorage.getItem("operator") ?? "") : "developer"),
    },
    body: JSON.stringify(query),
  }).catch(() => {
    throw new Error(
      devToken === null
        ? "The server does not answer."
        : "The server has stopped. When it starts again, open the new address that it prints.",
    );
  });
  if (response.status === 401) throw new WrongToken("The token is wrong.");
  // A proxy in front of the server has error pages of its own.
  if (response.headers.get("Content-Type") !== "application/json")
    throw new Error(`The server does not answer (status ${response.status}).`);
  const body: unknown = await response.json();
  if (!response.ok) throw new Error((body as { error: string }).error);
  return body as Result<Name>;
}
