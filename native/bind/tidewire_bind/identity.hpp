// One C++ object is one userdata. Each class has its own index, so an object and its first member stay two
// things.

#pragma once

#include <utility>
#include <vector>

#include "call.hpp"
#include "links.hpp"

namespace tidewire::bind {

// Visits the object as its own class, and then as each base.
template <class Visit>
void eachView(State& state, Class& type, void* object, Visit visit) {
  visit(type, object);
  for (const Ancestor& ancestor : type.scope->ancestors)
    visit(state.classes[ancestor.id], ancestor.up(object));
}

// Pushes nothing if Lua has no living userdata for it.
inline Box* pushKnown(lua_State* L, const Class& type, void* object) {
  pushRef(L, type.indexRef);
  lua_rawgetp(L, -1, object);
  Box* box = static_cast<Box*>(lua_touserdata(L, -1));
  if (box && box->isAlive()) {
    lua_replace(L, -2);
    return box;
  }
  lua_pop(L, 2);
  return nullptr;
}

inline void addToIndex(lua_State* L, State& state, int index) {
  Box& box = knownBox(L, index);
  eachView(state, *box.type, box.object, [&](Class& type, void* address) {
    pushRef(L, type.indexRef);
    lua_pushvalue(L, index);
    lua_rawsetp(L, -2, address);
    lua_pop(L, 1);
  });
  box.isIndexed = true;
}

// Never allocates. The index keeps the dead entry, and look-ups pass over it.
inline void kill(lua_State* L, int index) {
  knownBox(L, index).isDead = true;
  dropHolds(L, index);
}

// Lists objects while they can still be walked, and kills their userdata when it goes out of scope. In
// between, callbacks may still use them, and may be the first to show them to Lua.
class Doomed {
 public:
  Doomed(lua_State* thread, State& owner) : L(thread), state(owner) {}
  Doomed(const Doomed&) = delete;
  Doomed& operator=(const Doomed&) = delete;

  ~Doomed() {
    if (!lua_checkstack(L, WorkingSlots)) return;
    for (const View& view : views) {
      Box* box = pushKnown(L, *view.type, view.address);
      if (!box) continue;
      if (box->storage == Storage::Heap) box->storage = Storage::Borrowed;
      kill(L, lua_gettop(L));
      lua_pop(L, 1);
    }
  }

  void add(int id, void* object) {
    if (!object) return;
    eachView(state, state.classes[id], object,
             [&](Class& type, void* address) { views.push_back({&type, address}); });
    addContents(id, object);
  }

  void addContents(int id, void* object);

 private:
  struct View {
    Class* type;
    void* address;
  };
  lua_State* L;
  State& state;
  std::vector<View> views;
};

inline void* castDown(const Class& derived, int base, void* object) {
  for (const Ancestor& ancestor : derived.scope->ancestors) {
    if (ancestor.id == base && ancestor.down) return ancestor.down(object);
  }
  return nullptr;
}

// The most derived bound class of an object. Subclasses that call Lua are always found in the index instead.
inline Class& deepestClass(State& state, Class& declared, void* object) {
  Class* best = &declared;
  for (std::size_t id = 0; id < state.module->scopes.size; id++) {
    Class& candidate = state.classes[id];
    const bool isDeeper = candidate.scope->ancestors.size > best->scope->ancestors.size;
    if (isDeeper && candidate.scope->extends < 0 && castDown(candidate, declared.id, object))
      best = &candidate;
  }
  return *best;
}

inline void Doomed::addContents(int id, void* object) {
  if (!object || !state.hasContents) return;
  Class& declared = state.classes[id];
  Class& actual = declared.scope->traits.dynamicType ? deepestClass(state, declared, object) : declared;
  eachView(state, actual, &actual == &declared ? object : castDown(actual, id, object),
           [&](Class& type, void* address) {
             if (type.scope->contents) type.scope->contents(*this, address);
           });
}

// Moves `object` to the start of the class that it gives.
inline Class& resolveClass(lua_State* L, State& state, Class& declared, void*& object,
                           const void* dynamicType) {
  pushRef(L, state.dynamicTypesRef);
  lua_rawgetp(L, -1, dynamicType);
  Class* type = static_cast<Class*>(lua_touserdata(L, -1));
  lua_pop(L, 1);
  void* start = !type ? nullptr : type == &declared ? object : castDown(*type, declared.id, object);
  if (!start) {
    type = &deepestClass(state, declared, object);
    start = type == &declared ? object : castDown(*type, declared.id, object);
    lua_pushlightuserdata(L, type);
    lua_rawsetp(L, -2, dynamicType);
  }
  lua_pop(L, 1);
  object = start;
  return *type;
}

// A userdata that knows the object only as one of its bases. Pushes nothing if there is none.
inline Box* pushKnownAsBase(lua_State* L, State& state, Class& type, void* object) {
  for (const Ancestor& ancestor : type.scope->ancestors) {
    Box* box = pushKnown(L, state.classes[ancestor.id], ancestor.up(object));
    if (!box) continue;
    const bool isBorrowed = box->storage == Storage::Borrowed;
    const bool isSameObject =
        type.cast(object, box->type->id) == box->object && !(isBorrowed && box->dynamicType);
    if (isSameObject && box->storage != Storage::Inline) return box;
    // Only a virtual base can be shared with a sibling class. Otherwise the address has been used again.
    if (isBorrowed && !ancestor.isVirtual) kill(L, lua_gettop(L));
    lua_pop(L, 1);
  }
  return nullptr;
}

// A plain value is not in the index until it has to be, but a call may return a reference to its own
// argument.
inline Box* pushArgumentAt(Call& call, Class& type, void* object) {
  for (int index = 1; index <= call.count; index++) {
    Box* box = call.state.boxAt(call.L, index);
    if (!box || box->isIndexed || box->type->cast(box->object, type.id) != object) continue;
    lua_pushvalue(call.L, index);
    return box;
  }
  return nullptr;
}

struct Arrival {
  Box& box;
  bool isNew;
};

// Pushes the object's one userdata, making it if need be.
inline Arrival pushObject(Call& call, int id, void* object, bool isConst) {
  lua_State* L = call.L;
  State& state = call.state;
  Class& declared = state.classes[id];
  const Traits& traits = declared.scope->traits;
  const void* dynamicType = traits.dynamicType ? traits.dynamicType(object) : nullptr;

  Box* box = pushKnown(L, declared, object);
  if (box && box->storage == Storage::Borrowed && box->dynamicType && dynamicType &&
      box->dynamicType != dynamicType) {
    kill(L, lua_gettop(L));
    lua_pop(L, 1);
    box = nullptr;
  }
  if (!box && traits.layout == Layout::Plain) box = pushArgumentAt(call, declared, object);
  if (box) {
    box->isConst &= isConst;
    return {*box, false};
  }

  luaL_checkstack(L, WorkingSlots, nullptr);
  Class& type = dynamicType ? resolveClass(L, state, declared, object, dynamicType) : declared;
  box = pushKnownAsBase(L, state, type, object);
  const bool isNew = !box;
  if (isNew) {
    box = &newBox(L, 0, 2);
    box->dynamicType = dynamicType;
    box->isConst = true;
  }
  box->isConst &= isConst;
  box->object = object;
  setClass(L, -1, type);
  addToIndex(L, state, lua_gettop(L));
  return {*box, isNew};
}

}  // namespace tidewire::bind
