#include "site_router.hpp"

#include <fmt/core.h>

#include <array>

#include "policy/host.hpp"
#include "policy/syntax.hpp"

namespace throttle::app {
namespace {

bool came_by_https(const policy::Policy& policy, const http::Request& request) {
  if (request.is_encrypted) return true;
  std::string_view schemes = request.header("X-Forwarded-Proto");
  return policy.client.trusted_proxies.contains(request.peer) &&
         base::equal_ignoring_case(base::trim(base::take_until(schemes, ',')), "https");
}

// With nothing after it that a server could resolve to another path.
bool is_acme_challenge(std::string_view path) {
  constexpr std::string_view kPrefix = "/.well-known/acme-challenge/";
  return path.starts_with(kPrefix) && path.find("..") == std::string_view::npos &&
         (path == kPrefix || policy::is_word(path.substr(kPrefix.size()), "-_."));
}

}  // namespace

std::optional<std::size_t> SiteRouter::site_of(const policy::Policy& policy, const http::Request& request) {
  if (policy.sites.empty()) return std::nullopt;
  policy::assign_host_name(host_, request.host);
  return policy.site_index.find(host_);
}

bool SiteRouter::send_elsewhere(const policy::Policy& policy, http::Exchange& exchange) {
  if (policy.sites.empty() || policy.server.forward_auth) return false;
  const http::Request& request = exchange.request();
  const std::optional<std::size_t> site = site_of(policy, request);
  if (!site) {
    if (!policy.server.upstream) refuse_unknown_host(exchange);
    return !policy.server.upstream;
  }
  if (!policy.sites[*site].redirect_to_https || came_by_https(policy, request) || is_acme_challenge(request.path)) {
    return false;
  }
  const std::string url = https_url(exchange);
  exchange.respond(308, std::array{base::Field{"Location", url}}, {});
  return true;
}

void SiteRouter::refuse_unknown_host(http::Exchange& exchange) {
  exchange.respond_error(421, "No site here has the request's host.");
}

// A client that asked for another port than ours came through a mapping, such as a container's, which hides the TLS
// port's own number too.
std::string SiteRouter::https_url(const http::Exchange& exchange) const {
  constexpr std::uint16_t kHttpPort = 80;
  constexpr std::uint16_t kHttpsPort = 443;
  const std::string_view authority = exchange.request().host;
  const std::size_t colon = authority.rfind(':');
  const std::uint16_t asked = colon == std::string_view::npos
                                  ? kHttpPort
                                  : base::parse_integer<std::uint16_t>(authority.substr(colon + 1)).value_or(kHttpPort);
  const bool names_port = asked == ports_.plain && ports_.tls != 0 && ports_.tls != kHttpsPort;
  const std::string_view target = exchange.head().origin_target;
  return fmt::format("https://{}{}{}{}", host_, names_port ? fmt::format(":{}", ports_.tls) : "",
                     target.starts_with('/') ? "" : "/", target == "*" ? "" : target);
}

}  // namespace throttle::app
