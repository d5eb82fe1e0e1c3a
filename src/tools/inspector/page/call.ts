import type { Api } from "../api.js";

const token = new URLSearchParams(location.search).get("token");

/** Rejects with an error whose message is for the developer. */
export async function call<Name extends keyof Api>(
  name: Name,
  query: Parameters<Api[Name]>[0],
): Promise<ReturnType<Api[Name]>> {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
    body: JSON.stringify(query),
  }).catch(() => {
    throw new Error("The server has stopped. When it starts again, open the new address that it prints.");
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as ReturnType<Api[Name]>;
}
