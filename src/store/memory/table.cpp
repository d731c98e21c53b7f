#include "store/memory/table.hpp"

#include <tuple>
#include <utility>

namespace throttle::store {
namespace {

// Shares of the slots in use, in per cent.
constexpr std::size_t kLoadAfterRebuild = 62;
constexpr std::size_t kLoadBeforeGrowing = 83;
constexpr std::size_t kLoadOfFullStore = 88;
constexpr std::size_t kHighestLoad = 94;  // Of a shard to which chance gave more than its share of a full store.

constexpr std::size_t kFewestSlots = 4096 / sizeof(Slot);
constexpr std::size_t kEvictionSample = 32;

std::size_t slots_at_load(std::uint64_t keys, std::size_t load) { return static_cast<std::size_t>(keys * 100 / load); }

}  // namespace

Slot& Table::add(std::uint64_t fingerprint, const Insertion& insertion) {
  // Twice, to work off an excess left by a request that needed more counters than could be evicted.
  for (int i = 0; i < 2 && size_ > 0 && budget_.keys.load(std::memory_order_relaxed) >= budget_.max_keys; ++i) {
    evict_one(insertion);
  }
  if (is_crowded() && !make_room(insertion)) {
    if (insertion.counts_evictions) budget_.evictions.fetch_add(1, std::memory_order_relaxed);
    return forgotten_ = {};
  }

  ++size_;
  budget_.keys.fetch_add(1, std::memory_order_relaxed);
  newcomers_[insertions_++ % newcomers_.size()] = fingerprint;
  return place({.fingerprint = fingerprint});
}

// Moves the rest of the run on by one.
Slot& Table::place(const Slot& slot) {
  const std::size_t first = probe(slot.fingerprint);
  Slot carried = slot;
  for (std::size_t index = first; carried.fingerprint != 0; index = after(index)) std::swap(carried, slots_[index]);
  return slots_[first];
}

bool Table::is_crowded() const {
  return slots_at_load(size_ + 1, slots_.size() < full_capacity() ? kLoadBeforeGrowing : kHighestLoad) > slots_.size();
}

// Moves later slots of the run back into the gap, so that no tombstone slows a search.
void Table::erase(Slot& slot) {
  logs_.release(slot);
  auto gap = static_cast<std::size_t>(&slot - slots_.data());
  const auto is_displaced = [&](std::size_t index) {
    return slots_[index].fingerprint != 0 && home_of(slots_[index].fingerprint) != index;
  };
  for (; is_displaced(after(gap)); gap = after(gap)) slots_[gap] = slots_[after(gap)];
  slots_[gap] = {};
  --size_;
  budget_.keys.fetch_sub(1, std::memory_order_relaxed);
}

void Table::sweep(base::Millis now) {
  const std::size_t live = count_live(now);
  if (size_ - live > size_ / 8) {
    Pages pages{std::min(capacity_for(live), slots_.size()) * sizeof(Slot), true};
    if (live == 0 || !pages.empty()) return move_to(std::move(pages), now);
  }
  logs_.shrink(slots_);
}

void Table::reserve(std::size_t keys, base::Millis now) {
  if (keys <= size_) return;
  if (Pages pages = growth_.get(capacity_for(keys) * sizeof(Slot), true); !pages.empty())
    move_to(std::move(pages), now);
}

bool Table::make_room(const Insertion& insertion) {
  const base::Millis now = insertion.now;
  if (growth_.is_due()) {
    if (Pages pages = growth_.get(capacity_for(count_live(now) + 1) * sizeof(Slot), true); !pages.empty()) {
      move_to(std::move(pages), now);
      return true;
    }
  }
  if (size_ > 0) evict_one(insertion);
  return size_ + 1 < slots_.size();  // A search ends at a free slot.
}

// Of a sample: the expired first, then the least used, with refused keys and bans last. Chance breaks ties.
void Table::evict_one(const Insertion& insertion) {
  const base::Millis now = insertion.now;
  const std::uint64_t chance = mixed(insertions_);
  const auto worth = [&](const Slot& slot) {
    return std::tuple{slot.expires_at() > now, slot.rank, std::uint64_t{slot.used}, slot.expires_at(),
                      static_cast<std::uint32_t>(slot.fingerprint ^ chance)};
  };
  Slot* victim = nullptr;
  std::size_t index = home_of(chance);
  for (std::size_t unseen = std::min(size_, kEvictionSample); unseen > 0; index = after(index)) {
    Slot& slot = slots_[index];
    if (slot.fingerprint == 0) continue;
    --unseen;
    if (victim != nullptr && worth(*victim) <= worth(slot)) continue;
    if (slot.expires_at() <= now || !(is_newcomer(slot.fingerprint) || insertion.is_needed(slot.fingerprint))) {
      victim = &slot;
    }
  }
  if (victim == nullptr) return;
  if (insertion.counts_evictions && victim->expires_at() > now)
    budget_.evictions.fetch_add(1, std::memory_order_relaxed);
  erase(*victim);
}

// Newcomers are spared for a while, or a few of them could evict each other for ever and never reach their limit.
bool Table::is_newcomer(std::uint64_t fingerprint) const {
  const std::size_t spared = std::min(newcomers_.size(), (size_ - 1) / 2);
  for (std::size_t age = 1; age <= spared; ++age) {
    if (newcomers_[(insertions_ - age) % newcomers_.size()] == fingerprint) return true;
  }
  return false;
}

std::size_t Table::count_live(base::Millis now) const {
  return static_cast<std::size_t>(
      std::ranges::count_if(slots_, [&](const Slot& slot) { return slot.expires_at() > now; }));
}

std::size_t Table::full_capacity() const { return slots_at_load(budget_.keys_per_shard, kLoadOfFullStore); }

std::size_t Table::capacity_for(std::size_t keys) const {
  if (keys == 0) return 0;
  std::size_t capacity = slots_at_load(keys, kLoadAfterRebuild);
  // No room is kept for more keys than the store will ever hold.
  if (std::cmp_less_equal(keys, budget_.keys_per_shard)) capacity = std::min(capacity, full_capacity());
  return std::max(capacity, kFewestSlots);
}

void Table::move_to(Pages pages, base::Millis now) {
  const std::span<Slot> old = std::exchange(slots_, pages.as<Slot>());
  first_address_.store(reinterpret_cast<std::uintptr_t>(slots_.data()), std::memory_order_relaxed);
  capacity_.store(slots_.size(), std::memory_order_relaxed);
  std::size_t dropped = 0;
  for (Slot& slot : old) {
    if (slot.expires_at() > now) {
      place(slot);
    } else if (slot.fingerprint != 0) {
      logs_.release(slot);
      ++dropped;
    }
  }
  size_ -= dropped;
  budget_.keys.fetch_sub(static_cast<std::int64_t>(dropped), std::memory_order_relaxed);
  budget_.table_bytes.fetch_add(
      static_cast<std::int64_t>(slots_.size_bytes()) - static_cast<std::int64_t>(old.size_bytes()),
      std::memory_order_relaxed);
  pages_ = std::move(pages);
  logs_.shrink(slots_);
}

}  // namespace throttle::store
