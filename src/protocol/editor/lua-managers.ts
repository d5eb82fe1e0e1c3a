/** A message id, with the LuaLS types of its message when read and when written. */
export interface Carried {
  id: number;
  read: string;
  write: string;
}

const SENT = "boolean, integer?";

const CALLBACK = "---@alias Client.Callback fun(errorCode: integer, reply: any)";

/**
 * A call that carries a message has one signature for each id: lua-language-server picks among those
 * by the id's value, while it checks no table through generics. The classes are opened anew for each
 * id because the server's time on one run of comments grows with the square of its length.
 */
function signatures({ id, read, write }: Carried): string {
  // A literal's fields are still checked with `any` here. Without it, a call whose id is a variable has
  // the server compare every message with every other, which takes it most of a minute for 2,000.
  const message = `message?: ${write} | any`;
  const sent = `id: ${id}, ${message}`;
  const replied = `errorCode: integer, id?: ${id}, ${message}`;
  const handler = `fun(scope: any, uid: integer, message: ${read}, reply: DS.Reply, replyId: integer)`;
  return `---@class Client.Network
---@field SendMessage fun(self, ${sent}, callback?: Client.Callback): ${SENT}
---@field SendUnreliable fun(self, ${sent}): ${SENT}
---@field Request fun(self, ${sent}): integer, any
---@field RegisterMessage fun(self, id: ${id}, scope: any, listener: fun(scope: any, message: ${read})): boolean

---@class DS.Network
---@field SendMessage fun(self, uid: integer, ${sent}, unreliable?: boolean): ${SENT}
---@field BroadcastMessage fun(self, ${sent}, unreliable?: boolean): ${SENT}
---@field MulticastMessage fun(self, uids: integer[], ${sent}, unreliable?: boolean): ${SENT}
---@field ReplyMessage fun(self, uid: integer, replyId: integer, ${replied}): ${SENT}
---@field RegisterMessage fun(self, id: ${id}, scope: any, handler: ${handler}, options?: DS.HandlerOptions): boolean

---@class DS.Reply
---@overload fun(${replied}): ${SENT}`;
}

/** `Client.Network` and `DS.Network`. */
export function declareManagers(carried: Carried[]): string {
  return [CALLBACK, ...carried.map(signatures)].join("\n\n");
}
