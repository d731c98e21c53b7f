#include "service/worker.hpp"

#include "service/process.hpp"

namespace throttle::service {
namespace {

constexpr base::Millis kIdleCheckInterval = 2;

}  // namespace

Worker::Worker(library::Runtime& runtime, std::shared_ptr<const Edge> edge, engine::Observer* observer,
               std::atomic<std::size_t>& running_servers, Role role)
    : loop_{{}, role == Role::worker ? socket_calls_for_worker() : nullptr},
      store_{role == Role::control ? runtime.backend().open_for_operator(loop_) : runtime.backend().open(loop_)},
      engine_{runtime.policy(),
              store_.get(),
              observer,
              &scheduler_,
              &runtime.queues(),
              &runtime.ban_holds(),
              &runtime.backend().hand_bans(),
              &runtime.backend().assignments(),
              runtime.seen_plans()},
      edge_{std::move(edge)},
      running_servers_{running_servers} {
  follow_upstreams();
}

http::Options Worker::options_for(Port port) const {
  const policy::ServerSettings& settings = engine_.policy->server;
  http::Options options{.header_timeout = settings.header_timeout,
                        .idle_timeout = settings.idle_timeout,
                        .upstream_timeout = settings.upstream_timeout,
                        .shutdown_timeout = settings.shutdown_timeout,
                        .max_header_bytes = settings.max_header_bytes,
                        .max_body_bytes = settings.max_body_bytes,
                        .takes_any_authority = port == Port::internal};
  if (port != Port::internal && settings.proxy_protocol) {
    options.may_send_proxy_header = [this](const base::IpAddress& peer) {
      return engine_.policy->client.trusted_proxies.contains(peer);
    };
  }
  if (port == Port::public_tls) options.certificates = edge_->certificates();
  return options;
}

void Worker::serve(net::Listener& listener, http::Server::MakeHandler make_handler, http::Counters* counters,
                   Port port) {
  servers_.push_back(
      {std::make_unique<http::Server>(loop_, listener, options_for(port), std::move(make_handler), counters), port});
  ++running_servers_;
}

void Worker::adopt(std::shared_ptr<const policy::Policy> policy, std::shared_ptr<const Edge> edge) {
  loop_.post([this, policy = std::move(policy), edge = std::move(edge)] {
    engine_.policy = policy;
    edge_ = edge;
    follow_upstreams();
    for (const auto& [server, port] : servers_) server->set_options(options_for(port));
  });
}

// Requests in flight finish with the upstream that they have.
void Worker::follow_upstreams() {
  upstreams_.resize(edge_->upstreams().size());
  for (std::size_t at = 0; at < upstreams_.size(); ++at) {
    if (upstreams_[at] && !upstreams_[at]->has_targets(edge_->upstreams()[at])) upstreams_[at].reset();
  }
}

const std::shared_ptr<http::UpstreamGroup>& Worker::upstream(std::optional<std::size_t> site) {
  const std::size_t at = site.value_or(upstreams_.size() - 1);
  if (const auto& targets = edge_->upstreams()[at]; !upstreams_[at] && !targets.empty()) {
    upstreams_[at] = std::make_shared<http::UpstreamGroup>(loop_, targets, &descriptor_budget());
  }
  return upstreams_[at];
}

void Worker::finish() {
  loop_.post([this] {
    for (const Served& served : servers_) served.server->stop([this] { --running_servers_; });
    idle_check_.repeat(kIdleCheckInterval);
  });
}

// The store may still be sending a refund, or hold the batch of a client that has been cut off. It is asked after
// whatever has been posted so far.
void Worker::stop_when_idle() {
  if (running_servers_ > 0) return;
  loop_.post([this] {
    if (store_->is_idle()) loop_.stop();
  });
}

}  // namespace throttle::service
