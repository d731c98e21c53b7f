#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/duration.hpp"
#include "policy/load.hpp"
#include "service/file_stamp.hpp"
#include "service/open_writes.hpp"

namespace throttle::service {

/// Says when the files of a policy have changed and come to rest. It goes by what their paths lead to, so a write, a
/// rename and a swap of any symlink on the way are all alike, on any file system.
class PolicyWatch {
 public:
  static constexpr base::Millis kInterval = 200;  ///< How often to ask.
  static constexpr base::Millis kRest = 400;
  /// A writer that keeps its file open is waited for until it has been silent so long.
  static constexpr base::Millis kRestWhileOpen = 10 * base::kSecond;
  /// Files that never rest are read between two writes after this.
  static constexpr base::Millis kLongestWait = 5 * base::kSecond;
  /// A write may leave a file's time as it was, if the last one came within this. The contents are compared after it.
  static constexpr base::Millis kCoarsestFileTime = 2 * base::kSecond;

  /// As policy::load. Whether or not that fails, the files that it came to are watched from then on, as they were.
  std::shared_ptr<const policy::Policy> load(const policy::Inputs& inputs);

  /// Whether to load again.
  bool is_due(base::Millis now);

 private:
  struct File {
    FileStamp stamp;
    std::size_t digest_at_load = 0;
  };

  bool restamp();
  bool was_rewritten_in_same_tick(base::Millis now);
  void follow_writes();

  std::map<std::string, File> files_;
  std::optional<base::Millis> first_look_;  ///< Since the load.
  bool has_compared_contents_ = false;
  std::optional<base::Millis> first_change_;
  base::Millis last_change_ = 0;
  std::optional<OpenWrites> writes_;
};

}  // namespace throttle::service
