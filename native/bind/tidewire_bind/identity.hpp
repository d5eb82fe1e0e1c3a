// One C++ object has one userdata. Each class has its own index by address, since an object and its first
// member share an address.

#pragma once

#include <utility>
#include <vector>

#include "call.hpp"
#include "references.hpp"

namespace tidewire::bind {

// Visits the object as its own class, and then as each base.
template <class Visit>
void eachView(State& state, Class& type, void* object, Visit visit) {
  visit(type, object);
  for (const Ancestor& ancestor : type.scope->ancestors)
    visit(state.classes[ancestor.id], ancestor.up(object));
}

// Pushes the object's valid userdata, or nothing if it has none.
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

// Makes any further use of the userdata an error. This never allocates: the index keeps the entry, and look-
// ups skip it.
inline void invalidate(lua_State* L, int index) {
  knownBox(L, index).isDead = true;
  dropHolds(L, index);
}

// Collects objects before they are freed, and invalidates their userdata when it goes out of scope. It waits
// until then because callbacks may still use the objects, or create userdata for them.
class InvalidationList {
 public:
  InvalidationList(lua_State* thread, State& owner) : L(thread), state(owner) {}
  InvalidationList(const InvalidationList&) = delete;
  InvalidationList& operator=(const InvalidationList&) = delete;

  ~InvalidationList() {
    if (!lua_checkstack(L, WorkingSlots)) return;
    for (const View& view : views) {
      Box* box = pushKnown(L, *view.type, view.address);
      if (!box) continue;
      if (box->storage == Storage::Heap) box->storage = Storage::Borrowed;
      invalidate(L, lua_gettop(L));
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

inline void InvalidationList::addContents(int id, void* object) {
  if (!object || !state.hasContents) return;
  Class& declared = state.classes[id];
  Class& actual = declared.scope->traits.dynamicType ? deepestClass(state, declared, object) : declared;
  eachView(state, actual, &actual == &declared ? object : castDown(actual, id, object),
           [&](Class& type, void* address) {
             if (type.scope->contents) type.scope->contents(*this, address);
           });
}

// Returns the object's most derived bound class, and adjusts `object` to point to that class.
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

// Pushes a userdata that has the object as one of its bases, or nothing if there is none.
inline Box* pushKnownAsBase(lua_State* L, State& state, Class& type, void* object) {
  for (const Ancestor& ancestor : type.scope->ancestors) {
    Box* box = pushKnown(L, state.classes[ancestor.id], ancestor.up(object));
    if (!box) continue;
    const bool isBorrowed = box->storage == Storage::Borrowed;
    const bool isSameObject =
        type.cast(object, box->type->id) == box->object && !(isBorrowed && box->dynamicType);
    if (isSameObject && box->storage != Storage::Inline) return box;
    // Only a virtual base can be shared with a sibling class. Otherwise the address has been used again.
    if (isBorrowed && !ancestor.isVirtual) invalidate(L, lua_gettop(L));
    lua_pop(L, 1);
  }
  return nullptr;
}

// Finds the object among the call's arguments. Plain data is usually not in the index, but a call may return
// a reference to its own argument.
inline Box* pushArgumentAt(Call& call, Class& type, void* object) {
  for (int index = 1; index <= call.count; index++) {
    Box* box = call.state.boxAt(call.L, index);
    if (!box || box->isIndexed || box->type->cast(box->object, type.id) != object) continue;
    lua_pushvalue(call.L, index);
    return box;
  }
  return nullptr;
}

struct PushedObject {
  Box& box;
  bool isNew;
};

// Pushes the object's one userdata, making it if need be.
inline PushedObject pushObject(Call& call, int id, void* object, bool isConst) {
  lua_State* L = call.L;
  State& state = call.state;
  Class& declared = state.classes[id];
  const Traits& traits = declared.scope->traits;
  const void* dynamicType = traits.dynamicType ? traits.dynamicType(object) : nullptr;

  Box* box = pushKnown(L, declared, object);
  if (box && box->storage == Storage::Borrowed && box->dynamicType && dynamicType &&
      box->dynamicType != dynamicType) {
    invalidate(L, lua_gettop(L));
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
