#include "http/http1_session.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace throttle::http {

Http1Session::Http1Session(Connection& connection)
    : connection_{connection},
      context_{connection.context()},
      channel_{connection.channel()},
      since_{connection.opened_at()},
      next_turn_{context_.loop, [this] { connection_.advance(); }} {}

void Http1Session::advance() {
  for (Phase before = Phase::over; phase_ != before;) {
    before = phase_;
    step();
  }
}

void Http1Session::step() {
  switch (phase_) {
    case Phase::idle: return await_request();
    case Phase::head: return read_head();
    case Phase::exchange: return follow_exchange();
    case Phase::discarding: return discard_body();
    case Phase::over: return;
  }
}

void Http1Session::await_request() {
  // Old clients send a blank line after a body.
  if (channel_.input().starts_with("\r\n")) channel_.consume(2);
  if (channel_.input().empty()) {
    requests_this_turn_ = 0;
    if (!channel_.ended()) return;
  }
  if (channel_.congested() || next_turn_.scheduled()) return;
  if (requests_this_turn_ >= kRequestsPerTurn) {
    requests_this_turn_ = 0;
    return next_turn_.schedule_next_iteration();
  }
  head_only_ = false;
  enter(Phase::head);
}

void Http1Session::read_head() {
  while (channel_.input().starts_with("\r\n")) channel_.consume(2);
  if (channel_.input().empty() || channel_.input() == "\r") {
    if (channel_.ended()) finish();
    return;
  }

  const auto limit = static_cast<std::size_t>(context_.options.max_header_bytes);
  const std::string_view input = channel_.input().substr(0, limit);
  const bool first_look = !scanner_.started();
  if (const std::size_t size = scanner_.scan(input); size > 0) return begin_exchange(size);
  if (const Fault fault = first_look ? check_request_start(input) : Fault{}) return refuse(fault);
  if (input.size() == limit) return refuse(input.find('\n') == std::string_view::npos ? kTargetTooLong : kHeadTooLarge);
  if (channel_.ended()) return refuse(kUnfinishedRequest);
  channel_.want_more();
}

void Http1Session::begin_exchange(std::size_t head_size) {
  Exchange& exchange = connection_.exchanges().spare();
  RequestHead& head = exchange.mutable_head();
  exchange.text().assign(channel_.input().data(), head_size);
  channel_.consume(head_size);
  const Fault fault = parse_request_head(exchange.text(), head);
  head_only_ = head.request.method == "HEAD";
  if (fault) return refuse(fault);

  connection_.describe(head.request);
  head.request.is_http_2 = false;
  body_ = {head.framing, head.content_length};
  http_1_0_ = head.http_1_0;
  keep_alive_ = may_send_more_ = head.keep_alive;
  awaits_continue_ = head.expects_continue && !body_.done();
  response_framing_ = Framing::none;
  ++requests_this_turn_;
  exchange_ = &exchange;
  exchange.start(*this);
  enter(Phase::exchange);
}

void Http1Session::follow_exchange() {
  exchange_->advance();
  if (exchange_ != nullptr && !channel_.stream().reading()) channel_.stream().watch_hangup();
}

bool Http1Session::probe_hangup() const {
  return channel_.hung_up() || (!channel_.stream().reading() && channel_.stream().peer_hung_up());
}

void Http1Session::send_continue() {
  if (std::exchange(awaits_continue_, false)) channel_.stream().write("HTTP/1.1 100 Continue\r\n\r\n");
}

BodyProgress Http1Session::body_progress() const {
  using enum BodyProgress::State;
  const std::int64_t size = body_.decoded() + body_.announced();
  if (body_.done()) return {complete, size};
  if (body_.malformed()) return {malformed, size};
  const bool rest_has_come = body_.has_length() && std::ssize(channel_.input()) >= body_.announced();
  return {channel_.exhausted() ? cut_short : arriving, size, rest_has_come};
}

void Http1Session::send_interim(int status, std::string_view reason, base::Fields headers) {
  if (http_1_0_) return;
  std::string& out = channel_.stream().output();
  append_status_line(out, status, reason);
  append_fields(out, headers);
  out.append("\r\n");
}

// RFC 9112 section 6.3.
void Http1Session::send_head(const ResponseStart& response) {
  const int status = response.status;
  if (status == 101) {
    response_framing_ = Framing::until_close;
  } else if (response.length) {
    response_framing_ = Framing::length;
  } else if (head_only_ || !status_allows_body(status)) {
    response_framing_ = Framing::none;
  } else {
    response_framing_ = http_1_0_ ? Framing::until_close : Framing::chunked;
  }
  may_send_more_ |= response.request_was_faulty;
  keep_alive_ = keep_alive_ && !response.request_was_faulty && !context_.stopping &&
                response_framing_ != Framing::until_close && (body_.done() || can_skip_body());

  std::string& out = channel_.stream().output();
  append_status_line(out, status, response.reason);
  append_fields(out, response.headers);
  if (!response.more_headers.empty()) append_fields(out, response.more_headers);
  if (!response.has_date) out.append(context_.date_line());
  append_framing(out, response_framing_, response.length.value_or(0));
  if (status == 101 || status == 426) out.append("Connection: Upgrade\r\n");
  if (status == 101) {
    body_ = {Framing::until_close, 0};
  } else if (!keep_alive_) {
    out.append("Connection: close\r\n");
  } else if (http_1_0_) {
    out.append("Connection: keep-alive\r\n");
  }
  out.append("\r\n");
}

// A body that was not asked for may never come, nor does the one that nginx announces on its auth subrequest, a GET.
// The next request would then be taken for it.
bool Http1Session::can_skip_body() const {
  const bool started = body_.decoded() > 0 || !channel_.input().empty();
  const bool doubtful = awaits_continue_ || head_only_ || exchange_->request().method == "GET";
  return (started || !doubtful) && body_.announced() <= kMaxDiscardedBytes;
}

void Http1Session::send_body(std::string_view piece) {
  append_content(channel_.stream().output(), response_framing_, piece);
}

void Http1Session::send_end() {
  if (response_framing_ == Framing::chunked) append_body_end(channel_.stream().output(), response_framing_);
}

void Http1Session::on_exchange_end(bool complete) {
  exchange_ = nullptr;
  const bool close_would_mislead = response_framing_ == Framing::until_close && !body_.lasts_until_close();
  if (!complete && close_would_mislead) return connection_.abort();
  discard_allowance_ = kMaxDiscardedBytes;
  if (complete && keep_alive_) {
    enter(body_.done() ? Phase::idle : Phase::discarding);
  } else {
    finish();
  }
  connection_.watch();
  connection_.advance();
}

void Http1Session::discard_body() {
  const std::size_t waiting = channel_.input().size();
  while (!take_body().empty()) {
  }
  const std::size_t used = waiting - channel_.input().size();
  if (body_.done()) return enter(Phase::idle);
  if (used > discard_allowance_ || body_.malformed() || channel_.ended()) return finish();
  discard_allowance_ -= used;
}

void Http1Session::check_deadline(base::Millis now, bool quiet) {
  if (now >= deadline()) return expire();
  if (phase_ != Phase::exchange) return;
  exchange_->check_deadline(now);
  if (exchange_->waits_for_handler() && quiet && !channel_.stream().blocked()) connection_.park();
}

void Http1Session::expire() {
  if (phase_ == Phase::head && scanner_.started()) return refuse(kSlowRequest);
  unsent() > 0 ? connection_.abort() : connection_.close();
}

// Busy is whatever waits for us or the upstream, or has a response on its way.
Session::Activity Http1Session::activity() const {
  using enum net::DescriptorBudget::Entry::State;
  if (phase_ != Phase::exchange) return {unsent() == 0 && !next_turn_.scheduled() ? idle : busy, since_};
  const bool body_due = !body_.done() && !body_.lasts_until_close() && channel_.stream().reading();
  return {body_due && !exchange_->waits_for_handler() ? half_sent : busy, since_};
}

base::Millis Http1Session::deadline() const {
  constexpr base::Millis kNever = std::numeric_limits<base::Millis>::max();
  const Options& options = context_.options;
  const bool last_call = context_.stopping && unsent() == 0;
  const base::Millis last_progress = std::max(since_, channel_.last_sent());
  switch (phase_) {
    case Phase::head: return since_ + (last_call ? kLastCall : options.header_timeout);
    case Phase::exchange: return channel_.stream().blocked() ? last_progress + options.idle_timeout : kNever;
    default: return last_progress + (last_call ? kLastCall : options.idle_timeout);
  }
}

void Http1Session::refuse(Fault fault) {
  send_fault(*this, connection_.exchanges().spare().reply_to(fault), head_only_);
  finish();
}

void Http1Session::enter(Phase phase) {
  phase_ = phase;
  since_ = context_.now();
}

void Http1Session::detach_exchanges() {
  phase_ = Phase::over;
  if (exchange_ != nullptr) std::exchange(exchange_, nullptr)->detach();
}

}  // namespace throttle::http
