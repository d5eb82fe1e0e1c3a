// The codecs of bound classes. `C` is a `Bound`, and is const where the object is.

#pragma once

#include "text.hpp"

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

// An object, or a Lua value that one of the class's implicit constructors takes. `Sources` are the codecs of
// those constructors' parameters, in the order of preference.
template <class C, class... Sources>
struct Converted : Reference<const C> {
  using T = typename C::Type;
  int index;
  // Null if the argument is an object already.
  void (*construct)(Call&, int);

  bool match(Call& call, int at) {
    index = at;
    if (Reference<const C>::match(call, at)) return true;
    if (!call.allowsConstruction) return false;
    call.allowsConversion = false;
    const bool isExact = (choose<Sources>(call) || ...);
    call.allowsConversion = true;
    return isExact || (choose<Sources>(call) || ...);
  }

  // Replaces the argument with a new object, to which the ownership rules then apply as to any other.
  void prepare(Call& call) {
    if (!construct) return;
    construct(call, index);
    lua_replace(call.L, index);
    Reference<const C>::match(call, index);
  }

 private:
  template <class Source>
  bool choose(Call& call) {
    if (!Source().match(call, index)) return false;
    construct = pushMadeFrom<Source>;
    return true;
  }

  template <class Source>
  static void pushMadeFrom(Call& call, int at) {
    Source source{};
    source.match(call, at);
    bind::prepare(call, source);
    [[maybe_unused]] void* memory = pushEmptyBox<C>(call.L);
    T* object = nullptr;
    if constexpr (C::layout == Layout::Heap) object = new T(source.get(call));
    else object = ::new (memory) T(source.get(call));
    adopt<C>(call, object);
    // The object may point into its string.
    if constexpr (!std::is_arithmetic_v<decltype(source.get(call))> &&
                  std::is_trivially_destructible_v<decltype(source.get(call))>)
      keep(call, lua_gettop(call.L), at);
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
