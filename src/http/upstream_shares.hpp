#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "base/crypto.hpp"
#include "base/ip_address.hpp"

namespace throttle::http {

/// Shares out the connections to upstreams among the clients of HTTP/2. One that speaks HTTP/1 needs a connection of
/// its own for each, which the descriptor budget holds back or closes. Here a few would take them all. Any thread may
/// use it.
class UpstreamShares {
  using Count = std::atomic<std::int32_t>;

  struct Release {
    UpstreamShares* shares;
    void operator()(Count* held) const;
  };

 public:
  /// One connection, until it is reset.
  using Claim = std::unique_ptr<Count, Release>;

  /// A client may have so many however few are left, as a browser has over HTTP/1.
  static constexpr std::int32_t kAlwaysGranted = 8;

  /// Null if the client has as many as are left of `total`. So it never gets more than half of what the others leave.
  Claim claim(const base::IpAddress& client, std::int64_t total);

 private:
  base::KeyedHash hash_;
  std::array<Count, 4096> by_client_{};  ///< Those whose hashes meet have one share.
  Count claimed_{0};
};

}  // namespace throttle::http
