#include "store/redis/assignment_mirror.hpp"

#include <fmt/core.h>

#include "base/crypto.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "embedded/assignments_lua.hpp"
#include "store/bytes.hpp"

namespace throttle::store::redis {
namespace {

constexpr std::size_t kVersionBytes = 8;
constexpr std::size_t kVersionsInIndex = 64;
static_assert(AssignmentTable::kGroups == kVersionsInIndex && AssignmentTable::kBucketsInGroup == kVersionsInIndex);

/// Of a group that has been read in part. A stored version is odd, or 0.
constexpr std::uint64_t kNoStoredVersion = 2;

/// Fewer may well have been undone between two polls.
constexpr std::size_t kLeastLossWorthAWarning = 3;

std::string random_version() {
  std::string version;
  put_number<kVersionBytes>(version, base::KeyedHash{}("") | 1U);
  return version;
}

std::string assignments_root(const KeyNames& names) { return names.slot_prefix("") + "assignments"; }

}  // namespace

AssignmentMirror::AssignmentMirror(net::EventLoop& loop, const Shared& shared, Commands& commands,
                                   Assignments& assignments)
    : Mirror{loop, shared, commands, "plans and overrides", assignments_root(shared.names)},
      assignments_{assignments},
      root_key_{assignments_root(shared.names)} {}

std::string AssignmentMirror::group_key(std::size_t number) const { return fmt::format("{}:{}", root_key_, number); }

std::string AssignmentMirror::bucket_key(std::size_t number) const {
  return fmt::format("{}:{}:{}", root_key_, number / kVersionsInIndex, number % kVersionsInIndex);
}

void AssignmentMirror::run_round() {
  std::vector<std::string> calls;
  for (const Update& update : in_round()) {
    if (!update.change) continue;
    const auto& [rule, key, value] = *update.change;
    const std::size_t bucket = AssignmentTable::bucket_of(rule, key);
    const std::size_t group = bucket / kVersionsInIndex;
    calls.push_back(command({"EVAL", embedded::assignments_lua, "3", root_key_, group_key(group), bucket_key(bucket),
                             std::to_string(group), std::to_string(bucket % kVersionsInIndex), random_version(), rule,
                             key, value}));
  }
  send_all(
      std::move(calls), [](std::size_t, Reply) {},
      [this](const std::string& failure) {
        write_failure_ = failure;  // Reading goes on, and names a damaged key better than a script's error does.
        read_root();
      });
}

void AssignmentMirror::read_root() {
  stale_groups_.clear();
  stale_buckets_.clear();
  damage_.clear();
  missing_before_ = std::exchange(missing_, {});
  send(command({"GET", root_key_}), [this](Reply root) {
    find_stale(root_key_, root.text(), group_versions_, 0, stale_groups_);
    read_groups();
  });
}

void AssignmentMirror::read_groups() {
  std::vector<std::string> reads;
  for (const Stale& group : stale_groups_) {
    group_versions_[group.number] = kNoStoredVersion;
    reads.push_back(command({"GET", group_key(group.number)}));
  }
  const auto on_group = [this](std::size_t index, Reply versions) {
    const std::size_t number = stale_groups_[index].number;
    if (stale_groups_[index].version != 0 && versions.text().empty()) {
      settle_missing(group_key(number), stale_groups_[index].version);
    }
    // A root that says "empty" is believed, so that it means the same to a process that starts now.
    find_stale(group_key(number), stale_groups_[index].version == 0 ? "" : versions.text(), bucket_versions_,
               number * kVersionsInIndex, stale_buckets_);
  };
  send_all(std::move(reads), on_group,
           [this](const std::string& failure) { failure.empty() ? read_buckets() : end_round(failure); });
}

void AssignmentMirror::read_buckets() {
  std::vector<std::string> reads;
  reads.reserve(stale_buckets_.size());
  for (const Stale& bucket : stale_buckets_) reads.push_back(command({"GET", bucket_key(bucket.number)}));
  send_all(
      std::move(reads), [this](std::size_t index, Reply stored) { adopt_bucket(stale_buckets_[index], stored.text()); },
      [this](const std::string& failure) { finish_reading(failure.empty() ? damage_ : failure); });
}

void AssignmentMirror::adopt_bucket(const Stale& bucket, std::string_view stored) {
  try {
    table_.replace_bucket(bucket.number, std::string{bucket.version == 0 ? "" : stored});
    const bool is_settled =
        bucket.version == 0 || !stored.empty() || settle_missing(bucket_key(bucket.number), bucket.version);
    bucket_versions_[bucket.number] = is_settled ? bucket.version : kNoStoredVersion;
    has_news_ = true;
  } catch (const Damaged& damage) {
    damage_ = note_damage(bucket_key(bucket.number), damage.what());
  }
}

// One bad bucket does not keep the others from being used.
void AssignmentMirror::finish_reading(const std::string& failure) {
  if (has_news_) publish();
  has_news_ = false;
  warn_of_lost_keys();
  if (!failure.empty()) return end_round(failure);
  if (missing_.empty()) {
    for (const Stale& group : stale_groups_) group_versions_[group.number] = group.version;
  }
  note_sound();
  end_round(write_failure_);
}

// A key may have been emptied since its version was read, so it is lost only if the next round finds the same.
bool AssignmentMirror::settle_missing(const std::string& key, Version version) {
  const auto before = missing_before_.find(key);
  const bool is_lost = before != missing_before_.end() && before->second == version;
  if (is_lost) {
    lost_.push_back(key);
  } else {
    missing_[key] = version;
  }
  return is_lost;
}

void AssignmentMirror::warn_of_lost_keys() {
  if (lost_.empty()) return;
  base::log_warning(fmt::format(
      "Redis has lost the key {}{}, with the plans and overrides in it: set maxmemory-policy to one that evicts no "
      "lasting key, and set them again",
      base::printable(lost_.front()), lost_.size() > 1 ? fmt::format(" and {} more", lost_.size() - 1) : ""));
  lost_.clear();
}

// Customers would otherwise fall back to `limit` with nothing to say why.
void AssignmentMirror::publish() {
  const std::size_t before = assignments_.all()->size();
  if (table_.size() == 0 && before >= kLeastLossWorthAWarning) {
    base::log_warning(
        fmt::format("all {} plans and overrides are gone from Redis: if it has restarted, turn its persistence on and "
                    "set them again",
                    before));
  }
  assignments_.replace(table_);
}

void AssignmentMirror::find_stale(const std::string& key, std::string_view versions, std::span<const Version> known,
                                  std::size_t first, std::vector<Stale>& stale) {
  if (!versions.empty() && versions.size() != kVersionsInIndex * kVersionBytes) {
    damage_ = note_damage(key, "its size is wrong");
    return;
  }
  ByteReader reader{versions};
  for (std::size_t number = first; number < first + kVersionsInIndex; ++number) {
    const Version version = versions.empty() ? 0 : reader.number<kVersionBytes>();
    if (version != known[number]) stale.push_back({number, version});
  }
}

}  // namespace throttle::store::redis
