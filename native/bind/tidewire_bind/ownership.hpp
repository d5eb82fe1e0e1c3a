// What a call does to the lifetimes of its arguments and results, and the finalizer of the objects that Lua
// owns.

#pragma once

#include <initializer_list>

#include "identity.hpp"

namespace tidewire::bind {

// The receiver of a function that has no object.
constexpr int NoReceiver = 0;

// The object that a factory has just pushed, unless it gave none.
inline int resultReceiver(Call& call) { return lua_isuserdata(call.L, -1) ? lua_gettop(call.L) : NoReceiver; }

// Visits a value, or if it is a table each value within it.
template <class Visit>
void eachLeaf(lua_State* L, int index, Visit&& visit) {
  if (!lua_istable(L, index)) return visit(index);
  luaL_checkstack(L, WorkingSlots, nullptr);
  const int top = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, index); lua_settop(L, top + 1)) {
    eachLeaf(L, top + 1, visit);
    eachLeaf(L, top + 2, visit);
  }
}

// Adds an argument to the index, because C++ is about to get its address and may return it at any time.
inline void indexArgument(Call& call, const Box* box, int index) {
  if (!box || box->isIndexed) return;
  call.leave();
  addToIndex(call.L, call.state, index);
  call.enter();
}

inline int pushReceiver(Call& call, int receiver) {
  luaL_checkstack(call.L, 2 * WorkingSlots, nullptr);
  if (receiver == NoReceiver || lua_isnil(call.L, receiver)) pushRef(call.L, call.state.rootRef);
  else lua_pushvalue(call.L, receiver);
  return lua_gettop(call.L);
}

// Whether C++ can point into this value.
inline bool isHoldable(lua_State* L, int index) {
  return lua_type(L, index) == LUA_TUSERDATA || lua_type(L, index) == LUA_TSTRING;
}

inline void hold(Call& call, int holder, int value, int change) {
  if (!isHoldable(call.L, value)) return;
  const Box* box = call.state.boxAt(call.L, value);
  if (box && !box->isIndexed) addToIndex(call.L, call.state, value);
  addHolds(call.L, call.state, holder, value, change);
}

// For a pointer that C++ has probably stored: later calls must pass the same address, and no scratch copy.
inline void markHeld(Box* box) {
  if (box) box->isHeld = true;
}

// The argument lives as long as the receiver.
inline void keep(Call& call, int receiver, int argument) {
  if (lua_isnil(call.L, argument)) return;
  const int holder = pushReceiver(call, receiver);
  eachLeaf(call.L, argument, [&](int leaf) { hold(call, holder, leaf, 1); });
  anchor(call.L, call.state, holder);
  lua_pop(call.L, 1);
}

// The argument lives as long as the receiver, or until another takes its slot.
inline void keepInSlot(Call& call, int receiver, int argument, const void* slot) {
  lua_State* L = call.L;
  const int holder = pushReceiver(call, receiver);
  if (pushReferences(L, holder)) {
    const int references = holder + 1;
    lua_rawgetp(L, references, slot);
    if (lua_istable(L, argument)) {
      // A copy, because the script may change its table afterwards.
      lua_newtable(L);
      lua_Integer size = 0;
      eachLeaf(L, argument, [&](int leaf) {
        lua_pushvalue(L, leaf);
        lua_rawseti(L, references + 2, ++size);
      });
    } else {
      lua_pushvalue(L, argument);
    }
    if (!lua_rawequal(L, references + 1, references + 2)) {
      eachLeaf(L, references + 2, [&](int leaf) { hold(call, holder, leaf, 1); });
      eachLeaf(L, references + 1, [&](int leaf) { hold(call, holder, leaf, -1); });
      lua_rawsetp(L, references, slot);
      anchor(L, call.state, holder);
    }
  }
  lua_settop(L, holder - 1);
}

// Appends what the fields and setters of the userdata at `index` were last given.
inline void appendSlots(lua_State* L, int list, int index) {
  if (!pushExistingReferences(L, index)) return;
  const int references = lua_gettop(L);
  for (lua_pushnil(L); lua_next(L, references); lua_settop(L, references + 1)) {
    if (lua_islightuserdata(L, references + 1))
      lua_rawseti(L, list, static_cast<lua_Integer>(lua_rawlen(L, list)) + 1);
  }
  lua_pop(L, 1);
}

// Pushes a list of the argument and of what it points to now, which a copy of it goes on pointing to.
inline int pushWithPointees(Call& call, int argument) {
  lua_State* L = call.L;
  luaL_checkstack(L, WorkingSlots, nullptr);
  lua_newtable(L);
  const int list = lua_gettop(L);
  lua_pushvalue(L, argument);
  lua_rawseti(L, list, 1);
  const Box* whole = call.state.boxAt(L, argument);
  if (!whole) return list;
  appendSlots(L, list, argument);
  // The members that have been assigned are held by the last of the owners.
  pushTopOwner(L, argument);
  if (pushExistingReferences(L, list + 1)) {
    for (lua_pushnil(L); lua_next(L, list + 2); lua_settop(L, list + 3)) {
      const Box* part = call.state.boxAt(L, list + 3);
      if (part && part != whole && whole->contains(part->object)) appendSlots(L, list, list + 3);
    }
  }
  lua_settop(L, list);
  return list;
}

inline void keepCopy(Call& call, int receiver, int argument) {
  keep(call, receiver, pushWithPointees(call, argument));
  lua_pop(call.L, 1);
}

inline void keepCopyInSlot(Call& call, int receiver, int argument, const void* slot) {
  keepInSlot(call, receiver, pushWithPointees(call, argument), slot);
  lua_pop(call.L, 1);
}

// The result on top may belong to any of these arguments, so it keeps them all alive. A result that already
// has references was returned before, and keeps those.
inline void keepForResult(Call& call, std::initializer_list<int> arguments) {
  const int result = lua_gettop(call.L);
  const Box* box = call.state.boxAt(call.L, result);
  if (!box || box->storage != Storage::Borrowed) return;
  luaL_checkstack(call.L, WorkingSlots, nullptr);
  if (pushExistingReferences(call.L, result)) return lua_pop(call.L, 1);
  for (const int argument : arguments) hold(call, result, argument, 1);
}

inline void release(Call& call, int receiver, int argument) {
  const int holder = pushReceiver(call, receiver);
  if (call.state.boxAt(call.L, argument) && pushExistingReferences(call.L, holder)) {
    setMember(call.L, holder + 1, argument, false);
    setHolder(call.L, call.state, argument, holder, false);
  }
  lua_settop(call.L, holder - 1);
}

// Runs after C++ has taken ownership of an argument. The argument, and whatever it holds, now lives as long
// as the receiver.
inline void transfer(Call& call, int receiver, int argument) {
  lua_State* L = call.L;
  eachLeaf(L, argument, [&](int leaf) {
    if (!call.state.boxAt(L, leaf)) return;
    clearOwner(L, leaf);
    if (receiver != NoReceiver && !lua_isnil(L, receiver)) setOwner(L, leaf, receiver, true);
    if (!pushExistingReferences(L, leaf)) return;
    lua_pop(L, 1);
    anchor(L, call.state, leaf);
  });
}

// Where a result came from.
struct Origin {
  // The argument that it may point into, or 0.
  int owner = 0;
  // For a callback's argument: a userdata made for it is dead once the callback returns.
  bool* expires = nullptr;
};

inline int argumentContaining(Call& call, const void* object) {
  for (int index = 1; index <= call.count; index++) {
    const Box* box = call.state.boxAt(call.L, index);
    if (box && box->contains(object)) return index;
  }
  return 0;
}

// Gives the userdata on top an owner: the argument that it came from. A reference is invalid once that
// argument is. A pointer may instead lead to a sibling or a parent, so it depends only on the last owner in
// the chain, and only if Lua frees that one.
inline void attachToOwner(Call& call, Box& box, int owner, bool isView) {
  lua_State* L = call.L;
  const int index = lua_gettop(L);
  if (const int around = box.storage == Storage::Borrowed ? argumentContaining(call, box.object) : 0) {
    return setOwner(L, index, around, true);
  }
  const Box* source = call.state.boxAt(L, owner);
  if (!source) return;
  // A step along a list must not hold every earlier step.
  const bool isStep = source->type == box.type && source->hasOwner;
  if (isView && !isStep) return setOwner(L, index, owner, true);
  if (isView) lua_getiuservalue(L, owner, OwnerValue);
  else pushTopOwner(L, owner);
  setOwner(L, index, index + 1, isView || knownBox(L, -1).storage != Storage::Borrowed);
  lua_pop(L, 1);
}

inline void pushBorrowed(Call& call, int id, void* object, bool isConst, bool isView, Origin origin) {
  if (!object) return lua_pushnil(call.L);
  const auto [box, isNew] = pushObject(call, id, object, isConst);
  if (origin.expires) *origin.expires = isNew;
  if (origin.owner && box.storage == Storage::Borrowed && !box.hasOwner)
    attachToOwner(call, box, origin.owner, isView);
}

// Makes the userdata on top the owner of its object, or one of them.
inline void takeOwnership(lua_State* L, Box& box, Storage storage) {
  if (box.isAnchored) dropHolds(L, lua_gettop(L));
  clearOwner(L, lua_gettop(L));
  box.storage = storage;
}

inline void removeObject(State& state, Class& type, void* object) {
  if (type.scope->traits.remove) return type.scope->traits.remove(object);
  for (const Ancestor& ancestor : type.scope->ancestors) {
    const auto remove = state.classes[ancestor.id].scope->traits.remove;
    if (remove) return remove(ancestor.up(object));
  }
}

inline void destroy(lua_State* L, State& state, Box& box) {
  const Storage storage = box.storage;
  if (storage == Storage::Borrowed || !box.type) return;
  box.isDead = true;
  box.storage = Storage::Borrowed;
  if (storage == Storage::Shared) return delete std::exchange(box.share, nullptr);
  // The collector empties the index first, so C++ may since have shown Lua the object under another userdata.
  InvalidationList invalidated(L, state);
  invalidated.add(box.type->id, box.object);
  if (storage == Storage::Heap) removeObject(state, *box.type, box.object);
  else if (box.type->scope->traits.destruct) box.type->scope->traits.destruct(box.object);
}

// Lua finalizes in reverse order of creation, but a destructor may use what its object holds. Whatever holds
// a dying object is dying too, so it is destroyed first. The walk keeps its own stack, as a chain may be of
// any length.
inline int finalize(lua_State* L) {
  State& state = *static_cast<State*>(lua_touserdata(L, lua_upvalueindex(1)));
  Box* first = state.boxAt(L, 1);
  if (!first || first->storage == Storage::Borrowed) return 0;
  Call call{L, state, 0};
  const auto destroyGuarded = [&](Box& box) {
    call.guard([&] {
      destroy(L, state, box);
      return 0;
    });
  };
  if (pushHolders(L, 1)) {
    lua_settop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, 1);
    lua_rawseti(L, 2, 1);
    for (lua_Integer size = 1; size > 0; lua_settop(L, 2)) {
      lua_rawgeti(L, 2, size);
      Box& box = knownBox(L, 3);
      if (std::exchange(box.isFinalizing, true)) {
        destroyGuarded(box);
        size--;
      } else if (pushHolders(L, 3)) {
        for (lua_pushnil(L); lua_next(L, 4); lua_settop(L, 5)) {
          if (knownBox(L, 5).isFinalizing) continue;
          lua_pushvalue(L, 5);
          lua_rawseti(L, 2, ++size);
        }
      }
    }
  }
  destroyGuarded(*first);
  if (!call.hasFailed()) return 0;
  call.pushError();
  return lua_error(L);
}

// Adds a finalizer to the class of the userdata on top. The host may share an object of a class that the
// headers never share, and that has none.
inline void addFinalizer(lua_State* L, State& state) {
  lua_getmetatable(L, -1);
  lua_pushlightuserdata(L, &state);
  lua_pushcclosure(L, finalize, 1);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
}

// Runs once in each collection, as the finalizer of an empty table that it then marks for finalization again.
inline int sweepShared(lua_State* L) {
  const State& state = *static_cast<State*>(lua_touserdata(L, lua_upvalueindex(1)));
  pushRef(L, state.sharedRef);
  for (lua_pushnil(L); lua_next(L, 2); lua_settop(L, 3)) {
    const Box& box = knownBox(L, 3);
    if (box.storage != Storage::Shared || box.share->use_count() == 1) setMember(L, 2, 3, false);
  }
  lua_getmetatable(L, 1);
  lua_setmetatable(L, 1);
  return 0;
}

}  // namespace tidewire::bind
