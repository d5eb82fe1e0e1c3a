import { describe, expect, it } from "vitest";
import { ECHO, stageOf } from "../../test/support/stage.js";
import { NetError } from "../core/rpc/net-error.js";

const SERVER = `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, message, reply)
  print(DS.Room, message.n)
  if message.n > 0 then reply(0) end
end)`;

function run(client: string, files = {}) {
  const { stage, server, addBot } = stageOf({
    "server/main.lua": SERVER,
    "client/main.lua": client,
    ...files,
  });
  const bot = addBot();
  stage.time.advance(3);
  const lines = (printed: string[]) => printed.map((line) => line.replaceAll("\t", " "));
  return { client: lines(bot.printed), server: lines(server.printed), logs: bot.logs };
}

describe("a Lua client", () => {
  it("joins by itself, and what it sent before that waits, in order", () => {
    const { client, server } = run(`
      Client.Network:SendMessage(MessageEnum.E_ASK, { n = 1 }, print)
      Client.Network:SendMessage(MessageEnum.E_ASK, { n = 2 })
      function OnStart() print("start", Client.UID, Client.Headless) end
      function OnJoin(room)
        print("join", room, math.type(Client.UID))
        Client.Network:SendMessage(MessageEnum.E_ASK, { n = 3 })
      end`);
    expect(client).toEqual(["start nil true", "join main integer", "0 nil"]);
    expect(server).toEqual(["main 1", "main 2", "main 3"]);
  });

  it("joins when told, if autoJoin is off", () => {
    const { client, server } = run(
      `Client.Network:SendMessage(MessageEnum.E_ASK, { n = 1 })
      Timer.After(1, function()
        print(Client.UID)
        Client:Join({ Room = "a" }, function(errorCode) print(errorCode, Client.Room) end)
      end)`,
      { "tidewire.json": '{ "autoJoin": false }' },
    );
    expect([client, server]).toEqual([["nil", "0 a"], ["a 1"]]);
  });

  it("ends the waiting requests when it changes rooms, and sends none of them to the next", () => {
    const { client, server } = run(
      `function OnDisconnect(reason) print("gone", reason) end
      Client:Join({ Room = "a" }, function()
        Client.Network:SendMessage(MessageEnum.E_ASK, { n = 0 }, print)
        Client.Network:SendMessage(MessageEnum.E_ASK, { n = 1 }, print)
        Client:Join({ Room = "b" })
        Client.Network:SendMessage(MessageEnum.E_ASK, { n = 2 }, print)
      end)`,
      { "tidewire.json": '{ "maxInFlight": 1 }' },
    );
    const gone = `${NetError.E_DISCONNECTED} nil`;
    expect(client).toEqual([gone, gone, "0 nil"]);
    expect(server).toEqual(["a 0", "b 2"]);
  });

  it.each(["", "Client:Leave()"])(
    "sends the next room only what follows from the call of Join, after %j",
    (leave) => {
      const { client, server } = run(`
      local function send(n, callback) return Client.Network:SendMessage(MessageEnum.E_ASK, { n = n }, callback) end
      local function change()
        Async(function()
          local code = Client.Network:Request(MessageEnum.E_ASK, { n = 0 })
          print("retry", code, Client.Network:Request(MessageEnum.E_ASK, { n = 90 }), Client.Room)
        end)
        Timer.After(0.05, function() print("timer", send(91)) end)
        Wait(0.01)
        ${leave}
        Client:Join({ Room = "b" })
        send(1)
        Async(function() Wait(0.02) send(3) end)
        Timer.After(0.03, function() send(4) end)
        Wait(0.01)
        coroutine.wrap(send)(2)
      end
      function Update() if Client.Room == nil and Started then send(92) end end
      function OnJoin(room)
        Started = true
        if room == "main" then Async(change) else Timer.After(0, function() send(5) end) end
      end`);
      const gone = NetError.E_DISCONNECTED;
      expect(server).toEqual(["main 0", "b 1", "b 2", "b 3", "b 4", "b 5"]);
      expect(client).toEqual([`timer false ${gone}`, `retry ${gone} ${gone} b`]);
    },
  );

  it("does the same in TypeScript", async () => {
    const { stage, server } = stageOf({ "server/main.lua": SERVER });
    const client = stage.addClient();
    await stage.settle(client.joined);
    const joined = client.join({ room: "b" });
    client.send("E_ASK", { n: 1 });
    await stage.advance(0.05);
    expect(client.send("E_ASK", { n: 90 })).toBe(NetError.E_DISCONNECTED);
    await stage.settle(joined);
    await stage.settle(client.request("E_ASK", { n: 2 }));
    expect(server.printed).toEqual(["b\t1", "b\t2"]);
  });

  it("calls each join's callback once, also for one that is replaced or refused", () => {
    const { client } = run(`Client:Join({ Room = "a" }, print) Client:Join({ Room = "\\0" }, print)`);
    expect(client).toEqual([
      `${NetError.E_DISCONNECTED} left`,
      expect.stringMatching(`^${NetError.E_REFUSED} a room's name`),
    ]);
  });

  it("sends what it had queued before os.exit, which no pcall stops", () => {
    const { client, server } = run(`function OnJoin()
      Client.Network:SendMessage(MessageEnum.E_ASK, { n = 1 })
      pcall(os.exit, 0)
      print("went on")
    end`);
    expect([client, server]).toEqual([[], ["main 1"]]);
  });

  it("says where a request was made outside a coroutine", () => {
    expect(() => run("\nClient.Network:Request(MessageEnum.E_ASK, {})")).toThrow(
      /^client\/main\.lua:2: Client\.Network:Request waits/,
    );
  });

  it("names the handler when a mistake is made in a tail call", () => {
    const { stage, server } = stageOf({
      "server/main.lua": `\n${ECHO.replace("reply(0, MessageEnum.E_ANSWER, message)", "return reply(0, 2, { m = 1 })")}`,
    });
    void stage
      .addClient()
      .request("E_ASK", {})
      .catch(() => undefined);
    stage.time.advance(1);
    expect(server.logs[0]).toMatch(/Note\.m: .*server\/main\.lua:2/s);
  });
});
