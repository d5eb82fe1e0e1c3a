// Reading and assigning on objects and on the tables of classes. In the table of members that is their first
// upvalue, a light userdata is a field's `Entry`. The second upvalue is the `Scope`.

#pragma once

#include "ownership.hpp"

namespace tidewire::bind {

// The keys of `operator[]` in the table of members.
constexpr const char* GetItem = "[]";
constexpr const char* SetItem = "[]=";

inline const char* scopeName(lua_State* L) {
  return static_cast<const Scope*>(lua_touserdata(L, lua_upvalueindex(2)))->name;
}

inline int pushMember(lua_State* L) {
  lua_pushvalue(L, 2);
  return lua_rawget(L, lua_upvalueindex(1));
}

inline int runOnMember(lua_State* L, bool isAssignment) {
  const Entry& entry = *static_cast<Entry*>(lua_touserdata(L, -1));
  if (!isAssignment) return run(L, entry, entry.member->wrapper, 2);
  if (entry.member->assign) return run(L, entry, entry.member->assign, 3);
  return luaL_error(L, "%s.%s is read-only", entry.scope->name, entry.member->name);
}

inline bool pushOperator(lua_State* L, const char* key) {
  return lua_getfield(L, lua_upvalueindex(1), key) == LUA_TLIGHTUSERDATA;
}

inline int readMember(lua_State* L) {
  const int type = pushMember(L);
  if (type == LUA_TLIGHTUSERDATA) return runOnMember(L, false);
  if (type != LUA_TNIL || !pushOperator(L, GetItem)) return 1;
  const Entry& entry = *static_cast<Entry*>(lua_touserdata(L, -1));
  if (lua_type(L, 2) != LUA_TSTRING) return run(L, entry, entry.member->wrapper, 2);
  // A name that `operator[]` does not take is only a member that is not there.
  return tryToRun(L, entry, entry.member->wrapper, 2) > 0;
}

inline int assignMember(lua_State* L) {
  const int type = pushMember(L);
  if (type == LUA_TLIGHTUSERDATA) return runOnMember(L, true);
  // A method cannot be assigned, so its name is as good a key as any other.
  if (pushOperator(L, SetItem)) {
    const Entry& entry = *static_cast<Entry*>(lua_touserdata(L, -1));
    if (lua_type(L, 2) != LUA_TSTRING) return run(L, entry, entry.member->wrapper, 3);
    if (tryToRun(L, entry, entry.member->wrapper, 3) == 0) return 0;
  }
  return luaL_error(L, "%s has no field '%s' that takes this value", scopeName(L),
                    luaL_tolstring(L, 2, nullptr));
}

// A script may add what it likes to the table of a class or a namespace.
inline int assignStatic(lua_State* L) {
  if (pushMember(L) == LUA_TLIGHTUSERDATA) return runOnMember(L, true);
  lua_settop(L, 3);
  lua_rawset(L, 1);
  return 0;
}

inline void pushFields(lua_State* L) {
  lua_getiuservalue(L, 1, ReferencesValue);
  lua_rawgeti(L, -1, Fields);
  lua_pushvalue(L, 2);
}

inline int readSubclassMember(lua_State* L) {
  if (pushMember(L) == LUA_TLIGHTUSERDATA) return runOnMember(L, false);
  pushFields(L);
  return lua_gettable(L, -2) != LUA_TNIL ? 1 : readMember(L);
}

inline int assignSubclassMember(lua_State* L) {
  if (pushMember(L) == LUA_TLIGHTUSERDATA) return runOnMember(L, true);
  pushFields(L);
  lua_pushvalue(L, 3);
  lua_rawset(L, -3);
  return 0;
}

inline int unequal(Call& call) {
  if (!call.allowsConstruction) return Mismatch;
  lua_pushboolean(call.L, 0);
  return 1;
}

inline int toString(lua_State* L) {
  const Box& box = knownBox(L, 1);
  lua_pushfstring(L, box.isAlive() ? "%s: %p" : "%s: destroyed", box.type->scope->name, box.object);
  return 1;
}

inline int refuseConstruction(lua_State* L) {
  return luaL_error(L, "%s cannot be constructed: it is abstract, or has no public constructor that is bound",
                    scopeName(L));
}

// `Base:Extend(methods)`. The upvalue is the constructor of the subclass that calls Lua.
inline int extend(lua_State* L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  if (lua_isnoneornil(L, 2)) {
    lua_settop(L, 1);
    lua_newtable(L);
  }
  luaL_checktype(L, 2, LUA_TTABLE);
  lua_settop(L, 2);
  lua_createtable(L, 0, 2);
  lua_pushvalue(L, 1);
  lua_setfield(L, 3, "__index");
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_setfield(L, 3, "__call");
  lua_setmetatable(L, 2);
  return 1;
}

}  // namespace tidewire::bind
