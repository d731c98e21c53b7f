#include "gateway.hpp"

#include <array>

#include "engine/error_format.hpp"
#include "upstream_quota.hpp"

namespace throttle::app {

namespace {

policy::Body body_as_peeked(std::string_view bytes, http::Exchange::Peeked peeked) {
  using enum http::Exchange::Peeked;
  using State = policy::Body::State;
  return {.bytes = bytes,
          .state = peeked == late ? State::late : (peeked == no_memory ? State::no_memory : State::read),
          .is_too_long = peeked == start};
}

}  // namespace

void Gateway::on_request(http::Exchange& exchange) {
  exchange_ = &exchange;
  departure_.restart();
  record_.begin(worker_.loop().now());
  if (router_.send_elsewhere(*worker_.engine().policy, exchange)) return;
  if (asks_for_standing()) {
    ruling_.plan_standing(worker_.engine(), attributes({}), worker_.loop().now());
    if (record_) record_.note_plan(ruling_, {});
    return decide();
  }
  if (!exchange.has_body()) return plan({});
  plan({.state = policy::Body::State::unread, .is_too_long = exchange.head().content_length > max_inspected_bytes()});
}

bool Gateway::asks_for_standing() const {
  const policy::Policy& policy = *worker_.engine().policy;
  const http::Request& request = exchange_->request();
  return !policy.response.usage_path.empty() && request.path == policy.response.usage_path &&
         (request.method == "GET" || request.method == "HEAD") && !policy.server.forward_auth;
}

policy::Attributes Gateway::attributes(const policy::Body& body) const {
  const http::Request& request = exchange_->request();
  return {.method = request.method,
          .target = request.target,
          .headers = request.headers,
          .peer = request.peer,
          .body = body};
}

void Gateway::plan(const policy::Body& body) {
  peeked_body_ = body.bytes;
  ruling_.plan(worker_.engine(), attributes(body), worker_.loop().now());
  if (record_) record_.note_plan(ruling_, body.bytes);
  if (ruling_.needs_body() && exchange_->body_has_come()) return read_body();
  // The loop plans its other requests while this one's counters come from memory.
  ruling_.prefetch();
  decision_.schedule();
}

void Gateway::read_body() {
  // A prompt is told by its start, since Ollama takes one under any Content-Type. Any other body is streamed.
  const auto on_start = [this](std::string_view bytes) {
    const bool is_longer = exchange_->peeked() == http::Exchange::Peeked::start;
    if (is_longer && ruling_.needs_prompt() && usage::looks_like_json(bytes)) return read_prompt();
    plan_with(bytes);
  };
  exchange_->peek_body(static_cast<std::size_t>(max_inspected_bytes()), on_start, ruling_.needs_prompt());
}

// One byte more shows that it is too long.
void Gateway::read_prompt() {
  const std::int64_t wanted = std::max(max_inspected_bytes(), ruling_.policy().server.max_prompt_bytes + 1);
  exchange_->peek_body(static_cast<std::size_t>(wanted), [this](std::string_view bytes) { plan_with(bytes); }, true);
}

void Gateway::plan_with(std::string_view peeked) {
  plan(body_as_peeked(peeked, exchange_->peeked()));
  if (!exchange_->make_room_to_wait()) ruling_.forbid_queueing();
}

void Gateway::on_client_left() {
  if (ruling_.ticket().may_wait() || ruling_.needs_body()) departure_.signal();
}

void Gateway::decide() {
  const auto resume = [this] { exchange_->guard([this] { act_on_admission(); }); };
  if (ruling_.decide(resume, departure_.token())) act_on_admission();
}

void Gateway::act_on_admission() {
  if (ruling_.needs_body()) return read_body();
  // A reload may have changed the settings while the request waited, and the newest say where it goes.
  const policy::Policy& policy = *worker_.engine().policy;
  if (ruling_.ticket().is_open() && policy.proxies()) return start_relay();
  const engine::LocalReply& reply = ruling_.reply();
  if (!policy.server.forward_auth) ruling_.settle(reply.status(), worker_.loop().now());
  exchange_->respond(reply.status(), reply.headers(), reply.body());
  end(engine::Ending::served);
}

void Gateway::start_relay() {
  const auto& upstream = worker_.upstream(router_.site_of(*worker_.engine().policy, exchange_->request()));
  if (!upstream) {
    SiteRouter::refuse_unknown_host(*exchange_);
    return end(engine::Ending::unreached);
  }
  const policy::ClientSettings& client = ruling_.policy().client;
  const std::array<std::string_view, 3> believed{client.address_header, client.user_header, client.plan_header};
  engine::Metering* const metering = ruling_.metering();
  if (metering != nullptr && metering->lacks_usage() && exchange_->peeked() == http::Exchange::Peeked::whole) {
    exchange_->replace_body(usage::asking_for_usage(peeked_body_));
    metering->hide_usage();
  }
  relay_.start(*exchange_, upstream,
               {.peer_trusted = ruling_.client().peer_trusted,
                .trusted_only = believed,
                .response_headers = ruling_.reply().headers(),
                .visitor = ruling_.client().address,
                .outlast_client = ruling_.ticket().needs_response() || metering != nullptr,
                .delayed = ruling_.admission().waited > 0,
                .uncompressed = metering != nullptr && metering->reads_body()});
}

void Gateway::on_upstream_response(http::UpstreamResponse& response) {
  if (record_) record_.note_response(ruling_, {response.status, response.headers, worker_.loop().now().unix_ms});
  ruling_.settle(response.status, worker_.loop().now(), response.headers);
  keep_tighter_quota(response, ruling_.admission().remaining);
  if (const engine::Metering* const metering = ruling_.metering(); metering != nullptr && metering->reads_body()) {
    response.interest = {.reads = true, .edits = metering->edits_body()};
  }
}

std::string_view Gateway::on_response_body(std::string_view piece) { return ruling_.metering()->read_body(piece); }

std::string_view Gateway::on_response_end() { return ruling_.metering()->end_body(); }

bool Gateway::needs_rest_of_body() { return ruling_.metering()->only_cost_is_left(); }

void Gateway::on_relay_end(bool reached) {
  if (reached) {
    const bool failed = ruling_.ticket().awaits_status() && !exchange_->client_left();
    return end(failed ? engine::Ending::failed : engine::Ending::served);
  }
  const bool left_while_waiting = ruling_.admission().waited > 0 && exchange_->client_left();
  end(left_while_waiting ? engine::Ending::cancelled : engine::Ending::unreached);
}

// A client that saw the end first could send its next request to another thread before Redis has freed the place, or
// heard the cost.
void Gateway::end(engine::Ending ending) {
  if (record_) record_.note_costs(ruling_, ending);
  if (!ruling_.finish(ending, worker_.loop().now(), [this] { exchange_->release_response(); })) {
    exchange_->hold_response();
  }
}

void Gateway::on_finish(int status) {
  decision_.cancel();
  ruling_.finish(engine::Ending::served, worker_.loop().now());
  if (record_) record_.end(exchange_->request(), status, worker_.loop().now(), ruling_);
}

http::FaultReply Gateway::reply_to(http::Fault fault) const {
  const policy::BodyFormat format = worker_.engine().policy->response.format;
  return {fault.status, http::uncached_headers(engine::error_content_type(format)),
          engine::formatted_fault(format, fault.status, fault.message)};
}

}  // namespace throttle::app
