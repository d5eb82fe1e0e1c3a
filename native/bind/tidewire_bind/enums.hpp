// An enum's values are integers, unless an overload could then not be told from one that takes a number. The
// values of such a typed enum are userdata, one for each number, and Lua's operators treat them as integers.

#pragma once

#include "ownership.hpp"

namespace tidewire::bind {

inline lua_Integer& enumNumber(Box& box) { return *reinterpret_cast<lua_Integer*>(&box + 1); }

// The typed enum value at `index`, or null.
inline Box* enumAt(const State& state, lua_State* L, int index) {
  Box* box = state.boxAt(L, index);
  return box && box->type->scope->traits.layout == Layout::Enum ? box : nullptr;
}

inline void pushEnum(lua_State* L, Class& type, lua_Integer number) {
  pushRef(L, type.indexRef);
  if (lua_rawgeti(L, -1, number) == LUA_TNIL) {
    lua_pop(L, 1);
    Box& box = newBox(L, sizeof(lua_Integer), 0);
    box.isIndexed = true;
    ::new (&box + 1) lua_Integer(number);
    setClass(L, -1, type);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, number);
  }
  lua_remove(L, -2);
}

// The functions below have the enum's `Class` and its `State` as their upvalues.

// Replaces each typed enum value among the arguments with its integer.
inline void enumsToIntegers(lua_State* L) {
  const State& state = *static_cast<State*>(lua_touserdata(L, lua_upvalueindex(2)));
  for (int index = 1; index <= lua_gettop(L); index++) {
    Box* box = enumAt(state, L, index);
    if (!box) continue;
    lua_pushinteger(L, enumNumber(*box));
    lua_replace(L, index);
  }
}

template <int Operator>
int enumArithmetic(lua_State* L) {
  enumsToIntegers(L);
  lua_arith(L, Operator);
  return 1;
}

template <int Operator>
int enumComparison(lua_State* L) {
  enumsToIntegers(L);
  lua_pushboolean(L, lua_compare(L, 1, 2, Operator));
  return 1;
}

inline int enumConcat(lua_State* L) {
  enumsToIntegers(L);
  lua_concat(L, 2);
  return 1;
}

inline int enumToString(lua_State* L) {
  enumsToIntegers(L);
  luaL_tolstring(L, 1, nullptr);
  return 1;
}

// `Enum(number)`, which is how a mix of flags becomes a value of the enum again.
inline int enumFromInteger(lua_State* L) {
  enumsToIntegers(L);
  pushEnum(L, *static_cast<Class*>(lua_touserdata(L, lua_upvalueindex(1))), luaL_checkinteger(L, 2));
  return 1;
}

inline constexpr luaL_Reg EnumMetamethods[] = {
    {"__add", enumArithmetic<LUA_OPADD>},   {"__sub", enumArithmetic<LUA_OPSUB>},
    {"__mul", enumArithmetic<LUA_OPMUL>},   {"__div", enumArithmetic<LUA_OPDIV>},
    {"__idiv", enumArithmetic<LUA_OPIDIV>}, {"__mod", enumArithmetic<LUA_OPMOD>},
    {"__unm", enumArithmetic<LUA_OPUNM>},   {"__bnot", enumArithmetic<LUA_OPBNOT>},
    {"__band", enumArithmetic<LUA_OPBAND>}, {"__bor", enumArithmetic<LUA_OPBOR>},
    {"__bxor", enumArithmetic<LUA_OPBXOR>}, {"__shl", enumArithmetic<LUA_OPSHL>},
    {"__shr", enumArithmetic<LUA_OPSHR>},   {"__lt", enumComparison<LUA_OPLT>},
    {"__le", enumComparison<LUA_OPLE>},     {"__concat", enumConcat},
    {"__tostring", enumToString},           {nullptr, nullptr},
};

inline constexpr luaL_Reg EnumTableMetamethods[] = {{"__call", enumFromInteger}, {nullptr, nullptr}};

}  // namespace tidewire::bind
