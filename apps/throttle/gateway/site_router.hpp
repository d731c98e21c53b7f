#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "http/exchange.hpp"
#include "policy/policy.hpp"

namespace throttle::app {

/// The ports that the gateway really has. 0 for one that is off.
struct PublicPorts {
  std::uint16_t plain = 0;
  std::uint16_t tls = 0;
};

/// Says where a request belongs, by its host.
class SiteRouter {
 public:
  explicit SiteRouter(PublicPorts ports) : ports_{ports} {}

  /// The position of the request's site, if it has one.
  std::optional<std::size_t> site_of(const policy::Policy& policy, const http::Request& request);

  /// Answers a request that belongs elsewhere, with a redirect to https or a 421, and returns whether it has.
  bool send_elsewhere(const policy::Policy& policy, http::Exchange& exchange);

  static void refuse_unknown_host(http::Exchange& exchange);

 private:
  std::string https_url(const http::Exchange& exchange) const;

  PublicPorts ports_;
  std::string host_;
};

}  // namespace throttle::app
