// Explains why a table was refused. Each reason continues a sentence about the table: `["a"][2] is string`,
// or ` has the key "x"`.

#pragma once

#include "call.hpp"

namespace tidewire::bind {

// Pops the reason and records it for the table. Each overload may give one. An overload that failed at the
// first item is the least likely to be meant, so its reason replaces no other.
inline void recordReason(Call& call, int table, bool isUnlikely) {
  const bool isKept = pushReason(call, table) && isUnlikely;
  lua_pop(call.L, 1);
  if (isKept) return lua_pop(call.L, 1);
  lua_pushvalue(call.L, table);
  lua_insert(call.L, -2);
  lua_rawset(call.L, call.reasons);
}

// Pushes a key as a script writes it. It is never converted in place, which would confuse `lua_next`.
inline void pushKeyText(Call& call, int key) {
  lua_State* L = call.L;
  if (lua_type(L, key) == LUA_TSTRING) lua_pushfstring(L, "\"%s\"", lua_tostring(L, key));
  else if (lua_isinteger(L, key)) lua_pushfstring(L, "%I", lua_tointeger(L, key));
  else describe(call, key);
}

// Records that the value on top of the stack was refused. The value and the key below it stay there.
inline void recordBadItem(Call& call, int table, bool isFirst) {
  lua_State* L = call.L;
  const int value = lua_gettop(L);
  lua_pushliteral(L, "[");
  pushKeyText(call, value - 1);
  lua_pushliteral(L, "]");
  const bool isNested = pushReason(call, value);
  if (!isNested) {
    lua_pop(L, 1);
    lua_pushliteral(L, " is ");
    describe(call, value);
  }
  lua_concat(L, lua_gettop(L) - value);
  recordReason(call, table, isFirst && !isNested);
}

// Records that the key below the top of the stack was refused.
inline void recordBadKey(Call& call, int table) {
  lua_pushliteral(call.L, " has the key ");
  pushKeyText(call, lua_gettop(call.L) - 2);
  lua_concat(call.L, 2);
  recordReason(call, table, true);
}

inline void recordBadLength(Call& call, int table) {
  lua_pushfstring(call.L, " has the length %I", static_cast<lua_Integer>(lua_rawlen(call.L, table)));
  recordReason(call, table, false);
}

}  // namespace tidewire::bind
