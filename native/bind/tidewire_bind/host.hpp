// What the program that embeds Lua calls, through the functions of the same names in a module's own header.

#pragma once

#include "module.hpp"
#include "objects.hpp"

namespace tidewire::bind {

// Loads the module if need be.
inline State& stateOf(lua_State* L, const Module& module) {
  luaL_checkstack(L, 2 * WorkingSlots, nullptr);
  open(L, module);
  pushLoaded(L, module, "state");
  State& state = *static_cast<State*>(lua_touserdata(L, -1));
  lua_pop(L, 2);
  return state;
}

template <class Codec, class From>
void pushFromHost(lua_State* L, const Module& module, From&& value) {
  Call call{L, stateOf(L, module), 0};
  Codec::push(call, std::forward<From>(value), {});
}

template <class C>
Object<C>* readForHost(lua_State* L, const Module& module, int index) {
  Call call{L, stateOf(L, module), 0};
  Pointer<C> pointer;
  return pointer.match(call, index) ? pointer.get(call) : nullptr;
}

inline void reportDestroyed(lua_State* L, const Module& module, int id, void* object) {
  InvalidationList(L, stateOf(L, module)).add(id, object);
}

}  // namespace tidewire::bind
