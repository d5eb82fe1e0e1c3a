import type { Implementation } from "../../../api/implementation.js";
import type { client as declaration } from "../declaration.js";

export interface JoinChoice {
  room?: string;
  kind?: string;
  token?: string;
}

export type OnJoinEnded = (this: void, errorCode: number, reason?: string) => void;

interface JoiningClient {
  readonly options: { readonly isHeadless: boolean; readonly number?: number };
  join(choice: JoinChoice, callback: OnJoinEnded | undefined): void;
  leave(): void;
}

export function rooms(client: JoiningClient): Implementation<typeof declaration> {
  return {
    isHeadless: () => client.options.isHeadless,
    bot: () => client.options.number,
    beginJoin: (choice, callback) => client.join(choice ?? {}, callback),
    endSession: () => client.leave(),
  };
}
