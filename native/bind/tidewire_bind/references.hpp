// Which userdata keeps which value alive. A userdata's table of references holds:
//   [value] = how many times it is held     [slot] = what a setter was last given
//   [Holders] = weak set of the userdata that hold this one     [Fields] = a Lua subclass's own fields

#pragma once

#include "state.hpp"

namespace tidewire::bind {

constexpr int Holders = 1;
constexpr int Fields = 2;

// Pushes the userdata's table of references, or nothing if it has none.
inline bool pushExistingReferences(lua_State* L, int index) {
  if (lua_getiuservalue(L, index, ReferencesValue) == LUA_TTABLE) return true;
  lua_pop(L, 1);
  return false;
}

// Pushes the userdata's table of references, and creates it if need be. Pushes nothing for plain data, which
// has no pointers and no destructor.
inline bool pushReferences(lua_State* L, int index) {
  const int type = lua_getiuservalue(L, index, ReferencesValue);
  if (type == LUA_TTABLE) return true;
  lua_pop(L, 1);
  if (type == LUA_TNONE) return false;
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, index, ReferencesValue);
  return true;
}

// Pushes the set of the userdata that hold this one, or nothing if there is none.
inline bool pushHolders(lua_State* L, int index) {
  if (!pushExistingReferences(L, index)) return false;
  const bool exists = lua_rawgeti(L, -1, Holders) == LUA_TTABLE;
  lua_remove(L, -2);
  if (!exists) lua_pop(L, 1);
  return exists;
}

// Adds a key to a set, or removes it. Removing never allocates.
inline void setMember(lua_State* L, int set, int key, bool isMember) {
  lua_pushvalue(L, key);
  if (isMember) lua_pushboolean(L, 1);
  else lua_pushnil(L);
  lua_rawset(L, set);
}

inline void setHolder(lua_State* L, State& state, int value, int holder, bool isHeld) {
  if (!state.boxAt(L, value) || !pushReferences(L, value)) return;
  if (lua_rawgeti(L, -1, Holders) != LUA_TTABLE) {
    lua_pop(L, 1);
    lua_newtable(L);
    pushRef(L, state.weakKeysRef);
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_rawseti(L, -3, Holders);
  }
  setMember(L, lua_gettop(L), holder, isHeld);
  lua_pop(L, 2);
}

// Changes how many times `holder` holds `value`. Both are absolute indices.
inline void addHolds(lua_State* L, State& state, int holder, int value, int change) {
  if (lua_isnil(L, value) || lua_rawequal(L, holder, value) || !pushReferences(L, holder)) return;
  lua_pushvalue(L, value);
  lua_pushvalue(L, value);
  lua_rawget(L, -3);
  const lua_Integer before = lua_tointeger(L, -1);
  const lua_Integer after = before + change;
  lua_pop(L, 1);
  if (after > 0) lua_pushinteger(L, after);
  else lua_pushnil(L);
  lua_rawset(L, -3);
  lua_pop(L, 1);
  if ((before > 0) != (after > 0)) setHolder(L, state, value, holder, after > 0);
}

// Pushes the last in the chain of owners, which may be the userdata itself.
inline void pushTopOwner(lua_State* L, int index) {
  lua_pushvalue(L, index);
  while (knownBox(L, -1).hasOwner) {
    lua_getiuservalue(L, -1, OwnerValue);
    lua_remove(L, -2);
  }
}

// An object that C++ owns or shares outlives its userdata. What the userdata holds must live as long as the
// object, so the userdata is anchored against collection.
inline void anchor(lua_State* L, State& state, int index) {
  Box& box = knownBox(L, index);
  if (box.isAnchored) return;
  if (box.storage == Storage::Shared) {
    pushRef(L, state.sharedRef);
    setMember(L, lua_gettop(L), index, true);
    lua_pop(L, 1);
  } else if (box.storage == Storage::Borrowed) {
    luaL_checkstack(L, WorkingSlots, nullptr);
    if (box.hasOwner) pushTopOwner(L, index);
    else pushRef(L, state.rootRef);
    addHolds(L, state, lua_gettop(L), index, 1);
    box.isAnchored = true;
    anchor(L, state, lua_gettop(L));
    lua_pop(L, 1);
  }
}

// Removes the userdata from every holder's references. This never allocates.
inline void dropHolds(lua_State* L, int index) {
  knownBox(L, index).isAnchored = false;
  if (!pushHolders(L, index)) return;
  const int holders = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, holders); lua_settop(L, holders + 1)) {
    if (pushExistingReferences(L, holders + 1)) setMember(L, lua_gettop(L), index, false);
    setMember(L, holders, holders + 1, false);
  }
  lua_pop(L, 1);
}

// Keeps the userdata at `owner` alive for the one at `index`, which with `diesWithIt` is dead once the owner
// is.
inline void setOwner(lua_State* L, int index, int owner, bool diesWithIt) {
  Box& box = knownBox(L, index);
  pushTopOwner(L, owner);
  const bool wouldLoop = lua_rawequal(L, -1, index);
  lua_pop(L, 1);
  if (wouldLoop || box.hasOwner) return;
  lua_pushvalue(L, owner);
  if (!lua_setiuservalue(L, index, OwnerValue)) return;
  box.hasOwner = true;
  if (diesWithIt) box.lifetimeOwner = &knownBox(L, owner);
}

inline void clearOwner(lua_State* L, int index) {
  Box& box = knownBox(L, index);
  box.hasOwner = false;
  box.lifetimeOwner = nullptr;
  lua_pushnil(L);
  lua_setiuservalue(L, index, OwnerValue);
}

}  // namespace tidewire::bind
