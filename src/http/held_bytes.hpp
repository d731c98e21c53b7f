#pragma once

#include <cstdint>
#include <utility>

#include "http/counters.hpp"

namespace throttle::http {

/// One request's part of a total of bytes that all threads share.
class HeldBytes {
 public:
  HeldBytes(Counters::Count& total, std::int64_t most) : total_{total}, most_{most} {}

  /// Replaces its part. False if that has grown, and the total is now past the limit.
  bool set(std::int64_t bytes) {
    const std::int64_t more = bytes - std::exchange(bytes_, bytes);
    return more == 0 || total_.fetch_add(more, std::memory_order_relaxed) + more <= most_ || more < 0;
  }

 private:
  Counters::Count& total_;
  std::int64_t most_;
  std::int64_t bytes_ = 0;
};

}  // namespace throttle::http
