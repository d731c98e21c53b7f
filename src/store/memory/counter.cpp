#include "store/memory/counter.hpp"

#include <array>

#include "limit/bucket.hpp"
#include "limit/windows.hpp"

namespace throttle::store {
namespace {

using limit::Bucket;
using limit::Entry;
using limit::Limit;

Bucket read_bucket(const Limit& limit, const Slot& slot, base::Millis now) {
  if (slot.expires_at() <= now) return {now};
  const Bucket stored{static_cast<base::Millis>(slot.stamp), static_cast<std::int64_t>(slot.used),
                      static_cast<std::int64_t>(slot.fraction)};
  return limit::refilled(limit, stored, now);
}

/// Returns when the bucket will be full.
base::Millis write_bucket(const Limit& limit, Slot& slot, const Bucket& bucket) {
  const base::Millis lifetime = limit::time_to_fill(limit, bucket);
  slot.set(bucket.updated_at, bucket.used);
  slot.set_fraction(bucket.fraction);
  slot.set_lifetime(lifetime);
  return bucket.updated_at + lifetime;
}

/// `only` receives the entry of a slot that has no log.
std::span<const Entry> read_entries(const Slot& slot, const Logs& logs, base::Millis now, Entry& only) {
  only = {static_cast<base::Millis>(slot.stamp), static_cast<std::int64_t>(slot.used)};
  return limit::live_entries(slot.has_log ? logs.of(slot) : std::span{&only, 1}, now);
}

/// Adds to a log that is not empty. Without room, its last entry expires later instead: too strict, never too lenient.
void append_to_log(Slot& slot, Logs& logs, std::span<const Entry> live, Entry hit) {
  if (live.back().expires_at == hit.expires_at || live.size() >= logs.room_for(slot)) {
    hit.used += live.back().used;
    live = live.first(live.size() - 1);
  }
  std::array<Entry, limit::kMaxEntries> entries;
  *std::ranges::copy(live, entries.begin()).out = hit;
  logs.assign(slot, std::span{entries}.first(live.size() + 1));
}

base::Millis spend_on_window(const Limit& limit, Slot& slot, Logs& logs, base::Instant now, std::int64_t cost) {
  Entry only;
  const std::span<const Entry> live = read_entries(slot, logs, now.steady_ms, only);
  const std::int64_t used = limit::total_used(live);
  const Entry hit{limit::expiry_of_hit(limit, live, now), std::min(cost, limit::kMaxUsed - used)};
  if (live.empty() || live.front().expires_at == hit.expires_at) {
    logs.release(slot);
    slot.set(hit.expires_at, used + hit.used);
  } else if (hit.used > 0) {
    append_to_log(slot, logs, live, hit);
  }
  return hit.expires_at;
}

}  // namespace

void check_slot(const Limit& limit, const Slot& slot, const Logs& logs, base::Instant now, const limit::Demand& demand,
                limit::Quota& quota) {
  Entry only;
  if (limit.algorithm == limit::Algorithm::bucket) {
    quota = limit::check(limit, read_bucket(limit, slot, now.steady_ms), demand);
  } else {
    quota = limit::check(limit, read_entries(slot, logs, now.steady_ms, only), now, demand);
  }
}

std::int64_t used_in_slot(const Limit& limit, const Slot& slot, const Logs& logs, base::Millis now) {
  if (limit.algorithm == limit::Algorithm::bucket) return read_bucket(limit, slot, now).used;
  Entry only;
  return limit::total_used(read_entries(slot, logs, now, only));
}

void write_to_slot(const Limit& limit, Slot& slot, Logs& logs, const CounterState& state) {
  const std::span<const Entry> log{state.log.data(), state.log.size()};
  if (limit.algorithm == limit::Algorithm::bucket) {
    write_bucket(limit, slot, state.bucket);
  } else if (log.size() == 1 || log.size() <= logs.room_for(slot)) {
    logs.assign(slot, log);
  } else {
    logs.release(slot);
    slot.set(log.back().expires_at, limit::total_used(log));
  }
}

void spend_on_slot(const Limit& limit, Slot& slot, Logs& logs, base::Instant now, const limit::Demand& demand,
                   limit::Quota& quota) {
  const base::Millis receipt =
      limit.algorithm == limit::Algorithm::bucket
          ? write_bucket(limit, slot, limit::spent(read_bucket(limit, slot, now.steady_ms), demand.cost))
          : spend_on_window(limit, slot, logs, now, demand.cost);
  check_slot(limit, slot, logs, now, {.overdraft = demand.overdraft}, quota);
  quota.receipt = receipt;
  slot.rank = quota.remaining < demand.cost ? Rank::exhausted : Rank::ordinary;
}

bool refund_to_slot(const Limit& limit, Slot& slot, Logs& logs, base::Millis now, const limit::Demand& demand,
                    base::Millis receipt) {
  std::int64_t cost = demand.cost;
  if (limit.algorithm == limit::Algorithm::bucket) {
    const Bucket bucket = read_bucket(limit, slot, now);
    if (demand.overdraft > 0) cost = limit::refundable_overdraft(limit, bucket, cost, receipt);
    return write_bucket(limit, slot, limit::refunded(limit, bucket, cost, receipt)) > now;
  }
  std::array<Entry, limit::kMaxEntries> kept;
  std::size_t size = 0;
  Entry only;
  const std::span<const Entry> live = read_entries(slot, logs, now, only);
  std::int64_t staying = std::max<std::int64_t>(limit::total_used(live) - cost, 0);
  for (Entry entry : live) {
    if (entry.expires_at == receipt) entry.used -= cost;
    if (receipt == limit::kNewestHits) {
      entry.used = std::min(entry.used, staying);
      staying -= entry.used;
    }
    if (entry.used > 0) kept[size++] = entry;
  }
  if (size > 0) logs.assign(slot, std::span{kept}.first(size));
  return size > 0;
}

}  // namespace throttle::store
