// The floor: it checks nothing, tracks no identity and keeps no owner alive.

#include <initializer_list>
#include <lua.hpp>
#include <new>

#include "subject.hpp"

namespace {

template <class T>
T& self(lua_State* L, int index = 1) {
  return *static_cast<T*>(lua_touserdata(L, index));
}

// The upvalue is the new object's metatable.
template <class T>
int push(lua_State* L, const T& value) {
  new (lua_newuserdatauv(L, sizeof(T), 0)) T(value);
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_setmetatable(L, -2);
  return 1;
}

double& field(lua_State* L) { return *lua_tostring(L, 2) == 'x' ? self<Vec>(L).x : self<Vec>(L).y; }

int move(lua_State* L) {
  Player& player = self<Player>(L);
  if (lua_gettop(L) == 3) lua_pushnumber(L, player.move(lua_tonumber(L, 2), lua_tonumber(L, 3)));
  else if (lua_isuserdata(L, 2)) lua_pushnumber(L, player.move(self<Vec>(L, 2)));
  else lua_pushnumber(L, player.move(lua_tonumber(L, 2)));
  return 1;
}

void set(lua_State* L, int table, const char* name, lua_CFunction function, int upvalue = 0) {
  if (upvalue) lua_pushvalue(L, upvalue);
  lua_pushcclosure(L, function, upvalue ? 1 : 0);
  lua_setfield(L, table, name);
}

}  // namespace

extern "C" int luaopen_subject(lua_State* state) {
  enum { VecTable = 1, EntityTable, PlayerTable, Module };
  lua_settop(state, 0);
  for (int table = VecTable; table <= Module; table++) lua_newtable(state);
  for (int table : {EntityTable, PlayerTable}) {
    lua_pushvalue(state, table);
    lua_setfield(state, table, "__index");
  }
  set(state, VecTable, "__index", [](lua_State* L) { return lua_pushnumber(L, field(L)), 1; });
  set(state, VecTable, "__newindex", [](lua_State* L) { return field(L) = lua_tonumber(L, 3), 0; });
  set(state, EntityTable, "id", [](lua_State* L) { return lua_pushinteger(L, self<Entity*>(L)->id()), 1; });
  set(state, PlayerTable, "id", [](lua_State* L) { return lua_pushinteger(L, self<Player>(L).id()), 1; });
  set(state, PlayerTable, "heal", [](lua_State* L) {
    return lua_pushinteger(L, self<Player>(L).heal(static_cast<int>(lua_tointeger(L, 2)))), 1;
  });
  set(state, PlayerTable, "move", move);
  set(
      state, PlayerTable, "position", [](lua_State* L) { return push(L, self<Player>(L).position()); },
      VecTable);
  set(
      state, PlayerTable, "target", [](lua_State* L) { return push(L, self<Player>(L).target()); },
      EntityTable);
  set(
      state, PlayerTable, "stranger", [](lua_State* L) { return push(L, self<Player>(L).stranger()); },
      EntityTable);
  set(
      state, Module, "Vec", [](lua_State* L) { return push(L, Vec(lua_tonumber(L, 1), lua_tonumber(L, 2))); },
      VecTable);
  set(state, Module, "Player", [](lua_State* L) { return push(L, Player()); }, PlayerTable);
  return 1;
}
