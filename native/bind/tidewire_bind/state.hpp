// What a module keeps for each Lua state, and the header of every userdata.

#pragma once

#include <cstdint>
#include <cstdio>
#include <new>

#include "description.hpp"

namespace tidewire::bind {

struct State;

struct Class {
  const Scope* scope;
  int id;
  const void* metatable;
  int metatableRef;
  // A table with weak values, from the address of each object of this class, or of a subclass, to its
  // userdata.
  int indexRef;

  // The address of the base `target` within an object of this class, or null if it has no such base.
  void* cast(void* object, int target) const {
    if (target == id) return object;
    for (const Ancestor& ancestor : scope->ancestors) {
      if (ancestor.id == target) return ancestor.up(object);
    }
    return nullptr;
  }
};

enum class Storage : unsigned char { Borrowed, Inline, Heap, Shared };

// The user values of a userdata. A plain value has neither.
constexpr int OwnerValue = 1;
constexpr int ReferencesValue = 2;

struct Box {
  void* object = nullptr;
  Class* type = nullptr;
  // The owner whose destruction also invalidates this object. The user value `OwnerValue` keeps its Box
  // allocated.
  Box* lifetimeOwner = nullptr;
  union {
    const void* dynamicType = nullptr;
    std::shared_ptr<void>* share;
  };
  Storage storage = Storage::Borrowed;
  bool isConst = false;
  bool isDead = false;
  bool isIndexed = false;
  bool hasOwner = false;
  bool isAnchored = false;
  // Whether C++ has been given the object to keep.
  bool isHeld = false;
  bool isFinalizing = false;

  bool contains(const void* address) const {
    const auto offset = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(object);
    return offset < type->scope->traits.size;
  }

  bool isAlive() const {
    for (const Box* box = this; box; box = box->lifetimeOwner) {
      if (box->isDead) return false;
    }
    return true;
  }
};

// How C++ objects that may outlive the Lua state reach it. Null once it is closed.
using StateHandle = std::shared_ptr<State*>;

// The State lives in Lua's own memory and has no destructor, so it is still valid for the last finalizer in
// `lua_close`.
struct State {
  const Module* module;
  lua_State* main;
  Class* classes;
  // An open hash table of the classes, by the address of their metatables.
  Class** byMetatable;
  std::size_t mask;
  // The call whose C++ is running.
  Call* active;
  StateHandle* handle;
  // A userdata that lives as long as the state, and stands in for a receiver where there is none.
  int rootRef;
  // The shared objects whose userdata must live as long as C++ has a share.
  int sharedRef;
  int weakKeysRef;
  // From a `type_info` to the most derived class that is bound.
  int dynamicTypesRef;
  // Whether this Lua raises its errors as C++ exceptions.
  bool luaThrows;
  // Whether any class names objects that go with its own.
  bool hasContents;
  void (*onError)(const char* message);

  Class** slotOf(const void* metatable) const {
    std::size_t slot = (reinterpret_cast<std::uintptr_t>(metatable) >> 4) * 40503u;
    while (byMetatable[slot & mask] && byMetatable[slot & mask]->metatable != metatable) slot++;
    return &byMetatable[slot & mask];
  }

  // Only the metatable proves that a userdata is ours: another library's may hold any bytes.
  Box* boxAt(lua_State* L, int index) const {
    void* memory = lua_touserdata(L, index);
    if (!memory || !lua_getmetatable(L, index)) return nullptr;
    const void* metatable = lua_topointer(L, -1);
    lua_pop(L, 1);
    return *slotOf(metatable) ? static_cast<Box*>(memory) : nullptr;
  }
};

inline void pushRef(lua_State* L, int ref) { lua_rawgeti(L, LUA_REGISTRYINDEX, ref); }

// Returns the Box of a value that is known to be one of this module's userdata.
inline Box& knownBox(lua_State* L, int index) { return *static_cast<Box*>(lua_touserdata(L, index)); }

inline void setClass(lua_State* L, int index, Class& type) {
  knownBox(L, index).type = &type;
  pushRef(L, type.metatableRef);
  lua_setmetatable(L, index < 0 ? index - 1 : index);
}

inline Box& newBox(lua_State* L, std::size_t extraBytes, int userValues) {
  return *::new (lua_newuserdatauv(L, sizeof(Box) + extraBytes, userValues)) Box;
}

// The most stack that one step of the runtime takes, beyond the values that it leaves there.
constexpr int WorkingSlots = 12;

}  // namespace tidewire::bind
