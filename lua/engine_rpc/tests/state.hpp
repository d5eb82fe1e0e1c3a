// What the C++ test programs share.

#pragma once

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "tidewire_rpc.hpp"

[[noreturn]] inline void Fail(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::exit(1);
}

inline void Check(const tidewire::Result& result) {
  if (!result) Fail(result.Error);
}

// A Lua state whose `require` looks in one folder, and then in another if there is one.
class State {
 public:
  explicit State(const std::string& folder, const std::string& other = "") {
    luaL_openlibs(get());
    SetString("PATH", folder + "/?.lua;" + (other.empty() ? "" : other + "/?.lua"));
    Run("package.path = PATH");
  }

  lua_State* get() const { return state_.get(); }

  void SetString(const char* global, const std::string& value) {
    lua_pushlstring(get(), value.data(), value.size());
    lua_setglobal(get(), global);
  }

  void Run(const std::string& code) {
    if (luaL_dostring(get(), code.c_str()) != LUA_OK) Fail(lua_tostring(get(), -1));
    ExpectEmptyStack();
  }

  // Calls the global `Tick`.
  void Tick(lua_Integer milliseconds) {
    ExpectEmptyStack();
    lua_getglobal(get(), "Tick");
    lua_pushinteger(get(), milliseconds);
    if (lua_pcall(get(), 1, 0, 0) != LUA_OK) Fail(lua_tostring(get(), -1));
  }

 private:
  void ExpectEmptyStack() const {
    if (lua_gettop(get()) != 0) Fail("something was left on the Lua stack");
  }

  std::unique_ptr<lua_State, decltype(&lua_close)> state_{luaL_newstate(), lua_close};
};
