// Runs one scenario with a Lua state for each end, joined by native/tidewire_rpc.hpp.
// Arguments: the server's build, the client's build, the scenarios' folder, a file, a name, the clients' count.

#include <deque>

#include "../../../../lua/engine_rpc/tests/player.hpp"

namespace {

constexpr int kFrameMs = 10, kLongestMs = 90000;

const char* const kStart = R"(
  local write, Tidewire = print, require("Tidewire")
  function print(text)
    write(PART .. " " .. text)
  end
  Tidewire[PART == "0" and "StartDS" or "StartClient"]({
    Log = function(_, text)
      print("LOG " .. text:gsub("\n", " "))
    end,
  })
  Tick = Tidewire.Tick
)";

// The scenarios find their own lines by the file's name, which Lua would cut short in a long path.
const char* const kShortNames = R"(
  table.insert(package.searchers, 2, function(name)
    local file <close> = assert(io.open(assert(package.searchpath(name, package.path))))
    return assert(load(file:read("a"), "@" .. name .. ".lua"))
  end)
)";

int Disconnect(lua_State* L) {
  static_cast<Player*>(lua_touserdata(L, lua_upvalueindex(1)))->Disconnect();
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 7) Fail("expected six arguments");
  Wire wire(1);
  std::deque<State> ends;
  std::deque<Player> players;
  for (int part = 0; part <= std::atoi(argv[6]); part++) {
    State& end = ends.emplace_back(argv[part == 0 ? 1 : 2], argv[3]);
    end.SetString("PART", std::to_string(part));
    end.SetString("FILE", argv[4]);
    end.SetString("NAME", argv[5]);
    end.Run(kShortNames);
    end.Run(kStart);
    if (part > 0) {
      lua_pushlightuserdata(end.get(), &players.emplace_back(wire, ends.front(), end, 100 + part));
      lua_pushcclosure(end.get(), Disconnect, 1);
      lua_setglobal(end.get(), "Disconnect");
    }
    end.Run("require('harness').run(FILE, NAME, tonumber(PART))");
  }
  for (int now = 0; now <= kLongestMs; now += kFrameMs) {
    wire.SetTime(now);
    for (State& end : ends) end.Tick(now + 123456789);
    wire.DeliverDue();
  }
}
