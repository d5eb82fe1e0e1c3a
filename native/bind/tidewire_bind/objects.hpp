// The codecs of bound classes. `C` is a `Bound`, and is const where the object is.

#pragma once

#include "scalars.hpp"

namespace tidewire::bind {

template <class Model, class T>
using ConstLike = std::conditional_t<std::is_const_v<Model>, const T, T>;

template <class C>
using Object = ConstLike<C, typename C::Type>;

struct Instance {
  Box* box;
  void* object;

  bool matchClass(Call& call, int index, int id, bool allowsConst) {
    box = call.state.boxAt(call.L, index);
    if (!box || !box->isAlive() || (box->isConst && !allowsConst)) return false;
    object = box->type->cast(box->object, id);
    return object != nullptr;
  }

  bool matchNil(Call& call, int index) {
    box = nullptr;
    object = nullptr;
    return lua_isnil(call.L, index);
  }
};

template <class C>
struct Reference : Instance {
  bool match(Call& call, int index) { return matchClass(call, index, C::id, std::is_const_v<C>); }
  Object<C>& get(Call&) const { return *restoreType<Object<C>>(object); }
  static void push(Call& call, Object<C>& result, Origin origin) {
    pushBorrowed(call, C::id, eraseType(std::addressof(result)), std::is_const_v<C>, true, origin);
  }
};

template <class C>
struct Pointer : Instance {
  bool match(Call& call, int index) {
    return matchClass(call, index, C::id, std::is_const_v<C>) || matchNil(call, index);
  }
  Object<C>* get(Call&) const { return restoreType<Object<C>>(object); }
  static void push(Call& call, Object<C>* result, Origin origin) {
    pushBorrowed(call, C::id, eraseType(result), std::is_const_v<C>, false, origin);
  }
};

// Pushes a userdata with no object yet. Returns the memory for the object, or null if the class lives on the
// heap.
template <class C>
void* pushEmptyBox(lua_State* L) {
  using T = typename C::Type;
  if constexpr (C::layout == Layout::Heap) {
    newBox(L, 0, 2);
    return nullptr;
  } else {
    std::size_t space = sizeof(T) + (alignof(T) > alignof(Box) ? alignof(T) - alignof(Box) : 0);
    void* memory = &newBox(L, space, C::layout == Layout::Plain ? 0 : 2) + 1;
    // Many constructors leave numbers unset, and Lua must not read what the memory held before.
    return std::memset(std::align(alignof(T), sizeof(T), memory, space), 0, sizeof(T));
  }
}

template <class C>
void* reserve(Call& call) {
  call.leave();
  void* memory = pushEmptyBox<C>(call.L);
  call.enter();
  return memory;
}

template <class T>
void share(Box& box, T* object) {
  const auto remove = box.type->scope->traits.remove;
  auto holder = std::make_unique<std::shared_ptr<void>>();
  // If the next line throws, it has deleted the object.
  box.storage = Storage::Borrowed;
  box.isDead = true;
  *holder = std::shared_ptr<T>(object, [remove, start = box.object](T*) { remove(start); });
  box.share = holder.release();
  box.storage = Storage::Shared;
  box.isDead = false;
}

template <class T, class = void>
constexpr bool hasSharedFromThis = false;
template <class T>
constexpr bool hasSharedFromThis<T, std::void_t<decltype(std::declval<T&>().weak_from_this())>> = true;

// Makes the userdata on top, from `pushEmptyBox`, the owner of a new object.
template <class C>
void adopt(Call& call, typename C::Type* object) {
  Box& box = knownBox(call.L, -1);
  box.object = object;
  box.storage = C::layout == Layout::Heap ? Storage::Heap : Storage::Inline;
  setClass(call.L, -1, call.state.classes[C::id]);
  if constexpr (C::layout == Layout::Heap && hasSharedFromThis<typename C::Type>) share(box, object);
  if constexpr (C::layout != Layout::Plain) addToIndex(call.L, call.state, lua_gettop(call.L));
}

// A copy. With `HasPointers` it has pointers, which may lead into the object that it came from.
template <class C, bool HasPointers = false>
struct Value : Reference<const C> {
  using T = typename C::Type;

  template <class From>
  static void push(Call& call, From&& result, [[maybe_unused]] Origin origin) {
    [[maybe_unused]] void* memory = pushEmptyBox<C>(call.L);
    if constexpr (C::layout == Layout::Heap) adopt<C>(call, new T(std::forward<From>(result)));
    else adopt<C>(call, ::new (memory) T(std::forward<From>(result)));
    if constexpr (HasPointers) {
      if (!origin.owner || !call.state.boxAt(call.L, origin.owner)) return;
      const int index = lua_gettop(call.L);
      Box& box = knownBox(call.L, index);
      attachToOwner(call, box, origin.owner, true);
      if (std::is_trivially_destructible_v<T> || !box.hasOwner) return;
      // A copy that has a destructor manages its own resources. It stays valid, and is only destroyed before
      // its owner.
      box.lifetimeOwner = nullptr;
      lua_getiuservalue(call.L, index, OwnerValue);
      addHolds(call.L, call.state, index, index + 1, 1);
      lua_pop(call.L, 1);
    }
  }
};

// A `std::function` that C++ returns to Lua.
template <class C>
struct Callable {
  template <class From>
  static void push(Call& call, From&& result, Origin origin) {
    if (result) Value<C, true>::push(call, std::forward<From>(result), origin);
    else lua_pushnil(call.L);
  }
};

// A class that C++ makes from a string by itself.
template <class C, class From>
struct Converted {
  using T = typename C::Type;
  Reference<const C> given;
  From text;
  bool isGiven;

  // Refers to the argument where there is one, since C++ may keep its address.
  struct Argument {
    const T* given;
    std::unique_ptr<T> made;
    operator const T&() const { return given ? *given : *made; }
  };

  bool match(Call& call, int index) {
    isGiven = given.match(call, index);
    return isGiven || (call.allowsConversion && text.match(call, index));
  }
  Argument get(Call& call) const {
    if (isGiven) return {std::addressof(given.get(call)), nullptr};
    return {nullptr, std::make_unique<T>(text.get(call))};
  }
};

// A pointer that transfers the ownership of its object.
template <class C>
struct Owned : Pointer<C> {
  bool match(Call& call, int index) {
    return Pointer<C>::match(call, index) && (!this->box || this->box->storage == Storage::Heap);
  }
  Object<C>* get(Call& call) const {
    // The same object may have been passed twice.
    if (!this->box || this->box->storage != Storage::Heap) return nullptr;
    this->box->storage = Storage::Borrowed;
    return Pointer<C>::get(call);
  }
  static void push(Call& call, Object<C>* result, Origin) {
    if (!result) return lua_pushnil(call.L);
    Box& box = pushObject(call, C::id, eraseType(result), std::is_const_v<C>).box;
    if (box.storage == Storage::Borrowed) takeOwnership(call.L, box, Storage::Heap);
  }
};

template <class C>
struct Unique : Owned<C> {
  using T = std::unique_ptr<Object<C>>;

  // C++ may now free the object without telling Lua, so its userdata is invalidated. A trampoline reports its
  // own destruction, and so stays usable.
  T get(Call& call) const {
    T result(Owned<C>::get(call));
    if (result && this->box->type->scope->extends < 0) this->box->isDead = true;
    return result;
  }
  static void push(Call& call, T&& result, Origin origin) {
    Owned<C>::push(call, result.get(), origin);
    static_cast<void>(result.release());
  }
  static void push(Call& call, const T& result, Origin origin) {
    pushBorrowed(call, C::id, eraseType(result.get()), std::is_const_v<C>, true, origin);
  }
};

template <class C>
struct Shared : Pointer<C> {
  using T = std::shared_ptr<Object<C>>;
  int index;

  bool match(Call& call, int at) {
    index = at;
    if (!Pointer<C>::match(call, at)) return false;
    const Box* held = this->box;
    return !held || held->storage == Storage::Shared ||
           (held->storage == Storage::Heap && held->type->scope->traits.remove);
  }
  T get(Call& call) const {
    if (!this->box) return nullptr;
    if (this->box->storage == Storage::Heap) share(*this->box, restoreType<typename C::Type>(this->object));
    if (pushExistingReferences(call.L, index)) {
      lua_pop(call.L, 1);
      call.attempt([&] { anchor(call.L, call.state, index); });
    }
    return T(*this->box->share, Pointer<C>::get(call));
  }
  static void push(Call& call, const T& result, Origin) {
    if (!result) return lua_pushnil(call.L);
    Box& box = pushObject(call, C::id, eraseType(result.get()), std::is_const_v<C>).box;
    if (box.storage != Storage::Borrowed) return;
    const bool wasAnchored = box.isAnchored;
    box.share = new std::shared_ptr<void>(result, eraseType(result.get()));
    takeOwnership(call.L, box, Storage::Shared);
    if (box.type->scope->traits.layout != Layout::Heap) addFinalizer(call.L, call.state);
    if (wasAnchored) anchor(call.L, call.state, lua_gettop(call.L));
  }
};

// Adds the objects in a getter's result to the list. The result may be a pointer, a smart pointer, an object,
// or a container of those.
template <class C, class Given>
void listObjects(InvalidationList& invalidated, const Given& given) {
  using T = const typename C::Type;
  if constexpr (std::is_convertible_v<const Given*, T*>)
    invalidated.add(C::id, eraseType<T>(std::addressof(given)));
  else if constexpr (std::is_pointer_v<Given>) invalidated.add(C::id, eraseType<T>(given));
  else if constexpr (std::is_constructible_v<Given, std::nullptr_t>)
    invalidated.add(C::id, eraseType<T>(given.get()));
  else
    for (const auto& item : given) listObjects<C>(invalidated, item);
}

}  // namespace tidewire::bind
