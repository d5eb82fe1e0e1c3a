// Tests of native/tidewire_rpc.hpp. Arguments: a build of the library, and a test's name.

#include <deque>
#include <map>
#include <stdexcept>
#include <vector>

#include "player.hpp"

#define EXPECT(condition) ((condition) ? void() : Fail("line " + std::to_string(__LINE__) + ": " #condition))

namespace {

using tidewire::Component;
using tidewire::Rpcs;
using namespace std::string_literals;

const char* build;

bool FailsWith(const tidewire::Result& result, const char* text) {
  return !result && result.Error.find(text) != std::string::npos;
}

// Binds the component to the global `object`, and defines `raises(text, fn, ...)`.
void BindPlain(State& state, Component& component) {
  state.Run(R"(
    object = {}
    function raises(text, fn, ...)
      local ok, problem = pcall(fn, object, ...)
      assert(not ok and problem:find(text, 1, true), problem)
    end)");
  lua_getglobal(state.get(), "object");
  Check(component.Bind(state.get()));
}

void Start(State& state, const std::string& side) {
  state.Run("local Tidewire = require('Tidewire') Tick = Tidewire.Tick Tidewire.Start" + side + "()");
}

void Bytes() {
  State state(build);
  std::vector<std::string> sent;
  Rpcs rpcs;
  rpcs.Request = [&](int32_t, int32_t, std::string_view bytes) { sent.emplace_back(bytes); };
  Component component(rpcs);
  BindPlain(state, component);
  state.Run(R"(
    assert(object.S2C_RspMessageWithBytes == nil and object.S2C_NtfMessageWithBytes == nil)
    object:C2S_ReqMessageWithBytes(1, 2, "a\0\255")
    object:C2S_ReqMessageWithBytes(1, 2, "")
    object:C2S_ReqMessageWithBytes(1, 2)
    heard = ""
    function object:S2C_NtfMessageWithBytes_Lua(id, bytes) heard = heard .. id .. "<" .. bytes .. ">" end
    function object:S2C_NtfMessageWithBytes_UnReliable_Lua(id, bytes) heard = heard .. id .. "[" .. bytes .. "]" end)");
  EXPECT((sent == std::vector{"a\0\xff"s, ""s, ""s}));
  Check(component.OnPush(-1, false, "\0b"s));
  Check(component.OnPush(2, true, {}));
  state.Run(R"(assert(heard == "-1<\0b>2[]"))");
}

void Numbers() {
  State state(build);
  std::vector<int32_t> sent;
  Rpcs rpcs;
  rpcs.Reply = [&](int32_t id, int32_t replyId, int32_t error, std::string_view) {
    sent.insert(sent.end(), {id, replyId, error});
  };
  Component component(rpcs);
  BindPlain(state, component);
  state.Run(R"(
    local reply = object.S2C_RspMessageWithBytes
    reply(object, 3.0, 2147483647, -2147483648)
    raises("not an int32", reply, 2147483648, 1, 0)
    raises("not an int32", reply, 1, 1, -2147483649)
    raises("no integer representation", reply, 1, 1.5, 0)
    raises("number expected", reply, "1", 1, 0)
    raises("number expected", reply, 1, 1)
    raises("string expected", reply, 1, 1, 0, 5))");
  EXPECT((sent == std::vector<int32_t>{3, INT32_MAX, INT32_MIN}));
}

void Errors() {
  State state(build);
  Component component({});
  EXPECT(FailsWith(component.BeginPlay(), "no Lua object"));
  EXPECT(FailsWith(component.Create(state.get(), "Missing"), "'Missing' not found"));
  BindPlain(state, component);
  EXPECT(FailsWith(component.Create(state.get()), "has a Lua object already"));
  EXPECT(FailsWith(component.EndPlay(), "has no ReceiveEndPlay"));
  state.Run("function object:ReceiveBeginPlay() error('in a script') end function object:ReceiveEndPlay() error({}) end");
  EXPECT(FailsWith(component.BeginPlay(), "in a script\nstack traceback:"));
  EXPECT(FailsWith(component.EndPlay(), "table: "));
  state.Run("setmetatable(object, { __newindex = function() error('sealed') end })");
  EXPECT(FailsWith(component.SetUid(1), "sealed"));
  EXPECT(lua_gettop(state.get()) == 0);
}

void Exceptions() {
#ifdef __cpp_exceptions
  State state(build);
  Rpcs rpcs;
  rpcs.Push = [](int32_t id, bool, std::string_view) {
    if (id == 1) throw std::runtime_error("no connection " + std::string(1000, '.'));
    throw id;
  };
  Component component(rpcs);
  BindPlain(state, component);
  state.Run(R"(
    raises("threw: no connection", object.S2C_NtfMessageWithBytes, 1)
    raises("threw: an unknown exception", object.S2C_NtfMessageWithBytes, 2))");
#endif
}

void Lifetimes() {
  auto state = std::make_unique<State>(build);
  std::unique_ptr<Component> doomed;
  std::string seen;
  Rpcs rpcs;
  rpcs.Request = [&, captured = std::string(100, 'x')](int32_t, int32_t, std::string_view) {
    doomed.reset();
    seen = captured;
  };
  doomed = std::make_unique<Component>(rpcs);
  BindPlain(*state, *doomed);
  state->Run("function object:ReceiveBeginPlay() self:C2S_ReqMessageWithBytes(1, 0) collectgarbage() end");
  Check(doomed->BeginPlay());
  EXPECT(seen.size() == 100);
  state->Run(R"(
    raises("has been destroyed", object.C2S_ReqMessageWithBytes, 1, 0)
    local weak = setmetatable({ object }, { __mode = "v" })
    object = nil
    collectgarbage() collectgarbage()
    assert(weak[1] == nil))");

  Component survivor({});
  Check(survivor.Create(lua_newthread(state->get())));
  lua_pop(state->get(), 1);
  state->Run("collectgarbage()");
  Check(survivor.SetUid(1));
  state.reset();
  EXPECT(FailsWith(survivor.EndPlay(), "its state is closed"));
}

void ListenServer() {
  State state(build);
  Start(state, "DS");
  Start(state, "Client");
  Component host({
      [&](int32_t id, int32_t replyId, std::string_view bytes) { Check(host.OnRequest(id, replyId, bytes)); },
      [&](int32_t id, int32_t replyId, int32_t error, std::string_view bytes) {
        Check(host.OnReply(id, replyId, error, bytes));
      },
      [&](int32_t id, bool unreliable, std::string_view bytes) { Check(host.OnPush(id, unreliable, bytes)); },
  });
  Check(host.Create(state.get()));
  Check(host.BeginPlay());
  Check(host.SetUid(7));
  state.Run(R"(
    DS.Network:RegisterMessage(1, nil, function(_, uid, message, reply) reply(0, 2, { n = message.n + uid }) end)
    total = 0
    Async(function()
      for _ = 1, 500 do total = select(2, Client.Network:Request(1, { n = total })).n end
    end))");
  for (int frame = 0; frame < 500; frame++) state.Tick(frame);
  state.Run("assert(total == 3500, total)");
}

void LossyPushes() {
  Wire wire(42);
  State server(build);
  Start(server, "DS");
  std::deque<State> clients;
  std::deque<Player> players;
  for (int32_t uid = 1; uid <= 4; uid++) {
    State& client = clients.emplace_back(build);
    Start(client, "Client");
    players.emplace_back(wire, server, client, uid);
    client.Run(R"(
      heard, sure, answers = {}, {}, {}
      Client.Network:RegisterMessage(3, heard, function(list, message) table.insert(list, message.n) end)
      Client.Network:RegisterMessage(2, sure, function(list, message) table.insert(list, message.n) end)
      for n = 1, 20 do
        Client.Network:SendMessage(1, { n = n }, function(_, reply) table.insert(answers, reply.n) end)
      end)");
  }
  server.Run(R"(
    DS.Network:RegisterMessage(1, nil, function(_, _, message, reply) reply(0, 2, message) end)
    Async(function()
      for n = 1, 200 do
        DS.Network:BroadcastMessage(3, { n = n }, true)
        DS.Network:BroadcastMessage(2, { n = n })
        Wait(0.01)
      end
    end))");
  for (int now = 0; now < 5000; now += 10) {
    wire.SetTime(now);
    server.Tick(now);
    for (State& client : clients) client.Tick(now);
    wire.DeliverDue();
  }
  for (State& client : clients) {
    client.Run(R"(
      for n = 1, 200 do assert(sure[n] == n and (n > 20 or answers[n] == n)) end
      local seen, late = {}, 0
      for index, n in ipairs(heard) do
        assert(not seen[n])
        seen[n], late = true, late + (n < (heard[index - 1] or 0) and 1 or 0)
      end
      assert(#sure == 200 and #heard > 100 and #heard < 200 and late > 0))");
  }
}

const std::map<std::string, void (*)()> kTests = {
    {"bytes cross by length, and nil is empty", Bytes},
    {"only int32 reaches the engine", Numbers},
    {"a Lua error becomes a result", Errors},
    {"an exception becomes a Lua error", Exceptions},
    {"the component and its state may go in either order", Lifetimes},
    {"a listen server delivers inside the call", ListenServer},
    {"unreliable pushes get lost and come late, and the rest stays in order", LossyPushes},
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) Fail("expected two arguments");
  build = argv[1];
  kTests.at(argv[2])();
  std::puts("passed");
}
