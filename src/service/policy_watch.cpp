#include "service/policy_watch.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "policy/named_files.hpp"

namespace throttle::service {

// Each is stamped before it is read, so that a change in between is not lost.
std::shared_ptr<const policy::Policy> PolicyWatch::load(const policy::Inputs& inputs) {
  files_.clear();
  first_look_.reset();
  has_compared_contents_ = false;
  first_change_.reset();
  const policy::NamedFiles files{[this](const std::string& path) {
    if (!files_.contains(path)) files_[path] = {stamp_of(path), digest_of(path)};
  }};
  try {
    std::shared_ptr<const policy::Policy> policy = policy::load(inputs);
    policy->server.watch ? follow_writes() : writes_.reset();
    return policy;
  } catch (...) {
    if (writes_) follow_writes();
    throw;
  }
}

bool PolicyWatch::is_due(base::Millis now) {
  const bool has_changed = restamp() || (!first_change_ && was_rewritten_in_same_tick(now));
  if (!writes_ || has_changed) follow_writes();
  const bool is_open = writes_->any();
  if (has_changed) {
    last_change_ = now;
    if (!first_change_) first_change_ = now;
  }
  if (!first_change_) return false;
  if (is_open) return now - last_change_ >= kRestWhileOpen;
  return now - last_change_ >= kRest || now - *first_change_ >= kLongestWait;
}

bool PolicyWatch::restamp() {
  bool has_changed = false;
  for (auto& [path, file] : files_) {
    const FileStamp before = std::exchange(file.stamp, stamp_of(path));
    has_changed |= file.stamp != before;
  }
  return has_changed;
}

// Once is enough: any later write has a later time.
bool PolicyWatch::was_rewritten_in_same_tick(base::Millis now) {
  if (!first_look_) first_look_ = now;
  if (now - *first_look_ < kCoarsestFileTime || std::exchange(has_compared_contents_, true)) return false;
  return std::ranges::any_of(files_,
                             [](const auto& entry) { return digest_of(entry.first) != entry.second.digest_at_load; });
}

void PolicyWatch::follow_writes() {
  std::vector<std::string> paths;
  for (const auto& entry : files_) paths.push_back(entry.first);
  if (!writes_) writes_.emplace();
  writes_->follow(paths);
}

}  // namespace throttle::service
