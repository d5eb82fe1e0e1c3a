// Runs a Lua file with the module that the macro MODULE names.

#include <cstdio>
#include <lua.hpp>

#define JOIN(a, b) a##b
#define NAMESPACE(module) JOIN(module, _lua)

namespace NAMESPACE(MODULE) {
void Register(lua_State* L);
}

int main(int, char** arguments) {
  lua_State* L = luaL_newstate();
  luaL_openlibs(L);
  NAMESPACE(MODULE)::Register(L);
  lua_gc(L, LUA_GCINC, 1, 1000, 0);
  const bool failed = luaL_dofile(L, arguments[1]);
  if (failed) std::fprintf(stderr, "%s\n", lua_tostring(L, -1));
  lua_close(L);
  return failed;
}
