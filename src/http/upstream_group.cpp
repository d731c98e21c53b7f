#include "http/upstream_group.hpp"

#include <algorithm>
#include <limits>

#include "net/descriptor_budget.hpp"

namespace throttle::http {

UpstreamGroup::UpstreamGroup(net::EventLoop& loop, std::span<const UpstreamTarget> targets,
                             net::DescriptorBudget* budget, const net::NameService& names)
    : loop_{loop}, budget_{budget} {
  for (const UpstreamTarget& target : targets) {
    servers_.push_back({std::make_unique<UpstreamPool>(loop, target, budget, names)});
  }
}

bool UpstreamGroup::has_targets(std::span<const UpstreamTarget> targets) const {
  return std::ranges::equal(servers_, targets, {}, [](const Member& server) { return server.pool->target(); });
}

// The rest lets new clients connect.
std::int64_t UpstreamGroup::descriptors_for_http2() const {
  if (budget_ == nullptr) return std::numeric_limits<std::int64_t>::max();
  return budget_->ceiling(net::DescriptorBudget::Use::client, loop_.now().steady_ms) * 3 / 4;
}

std::optional<std::size_t> UpstreamGroup::choose(Servers tried) {
  std::optional<std::size_t> last_resort;
  for (std::size_t left = servers_.size(); left > 0; --left) {
    const std::size_t server = next_;
    if (++next_ == servers_.size()) next_ = 0;
    if ((tried >> server & 1U) != 0) continue;
    const std::optional<base::Millis> until = servers_[server].left_out_until;
    if (!until) return server;
    if (*until <= loop_.now().steady_ms) {
      leave_out(server);  // One request finds out whether it is back.
      return server;
    }
    if (!last_resort || until < servers_[*last_resort].left_out_until) last_resort = server;
  }
  return last_resort;
}

void UpstreamGroup::leave_out(std::size_t server) {
  servers_[server].left_out_until = loop_.now().steady_ms + kLeftOutFor;
}

}  // namespace throttle::http
