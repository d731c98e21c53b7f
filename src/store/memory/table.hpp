#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <span>

#include "store/memory/budget.hpp"
#include "store/memory/logs.hpp"
#include "store/memory/pages.hpp"
#include "store/memory/slot.hpp"

namespace throttle::store {

/// One shard's slots, with linear probing. Each run of them is in order of fingerprint, so a search is short even in a
/// table that is nearly full. It takes no lock. Slots move on every insert and erase.
class Table {
 public:
  using IsNeeded = std::function<bool(std::uint64_t fingerprint)>;

  explicit Table(Budget& budget) : budget_{budget}, logs_{budget}, growth_{budget} {}
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  /// Null if there is none. The slot may have expired.
  Slot* find(std::uint64_t fingerprint) {
    if (slots_.empty()) return nullptr;
    Slot& slot = slots_[probe(fingerprint)];
    return slot.fingerprint == fingerprint ? &slot : nullptr;
  }

  /// Starts to bring the fingerprint's slot into the cache. Alone of these, it needs no lock: a stale guess is
  /// harmless.
  void prefetch(std::uint64_t fingerprint) const {
    const std::uintptr_t home = first_address_.load(std::memory_order_relaxed) +
                                home_among(capacity_.load(std::memory_order_relaxed), fingerprint) * sizeof(Slot);
    // NOLINTBEGIN(performance-no-int-to-ptr): the address may be no object's by now
    __builtin_prefetch(reinterpret_cast<const void*>(home));
    __builtin_prefetch(reinterpret_cast<const void*>(home + kCacheLine));
    // NOLINTEND(performance-no-int-to-ptr)
  }

  /// A blank slot for a fingerprint that has none. In a store that is full, or cannot have more memory, it replaces one
  /// that is not needed. With no room and none to replace, what is written to it is forgotten.
  Slot& insert(std::uint64_t fingerprint, base::Millis now, const IsNeeded& is_needed) {
    return add(fingerprint, {now, is_needed, true});
  }

  /// Likewise, for a copy of what another store holds. The evictions that it causes are not counted.
  Slot& insert_copy(std::uint64_t fingerprint, base::Millis now) {
    return add(fingerprint, {now, [](std::uint64_t /*other*/) { return false; }, false});
  }

  void erase(Slot& slot);

  /// Drops expired slots and shrinks, if they are enough to be worth it.
  void sweep(base::Millis now);

  /// Makes room for so many at once, if the memory can be had.
  void reserve(std::size_t keys, base::Millis now);

  Logs& logs() { return logs_; }
  std::size_t size() const { return size_; }
  /// With the free ones, which count as expired.
  std::span<const Slot> slots() const { return slots_; }

 private:
  static constexpr std::size_t kCacheLine = 64;

  struct Insertion {
    base::Millis now;
    const IsNeeded& is_needed;
    bool counts_evictions;
  };

  static std::size_t home_among(std::size_t slots, std::uint64_t fingerprint) {
    return static_cast<std::size_t>((fingerprint >> 32) * slots >> 32);
  }
  std::size_t home_of(std::uint64_t fingerprint) const { return home_among(slots_.size(), fingerprint); }
  std::size_t after(std::size_t index) const { return index + 1 == slots_.size() ? 0 : index + 1; }

  /// Where the fingerprint is, or belongs. Fingerprints wrap around as the table does, so their difference orders them.
  std::size_t probe(std::uint64_t fingerprint) const {
    const auto precedes = [&](std::uint64_t other) {
      return other != 0 && static_cast<std::int64_t>(other - fingerprint) < 0;
    };
    std::size_t index = home_of(fingerprint);
    while (precedes(slots_[index].fingerprint)) index = after(index);
    return index;
  }

  Slot& place(const Slot& slot);
  bool is_crowded() const;
  Slot& add(std::uint64_t fingerprint, const Insertion& insertion);
  bool make_room(const Insertion& insertion);
  void evict_one(const Insertion& insertion);
  bool is_newcomer(std::uint64_t fingerprint) const;
  std::size_t count_live(base::Millis now) const;
  std::size_t full_capacity() const;
  std::size_t capacity_for(std::size_t keys) const;
  void move_to(Pages pages, base::Millis now);

  Budget& budget_;
  std::span<Slot> slots_;  ///< In pages_.
  std::size_t size_ = 0;
  std::uint64_t insertions_ = 0;
  std::array<std::uint64_t, 8> newcomers_{};  ///< The latest insertions, as a ring.
  Logs logs_;
  Growth growth_;
  Pages pages_;
  Slot forgotten_{};

  // Copies of slots_ for prefetch, on a line that is seldom written.
  alignas(kCacheLine) std::atomic<std::uintptr_t> first_address_{0};
  std::atomic<std::size_t> capacity_{0};
};

}  // namespace throttle::store
