import type { Implementation } from "../../api/implementation.js";
import { refuseInTransaction } from "../../api/typescript-methods.js";
import { InputError } from "../../core/js/input-error.js";
import { didYouMean } from "../../core/nearest.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { readSecret } from "./access.js";
import { HttpClient, type HttpResponse, type RequestOptions } from "./client.js";
import { room as declaration } from "./declaration.js";
import { checkHmac, type HmacOptions } from "./hmac.js";

/** A room's use of HTTP, in either language. It is made at the first call. */
class RoomHttp {
  /** Each ends a request that is under way. */
  private readonly cancellers = new Set<() => void>();

  constructor(private readonly room: RoomContext) {
    room.hooks.onClosed.push(() => this.cancellers.forEach((cancel) => cancel()));
  }

  request(url: string, options: RequestOptions): ReturnType<HttpClient["request"]> {
    return this.room.server.shared(HttpClient).request(url, options, this.cancellers);
  }

  /** Returns why the signature is not valid. */
  checkHmac(
    name: string,
    text: Uint8Array | string,
    signature = "",
    options?: HmacOptions,
  ): string | undefined {
    const { server, game } = this.room;
    const { secrets } = game.settings.http;
    if (!secrets.includes(name))
      throw new InputError(
        `the secret's name is not among "http.secrets" in tidewire.json${didYouMean(name, secrets)}`,
      );
    return checkHmac(
      readSecret(server.httpAccess, name),
      Buffer.from(text),
      signature,
      server.store.now(),
      options,
    );
  }
}

/** An empty Lua table reaches the host as a list. */
function toHeaders(table: unknown): Record<string, string> {
  return { ...(table as Record<string, string>) };
}

function implementForLua(room: RoomContext): Implementation<typeof declaration> {
  const http = new RoomHttp(room);
  return {
    send: (url, method, headers, body) => http.request(url, { method, headers: toHeaders(headers), body }),
    verifyHmac(...args) {
      const problem = http.checkHmac(...args);
      return { isValid: problem === undefined, problem };
    },
  };
}

function implementForTypeScript(room: RoomContext) {
  let made: RoomHttp | undefined;
  const http = (): RoomHttp => (made ??= new RoomHttp(room));
  return {
    /** Makes a request to a host that the settings list. Any status is an answer; without one it rejects. */
    request(url: string, options: RequestOptions = {}): Promise<HttpResponse> {
      refuseInTransaction("request");
      return new Promise((resolve, reject) =>
        http().request(
          url,
          options,
        )((response, problem) => (response ? resolve(response) : reject(new Error(problem)))),
      );
    },
    /** Whether a text was signed with the secret in an environment variable that the settings list. */
    verifyHmac: (
      secretName: string,
      text: Uint8Array | string,
      signature?: string,
      options?: HmacOptions,
    ): boolean => http().checkHmac(secretName, text, signature, options) === undefined,
  };
}

export const http = defineRoomService(declaration, implementForLua, (room) => ({
  http: implementForTypeScript(room),
}));
