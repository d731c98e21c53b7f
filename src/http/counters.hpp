#pragma once

#include <atomic>
#include <cstdint>

#include "http/upstream_health.hpp"
#include "http/upstream_shares.hpp"

namespace throttle::http {

/// Any thread may read these, and the servers of several loops may share them.
struct Counters {
  using Count = std::atomic<std::int64_t>;

  Count open_connections{0};
  Count total_connections{0};

  Count upstream_unreachable{0};  ///< No connection could be made.
  Count upstream_timeouts{0};     ///< It stalled, before or within its response.
  Count upstream_closed{0};       ///< It hung up, before or within its response.
  Count upstream_malformed{0};    ///< Its response was not HTTP/1.x.
  Count inspected_bytes{0};       ///< Of the bodies that are being read, and have not all come yet.
  Count waiting_bytes{0};         ///< Of the large ones that have been read, whose requests have yet to go on.

  UpstreamHealth upstream_health;
  UpstreamShares upstream_shares;
};

}  // namespace throttle::http
