#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/duration.hpp"
#include "http/upstream_pool.hpp"

namespace throttle::http {

/// How long a server that could not be reached gets no requests, if there are others.
inline constexpr base::Millis kLeftOutFor = 5 * base::kSecond;

/// One loop's view of an upstream: up to 64 servers, which get requests in turn.
class UpstreamGroup {
 public:
  /// A bit for each server, by its position.
  using Servers = std::uint64_t;

  UpstreamGroup(net::EventLoop& loop, std::span<const UpstreamTarget> targets, net::DescriptorBudget* budget = nullptr,
                const net::NameService& names = net::look_up);

  bool has_targets(std::span<const UpstreamTarget> targets) const;
  UpstreamPool& pool(std::size_t server) const { return *servers_[server].pool; }

  /// How many connections the requests of HTTP/2 may share, to all upstreams.
  std::int64_t descriptors_for_http2() const;

  /// The next server that has not been `tried`: one that is left out, if there is no other.
  std::optional<std::size_t> choose(Servers tried);
  bool has_untried(Servers tried) const { return std::cmp_less(std::popcount(tried), servers_.size()); }

  void leave_out(std::size_t server);
  void take_back(std::size_t server) { servers_[server].left_out_until.reset(); }

 private:
  struct Member {
    std::unique_ptr<UpstreamPool> pool;
    std::optional<base::Millis> left_out_until;  ///< Stays set until it has answered again.
  };

  net::EventLoop& loop_;
  net::DescriptorBudget* budget_;
  std::vector<Member> servers_;
  std::size_t next_ = 0;
};

}  // namespace throttle::http
