#include "http/relay.hpp"

#include <algorithm>
#include <utility>

#include "http/wire.hpp"

namespace throttle::http {
namespace {

constexpr Fault kUpstreamUnreachable{502, "The upstream server could not be reached."};
constexpr Fault kUpstreamClosed{502, "The upstream server closed the connection without answering."};
constexpr Fault kUpstreamMalformed{502, "The upstream server's response is malformed."};
constexpr Fault kUpstreamSilent{504, "The upstream server did not answer in time."};
constexpr Fault kPastShare{503, "This client has too many requests open at once. Try again when some have ended."};

constexpr base::Millis kLongestQuietStream = base::kHour;
// While there is another server to try. It leaves time for one lost SYN.
constexpr base::Millis kSlowToConnect = 2 * base::kSecond;

// A client that has closed its side may be waiting for the answer or be gone, and only writing to it tells which.
// So the exchange goes on, but through no more silence than this.
constexpr base::Millis kHalfClosedWaitForHead = 2 * base::kSecond;
constexpr base::Millis kHalfClosedWaitForBody = 500;

std::string_view why_ended(const Channel& channel) {
  return channel.failed() ? std::string_view{channel.error()} : "it closed the connection";
}

bool congested(const Downstream* client) { return client != nullptr && client->unsent() >= kWindowBytes; }

}  // namespace

void Relay::start(Exchange& exchange, const std::shared_ptr<UpstreamGroup>& upstream, const Forwarding& forwarding) {
  if (!exchange.attach(*this)) return;
  const RequestHead& head = exchange.head();
  exchange_ = &exchange;
  running_ = true;
  request_stage_ = exchange.has_body() ? Stage::body : Stage::done;
  response_stage_ = Stage::head;
  open_ended_ = false;
  interest_ = {};
  alone_since_.reset();
  scanner_ = {};
  added_headers_ = forwarding.response_headers;
  outlast_client_ = forwarding.outlast_client;
  waiting_since_ = exchange.context().now();
  refusal_.reset();
  request_fault_ = {};
  if (client() == nullptr || (forwarding.delayed && exchange.client_left())) {
    refusal_ = Fault{};
  } else if (exceeds_body_limit()) {
    refusal_ = kBodyTooLarge;
  } else if (head.request.is_http_2 && !claim_share(*upstream, forwarding.visitor)) {
    refusal_ = kPastShare;
  } else {
    call_.start(upstream, client()->pinned_upstream(), head, forwarding);
    if (head.expects_continue) client()->send_continue();
  }
}

bool Relay::claim_share(const UpstreamGroup& upstream, const base::IpAddress& visitor) {
  Context& context = exchange_->context();
  share_ = context.counters.upstream_shares.claim(visitor, upstream.descriptors_for_http2());
  if (share_) return true;
  context.warn(visitor.to_string() +
               " has used up its share of the open files over HTTP/2; raise the limit (ulimit -n)");
  return false;
}

void Relay::advance() {
  if (refusal_) return fail(*refusal_);
  if (client() == nullptr) go_on_without_client();
  if (running_ && response_stage_ == Stage::head) receive_heads();
  if (running_ && request_stage_ == Stage::body) send_request_body();
  if (running_ && response_stage_ == Stage::body) send_response_body();
  if (running_ && response_stage_ == Stage::done) finish_if_complete();
}

void Relay::go_on_without_client() {
  if (!can_outlast_client()) return exchange_->abandon();
  call_.rule_out_retry();
  if (response_stage_ == Stage::body && !alone_since_) alone_since_ = exchange_->context().now();
  if (request_stage_ == Stage::body) break_off_request(kUnfinishedRequest);
}

bool Relay::exceeds_body_limit() const {
  const std::int64_t limit = exchange_->context().options.max_body_bytes;
  return limit > 0 && !tunnelling() && client()->body_progress().least_size > limit;
}

void Relay::send_request_body() {
  using enum BodyProgress::State;
  Channel& upstream = call_.channel();
  if (upstream.failed() || upstream.congested()) return;
  const Framing framing = tunnelling() ? Framing::until_close : exchange_->head().framing;
  const std::size_t unsent_before = upstream.stream().unsent();
  for (auto piece = exchange_->take_body(); !piece.empty() && !exceeds_body_limit(); piece = exchange_->take_body()) {
    append_content(upstream.stream().output(), framing, piece);
  }
  const BodyProgress::State progress = client()->body_progress().state;
  const bool too_large = exceeds_body_limit();
  if (progress == complete && !too_large) append_body_end(upstream.stream().output(), framing);
  call_.wrote(upstream.stream().unsent() - unsent_before);

  if (progress == malformed) return break_off_request(kMalformedBody);
  if (too_large) return break_off_request(kBodyTooLarge);
  if (progress == arriving) return;
  if (progress == cut_short) {
    if (!tunnelling()) return break_off_request(kUnfinishedRequest);
    upstream.stream().end();
  }
  request_stage_ = Stage::done;
}

// The application may be at work on the request all the same.
void Relay::break_off_request(Fault fault) {
  if (!can_outlast_client() || response_stage_ != Stage::head) return fail(fault);
  request_fault_ = fault;
  request_stage_ = Stage::done;
  waiting_since_ = exchange_->context().now();
  call_.rule_out_retry();
  call_.channel().stream().end();
}

void Relay::receive_heads() {
  Context& context = exchange_->context();
  const auto limit = std::max(kWindowBytes, static_cast<std::size_t>(context.options.max_header_bytes));
  while (running_ && response_stage_ == Stage::head) {
    const std::string_view input = call_.channel().input().substr(0, limit);
    if (input.empty()) return await_head();
    if (congested(client())) return;
    call_.on_answer();
    const std::size_t size = scanner_.scan(input);
    const bool may_be_http = std::string_view{"HTTP/"}.starts_with(input.substr(0, 5));
    if (size == 0 && input.size() < limit && may_be_http) return await_head();

    const bool valid = size > 0 && parse_response_head(input.substr(0, size), response_);
    if (!valid || (response_.status == 101 && permitted_upgrade(exchange_->head()).empty())) {
      return fail_upstream(context.counters.upstream_malformed, kUpstreamMalformed,
                           input.size() == limit && size == 0 ? "its response's head is too large"
                                                              : "its response is not valid HTTP/1.1");
    }
    call_.channel().consume(size);
    if (response_signs_in_connection(response_.fields)) call_.pin();
    if (response_.status < 200 && response_.status != 101) {
      forward_interim_head();
    } else {
      forward_final_head();
    }
  }
}

void Relay::await_head() {
  Channel& upstream = call_.channel();
  if (!upstream.ended()) return upstream.want_more();
  if (retry()) return;
  Counters& counters = exchange_->context().counters;
  if (upstream.ever_connected()) {
    fail_upstream(counters.upstream_closed, kUpstreamClosed, why_ended(upstream));
  } else {
    fail_upstream(counters.upstream_unreachable, kUpstreamUnreachable, upstream.error());
  }
}

bool Relay::retry() {
  if (!call_.retry(exchange_->context().counters.upstream_health)) return false;
  waiting_since_ = exchange_->context().now();
  return true;
}

void Relay::forward_interim_head() {
  const bool sent_already = response_.status == 100 && exchange_->head().expects_continue;
  if (client() == nullptr || sent_already) return;
  keep_end_to_end_headers(response_);
  client()->send_interim(response_.status, response_.reason, response_.fields);
}

void Relay::forward_final_head() {
  call_.pool().report_answer(exchange_->context().counters.upstream_health);
  const int status = response_.status;
  const bool has_date = keep_end_to_end_headers(response_);
  expect_response_body();
  UpstreamResponse shown{status, response_.fields, added_headers_};
  listener_.on_upstream_response(shown);
  if (!running_) return;
  interest_ = shown.interest;
  if (client() == nullptr) return go_on_without_client();
  if (request_fault_ && !client()->half_closed()) return fail(request_fault_);

  ResponseStart start{status, response_.reason, response_.fields, shown.added, has_date};
  if (response_.framing == Framing::length && status != 204 && !interest_.edits)
    start.length = response_.content_length;
  start.request_was_faulty = static_cast<bool>(request_fault_);
  exchange_->begin_response(start);
}

// RFC 9112 section 6.3.
void Relay::expect_response_body() {
  response_stage_ = Stage::body;
  if (response_.status == 101) {
    response_body_ = {Framing::until_close, 0};
    request_stage_ = Stage::body;
    open_ended_ = true;
  } else if (!exchange_->response_has_body(response_.status)) {
    response_body_ = {};
  } else if (response_.framing == Framing::length) {
    response_body_ = {Framing::length, response_.content_length};
  } else {
    response_body_ = {response_.framing == Framing::chunked ? Framing::chunked : Framing::until_close, 0};
    open_ended_ =
        base::starts_with_ignoring_case(base::find_field(response_.fields, "Content-Type"), "text/event-stream");
  }
}

void Relay::send_response_body() {
  Channel& upstream = call_.channel();
  Counters& counters = exchange_->context().counters;
  if (!congested(client())) {
    for (auto piece = upstream.decode(response_body_); !piece.empty(); piece = upstream.decode(response_body_)) {
      pass_on(interest_.reads ? listener_.on_response_body(piece) : piece);
    }
  }
  if (response_body_.malformed()) {
    return fail_upstream(counters.upstream_malformed, kUpstreamMalformed, "its chunked body is malformed");
  }
  if (!response_body_.done()) {
    if (!upstream.exhausted()) return;
    if (!upstream.ended_in_order() || !response_body_.lasts_until_close()) {
      return fail_upstream(counters.upstream_closed, kUpstreamClosed, why_ended(upstream));
    }
  }
  if (interest_.reads) pass_on(listener_.on_response_end());
  if (client() == nullptr) return exchange_->abandon();
  client()->send_end();
  response_stage_ = Stage::done;
}

void Relay::pass_on(std::string_view piece) {
  if (client() != nullptr && !piece.empty()) client()->send_body(piece);
}

void Relay::finish_if_complete() {
  const Channel& upstream = call_.channel();
  const bool request_sent = request_stage_ == Stage::done && upstream.stream().unsent() == 0;
  const bool persists = response_.keep_alive && !upstream.ended() && upstream.input().empty() && !request_fault_;
  // An upstream that accepts an upload before it is over still gets the rest.
  if (!request_sent && persists && response_.status < 300) return;
  if (request_sent && persists) {
    call_.release(client()->pinned_upstream());
  } else {
    call_.close();
  }
  share_.reset();
  running_ = false;
  exchange_->end_response();
  listener_.on_relay_end(true);
}

void Relay::check_deadline(base::Millis now) {
  if (refusal_) return;
  const Options& options = exchange_->context().options;
  Channel& upstream = call_.channel();
  upstream.check_delivery(now);
  upstream.shrink(now);
  if (alone_since_ && now - *alone_since_ >= options.upstream_timeout) return exchange_->abandon();
  // The downstream times a client that does not take its response.
  if (client() != nullptr && client()->unsent() > 0) return;
  if (client() != nullptr) waiting_since_ = std::max(waiting_since_, client()->last_sent());
  const base::Millis quiet = now - std::max(waiting_since_, upstream.last_active());
  const bool maybe_gone = client() != nullptr && client()->half_closed() && !can_outlast_client();

  if (call_.could_go_elsewhere()) {
    if (now - waiting_since_ >= std::min(kSlowToConnect, options.upstream_timeout)) retry();
  } else if (maybe_gone && upstream.all_delivered()) {
    const base::Millis wait = response_stage_ == Stage::head ? kHalfClosedWaitForHead : kHalfClosedWaitForBody;
    if (quiet >= std::min(wait, options.upstream_timeout)) fail(kUpstreamSilent);
  } else if (open_ended_) {
    if (quiet >= std::max(kLongestQuietStream, options.upstream_timeout)) fail(kUpstreamSilent);
  } else if (request_stage_ == Stage::body && upstream.all_delivered()) {
    if (quiet >= options.idle_timeout) break_off_request(kSlowRequest);
  } else if (quiet >= options.upstream_timeout) {
    time_out();
  }
}

void Relay::time_out() {
  Context& context = exchange_->context();
  Counters& counters = context.counters;
  fail_upstream(call_.channel().ever_connected() ? counters.upstream_timeouts : counters.upstream_unreachable,
                kUpstreamSilent, "silent for " + base::format_duration(context.options.upstream_timeout));
}

void Relay::cancel() {
  if (!std::exchange(running_, false)) return;
  const bool reached = call_.reached();
  call_.close();
  share_.reset();
  listener_.on_relay_end(reached);
}

void Relay::fail(Fault fault) {
  exchange_->fail(fault, added_headers_);
  cancel();
}

void Relay::fail_upstream(Counters::Count& counter, Fault fault, std::string_view cause) {
  // An upstream is right not to answer half a request.
  if (request_fault_ && response_stage_ == Stage::head) return fail(request_fault_);
  counter.fetch_add(1, std::memory_order_relaxed);
  call_.pool().report_failure(exchange_->context().counters.upstream_health, cause);
  fail(fault);
}

}  // namespace throttle::http
