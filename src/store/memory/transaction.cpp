#include "store/memory/transaction.hpp"

#include <bit>

#include "base/duration.hpp"
#include "store/memory/counter.hpp"

namespace throttle::store {
namespace {

// In the year 2525. A slot could not hold the end of a later window.
constexpr base::Millis kLatestTime = (base::Millis{1} << Slot::kStampBits) - 2 * base::kLongestDuration;
constexpr Slot kBlankSlot{};

}  // namespace

// In ascending order, so that two transactions never wait for each other.
template <typename Visit>
void Transaction::for_each_locked_shard(Visit visit) {
  for (std::uint64_t rest = locked_; rest != 0; rest &= rest - 1) visit(*shards_[std::countr_zero(rest)]);
}

Transaction::Transaction(std::span<const std::unique_ptr<Shard>> shards, Batch& batch)
    : shards_{shards}, batch_{batch} {
  for (const Charge& charge : batch.charges()) locked_ |= std::uint64_t{1} << shard_of(charge, shards_.size());
  base::Millis latest = std::min(batch.now.steady_ms, kLatestTime);
  for_each_locked_shard([&](Shard& shard) {
    shard.mutex.lock();
    latest = std::max(latest, shard.latest);
  });
  now_ = {batch.now.unix_ms + (latest - batch.now.steady_ms), latest};
}

Transaction::~Transaction() {
  for_each_locked_shard([&](Shard& shard) {
    shard.latest = now_.steady_ms;
    shard.changed = true;
    shard.mutex.unlock();
  });
}

void Transaction::run() {
  for (Charge& charge : batch_.charges()) {
    if (batch_.operation != Operation::refund) charge.begin_answer(Source::memory, now_.unix_ms);
    switch (batch_.operation) {
      case Operation::take:
      case Operation::peek: check(charge); break;
      case Operation::reset: reset(charge); break;
      case Operation::charge:
        spend(charge);
        take_place(charge);
        break;
      case Operation::refund: refund(charge); break;
    }
  }
  if (batch_.operation == Operation::take) take();
}

void Transaction::take() {
  const bool allowed = batch_.allowed();
  for (Charge& charge : batch_.charges()) {
    if (charge.cause == Cause::limit) {
      remember_refusal(charge);
    } else if (allowed && charge.cause == Cause::none) {
      if (charge.take_spends()) spend(charge);
      take_place(charge);
    }
  }
}

void Transaction::check(Charge& charge) {
  Table& table = table_of(charge);
  for (std::size_t i = 0; i < charge.limits.size(); ++i) {
    const limit::Limit& limit = charge.limits[i];
    const Slot* const slot = table.find(counter_fingerprint(charge, limit));
    check_slot(limit, slot != nullptr ? *slot : kBlankSlot, table.logs(), now_, charge.demand(), charge.quotas[i]);
    if (!charge.quotas[i].allowed) charge.cause = Cause::limit;
  }
  const Slot* const ban = charge.ban > 0 ? table.find(ban_fingerprint(charge)) : nullptr;
  if (ban != nullptr && ban->expires_at() > now_.steady_ms + (charge.prolongs_ban ? charge.ban : 0)) {
    charge.cause = Cause::ban;
    charge.ban_left = ban->expires_at() - now_.steady_ms;
  }
  if (charge.in_flight > 0) charge.check_places(shard_for(charge).places.used(charge.key_hash));
}

void Transaction::spend(Charge& charge) {
  charge.spent = true;
  Table& table = table_of(charge);
  for (std::size_t i = 0; i < charge.limits.size(); ++i) {
    const limit::Limit& limit = charge.limits[i];
    const limit::Demand demand = charge.demand();
    if (demand.cost == 0 || limit.capacity() == 0) continue;
    Slot& slot = find_or_insert(table, counter_fingerprint(charge, limit));
    spend_on_slot(limit, slot, table.logs(), now_, demand, charge.quotas[i]);
  }
}

void Transaction::take_place(Charge& charge) {
  if (charge.in_flight == 0) return;
  charge.places_used = shard_for(charge).places.take(charge.key_hash);
  charge.holds_place = true;
}

void Transaction::remember_refusal(Charge& charge) {
  Table& table = table_of(charge);
  for (std::size_t i = 0; i < charge.limits.size(); ++i) {
    const limit::Quota& quota = charge.quotas[i];
    if (quota.allowed || quota.wait == limit::kNever) continue;
    if (Slot* const slot = table.find(counter_fingerprint(charge, charge.limits[i]))) slot->rank = Rank::refused;
  }
  if (charge.may_start_ban()) start_ban(charge);
}

void Transaction::start_ban(Charge& charge) {
  charge.ban_left = charge.later_bans.empty() ? charge.ban : take_ban_step(charge);
  Slot& ban = find_or_insert(table_of(charge), ban_fingerprint(charge));
  ban.set(now_.steady_ms + charge.ban_left, limit::kMaxUsed);
  ban.rank = Rank::refused;
  shard_for(charge).ban_names.add(ban_fingerprint(charge), charge.rule, charge.key, now_.steady_ms);
}

// The step is a count of the bans so far. Returns the length of this one.
base::Millis Transaction::take_ban_step(const Charge& charge) {
  Slot& step = find_or_insert(table_of(charge), ban_step_fingerprint(charge));
  const std::size_t earlier = step.expires_at() > now_.steady_ms ? step.used : 0;
  const base::Millis length =
      earlier == 0 ? charge.ban : charge.later_bans[std::min(earlier, charge.later_bans.size()) - 1];
  step.set(now_.steady_ms + length + kBanStepKeptFor, static_cast<std::int64_t>(std::min(earlier + 1, kMostBanSteps)));
  return length;
}

void Transaction::refund(const Charge& charge) {
  if (charge.holds_place && !charge.is_leased) shard_for(charge).places.free(charge.key_hash);
  if (charge.source != Source::memory) return;
  Table& table = table_of(charge);
  for (std::size_t i = 0; i < charge.limits.size(); ++i) {
    const limit::Limit& limit = charge.limits[i];
    Slot* const slot = limit.capacity() > 0 ? table.find(counter_fingerprint(charge, limit)) : nullptr;
    if (slot != nullptr &&
        !refund_to_slot(limit, *slot, table.logs(), now_.steady_ms, charge.demand(), charge.quotas[i].receipt)) {
      table.erase(*slot);
    }
  }
}

void Transaction::reset(const Charge& charge) {
  Table& table = table_of(charge);
  for_each_reset_slot(charge, [&](std::uint64_t fingerprint) {
    if (Slot* const slot = table.find(fingerprint)) table.erase(*slot);
  });
}

Slot& Transaction::find_or_insert(Table& table, std::uint64_t fingerprint) {
  if (Slot* const slot = table.find(fingerprint)) return *slot;
  return table.insert(fingerprint, now_.steady_ms, [this](std::uint64_t other) { return needs(other); });
}

bool Transaction::needs(std::uint64_t fingerprint) const {
  return std::ranges::any_of(batch_.charges(), [&](const Charge& charge) {
    return fingerprint == ban_fingerprint(charge) || fingerprint == ban_step_fingerprint(charge) ||
           std::ranges::any_of(charge.limits, [&](const limit::Limit& limit) {
             return fingerprint == counter_fingerprint(charge, limit);
           });
  });
}

}  // namespace throttle::store
