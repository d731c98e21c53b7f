#include "serve.hpp"

#include <fmt/core.h>

#include "gateway.hpp"
#include "service/service.hpp"

namespace throttle::app {
namespace {

void announce_role(const policy::Policy& policy) {
  const policy::ServerSettings& server = policy.server;
  if (policy.rules.empty()) {
    base::log_info("there is no rule, so only the decision API is served: each call brings its own limit");
  } else if (server.forward_auth) {
    base::log_info("answering forward-auth: allowed requests get an empty 200");
    if (server.upstream) base::log_warning("`upstream` is not used under forward_auth: remove one of the two");
  } else if (policy.proxies() && !policy.sites.empty()) {
    base::log_info(fmt::format("allowed requests go to the upstreams of {} site{}", policy.sites.size(),
                               policy.sites.size() == 1 ? "" : "s"));
  } else if (server.upstream) {
    base::log_info("allowed requests go to " + server.upstream.to_string());
  } else if (server.listen || server.listen_tls) {
    base::log_info("no upstream is set, so allowed requests get an empty 200");
  }
}

}  // namespace

void serve(const policy::Inputs& source) {
  service::Service service{source};
  announce_role(service.first_policy());
  const PublicPorts ports{service.address().value_or(base::Endpoint{}).port,
                          service.tls_address().value_or(base::Endpoint{}).port};
  service.run([ports, &log = service.access_log()](service::Worker& worker) {
    return [&worker, ports, &log] { return std::make_unique<Gateway>(worker, ports, log); };
  });
}

}  // namespace throttle::app
