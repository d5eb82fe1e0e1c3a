// A pointer without a count may be an array, and a header does not say. So C++ gets a pointer into a large
// block, with a canary after the one item. If the canary has changed after the call, that is an error.

#pragma once

#include <atomic>

#include "objects.hpp"

namespace tidewire::bind {

constexpr std::size_t CanaryBytes = 1024;
constexpr unsigned char CanaryByte = 0xA5;

inline bool isCanaryIntact(const void* canary, std::size_t size) {
  const auto* bytes = static_cast<const unsigned char*>(canary);
  return bytes[0] == CanaryByte && std::memcmp(bytes, bytes + 1, size - 1) == 0;
}

// The block for one call. Its arguments lie in their order, so a loop from one pointer to the next also ends.
class Scratch {
 public:
  // `itemBytes` is the size of all the call's items together.
  Scratch(std::size_t itemCount, std::size_t itemBytes)
      : isPooled(itemBytes <= MaxPooledItemBytes), gap(PaddingBytes / itemCount) {
    for (auto& slot : pool) {
      if (isPooled && (block = slot.exchange(nullptr))) break;
    }
    // Besides its padding, each argument needs memory for its canary or its spares, and for a copy.
    if (!block)
      block = ::operator new(PaddingBytes + ReserveBytes + (isPooled ? 0 : 8 * itemBytes), Alignment);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  ~Scratch() {
    for (auto& slot : pool) {
      if (isPooled && block) block = slot.exchange(block);
    }
    ::operator delete(block, Alignment);
  }

  // Returns the memory for one argument. It is a whole number of items from the others of its type.
  unsigned char* take(std::size_t size, std::size_t itemSize) {
    const std::size_t offset = (used + itemSize - 1) / itemSize * itemSize;
    used = offset + size + gap;
    return static_cast<unsigned char*>(block) + offset;
  }

 private:
  // Only the pages that C++ touches cost memory.
  static constexpr std::size_t PaddingBytes = 16 << 20;
  static constexpr std::size_t ReserveBytes = 4 << 20;
  static constexpr std::size_t MaxPooledItemBytes = 64 << 10;
  static constexpr std::align_val_t Alignment{4096};
  // There are several blocks, since a callback may make another call, and each thread may run a Lua state.
  static inline std::atomic<void*> pool[4];

  bool isPooled;
  std::size_t gap;
  void* block = nullptr;
  std::size_t used = 0;
};

// One value in the scratch block. A class such as `std::string` cannot be assigned over a canary, so it is
// followed by empty objects instead, and by a copy of their bytes to compare them with.
template <class T>
class ScratchValue {
 public:
  explicit ScratchValue(Scratch& scratch, T&& initial = T(), bool exists = true) {
    if (!exists) return;
    unsigned char* memory = scratch.take(sizeof(T) + (isTrivial ? 1 : 2) * TailBytes, sizeof(T));
    items = ::new (memory) T(std::move(initial));
    tail = memory + sizeof(T);
    std::memset(tail, CanaryByte, TailBytes);
    if constexpr (!isTrivial) {
      std::uninitialized_value_construct_n(items + 1, Spares);
      std::memcpy(tail + TailBytes, tail, TailBytes);
    }
  }
  ScratchValue(const ScratchValue&) = delete;
  ScratchValue& operator=(const ScratchValue&) = delete;

  ~ScratchValue() {
    if (items) std::destroy_n(items, isTrivial ? 0 : 1 + Spares);
  }

  T* data() const { return items; }
  bool isIntact() const {
    if (!items) return true;
    return isTrivial ? isCanaryIntact(tail, TailBytes) : std::memcmp(tail, tail + TailBytes, TailBytes) == 0;
  }

 private:
  static constexpr bool isTrivial = std::is_trivially_destructible_v<T>;
  static constexpr std::size_t Spares = sizeof(T) <= 128 ? 256 : 1;
  static constexpr std::size_t TailBytes = isTrivial ? CanaryBytes + sizeof(T) : Spares * sizeof(T);

  T* items = nullptr;
  unsigned char* tail = nullptr;
};

// A copy of a plain-data object in the scratch block, which is copied back after the call. C++ gets the
// object itself if it may know the address: if the memory is its own, or if it was given the object to keep.
template <class C>
class ScratchObject {
 public:
  using T = Object<C>;

  ScratchObject(Scratch& scratch, const Pointer<C>& argument) : original(static_cast<T*>(argument.object)) {
    if (!original || argument.box->type->id != C::id || argument.box->isHeld) return;
    const Box* whole = argument.box;
    while (whole->storage == Storage::Borrowed && whole->lifetimeOwner) whole = whole->lifetimeOwner;
    if (whole->storage == Storage::Borrowed || !whole->contains(original)) return;
    // The unchanged bytes come first, where an overrun does not reach them.
    before = scratch.take(2 * sizeof(T) + TailBytes, sizeof(T));
    copy = before + sizeof(T);
    std::memcpy(before, argument.object, sizeof(T));
    std::memcpy(copy, argument.object, sizeof(T));
    std::memset(copy + sizeof(T), CanaryByte, TailBytes);
  }

  T* data() const { return copy ? reinterpret_cast<T*>(copy) : original; }
  bool isIntact() const { return !copy || isCanaryIntact(copy + sizeof(T), TailBytes); }

  // An unchanged copy is not written, since C++ may have changed the object itself through another argument.
  void copyBack() const {
    if (copy && isIntact() && std::memcmp(copy, before, sizeof(T)) != 0)
      std::memcpy(eraseType(original), copy, sizeof(T));
  }

  // Turns a result that points into the copy into one that points into the object.
  template <class Result>
  Result* toOriginal(Result* result) const {
    const auto offset = reinterpret_cast<std::uintptr_t>(result) - reinterpret_cast<std::uintptr_t>(copy);
    if (!copy || offset >= sizeof(T)) return result;
    return restoreType<Result>(static_cast<unsigned char*>(eraseType(original)) + offset);
  }

 private:
  static constexpr std::size_t TailBytes = CanaryBytes + sizeof(T);

  T* original;
  unsigned char* copy = nullptr;
  unsigned char* before = nullptr;
};

}  // namespace tidewire::bind
