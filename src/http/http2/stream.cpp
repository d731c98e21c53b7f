#include "http/http2/stream.hpp"

#include <algorithm>
#include <utility>

#include "http/http2/buffer.hpp"
#include "http/syntax.hpp"

namespace throttle::http {
namespace {

// An upload moves one window in each round trip, so a few that are being taken get a wide one.
constexpr std::int32_t kWideWindow = 1 << 20;
constexpr int kMostWideWindows = 4;

// A reset tells the client to stop an upload that has been answered (RFC 9113 section 8.1). If it came with the
// response, curl would lose that.
constexpr base::Millis kLinger = 500;

}  // namespace

void Http2Stream::open(std::list<Http2Stream>::iterator place, std::int32_t id) {
  place_ = place;
  id_ = id;
  opened_at_ = last_received_ = last_sent_ = context().now();
  phase_ = Phase::head;
  received_ = discarded_ = 0;
  response_ = Response::none;
  ending_ = Ending::none;
  trailers_.clear();
  request_ended_ = awaits_continue_ = tunnelling_ = holding_ = announced_ = was_reset_ = closed_ = false;
}

std::size_t Http2Stream::on_field(std::string_view name, std::string_view value) {
  const auto max_bytes = static_cast<std::size_t>(context().options.max_header_bytes);
  if (context().options.takes_any_authority && name == ":authority" && !consists_of(kHostChars, value))
    value = "invalid";
  phase_ == Phase::head ? request_.add(name, value, max_bytes) : request_.count(name, value);
  return request_.size();
}

void Http2Stream::on_data(std::string_view data) {
  received_ += std::ssize(data);
  if (phase_ == Phase::started && exchange_ == nullptr) return discard(data.size());
  input_.append(data);
  if (exchange_ != nullptr) exchange_->wake();
}

// Some clients read nothing until they have sent everything.
void Http2Stream::discard(std::size_t size) {
  last_received_ = context().now();
  discarded_ += static_cast<std::int64_t>(size);
  if (discarded_ <= kMaxDiscardedBytes) nghttp2_session_consume_stream(link_.native, id_, size);
}

void Http2Stream::on_request_end() {
  request_ended_ = true;
  if (exchange_ != nullptr) exchange_->wake();
}

void Http2Stream::start() {
  // The upstream would take its head for all of it, though data may yet give the lie to its length.
  const bool is_unconfirmed = request_.declared_length() == 0 && !request_ended_ && !request_.opens_websocket();
  if (phase_ != Phase::arrived || is_unconfirmed) return;
  Exchange& exchange = link_.connection.exchanges().spare();
  RequestHead& head = exchange.mutable_head();
  Fault fault = request_.write(exchange.text(), request_ended_ ? std::optional{received_} : std::nullopt);
  request_.drop_text();
  if (!fault) fault = parse_request_head(exchange.text(), head);
  if (fault) return refuse(fault);

  phase_ = Phase::started;
  link_.connection.describe(head.request);
  head.request.is_http_2 = true;
  awaits_continue_ = head.expects_continue && !request_ended_;
  exchange_ = &exchange;
  exchange.start(*this);
  exchange.advance();
}

void Http2Stream::refuse(Fault fault) {
  phase_ = Phase::started;
  send_fault(*this, link_.connection.exchanges().spare().reply_to(fault), request_.asks_for_head_only());
  on_exchange_end(true);
}

std::string_view Http2Stream::take_body() {
  if (request_.opens_websocket() && !tunnelling_) return {};
  // Likewise the upstream gets the last byte only once nothing can follow it.
  const std::size_t kept = !request_ended_ && request_.declared_length() == received_ && !tunnelling_ ? 1 : 0;
  if (input_.size() <= kept) return {};
  taken_.swap(input_);
  input_.assign(taken_, taken_.size() - kept);
  taken_.resize(taken_.size() - kept);
  if (!request_ended_) {
    nghttp2_session_consume_stream(link_.native, id_, taken_.size());
    widen_window();
    link_.connection.wake();
  }
  return taken_;
}

void Http2Stream::widen_window() {
  if (has_wide_window_ || received_ < NGHTTP2_INITIAL_WINDOW_SIZE / 2 || link_.wide_windows == kMostWideWindows) return;
  has_wide_window_ = true;
  ++link_.wide_windows;
  nghttp2_session_set_local_window_size(link_.native, NGHTTP2_FLAG_NONE, id_, kWideWindow);
}

BodyProgress Http2Stream::body_progress() const {
  using enum BodyProgress::State;
  if (request_.opens_websocket() && !tunnelling_) return {};
  const std::int64_t size = std::max(received_, request_.declared_length().value_or(0));
  if (!request_ended_ || !input_.empty()) return {arriving, size, request_ended_};
  return {tunnelling_ ? cut_short : complete, size};
}

void Http2Stream::check_deadline(base::Millis now, base::Millis connection_moved) {
  const Options& options = context().options;
  if (phase_ != Phase::started && now - opened_at_ >= options.header_timeout) {
    if (phase_ == Phase::arrived) return refuse(kSlowRequest);
    // No other frame may come before the rest of this head.
    nghttp2_session_terminate_session(link_.native, NGHTTP2_ENHANCE_YOUR_CALM);
    return link_.connection.wake();
  }
  const bool has_output = (unsent() > 0 || ending_ != Ending::none) && response_ != Response::sent && !holding_;
  if (has_output && now - std::max(last_sent_, connection_moved) >= options.idle_timeout) return reset(NGHTTP2_CANCEL);
  if (exchange_ != nullptr) return exchange_->check_deadline(now);
  const bool has_lingered = now - last_sent_ >= (now - last_received_ >= kLinger ? kLinger : options.header_timeout);
  if (response_ == Response::sent && has_lingered) reset(NGHTTP2_NO_ERROR);
}

bool Http2Stream::waits_for_client() const {
  if (phase_ != Phase::started) return true;
  return exchange_ != nullptr && !exchange_->waits_for_handler() && !request_ended_ && !request_.opens_websocket() &&
         input_.size() <= 1;
}

void Http2Stream::on_close(bool in_order) {
  closed_ = true;
  if (exchange_ != nullptr && in_order && request_ended_ && response_ == Response::sent) return;
  detach();
  retire();
}

void Http2Stream::detach() {
  if (exchange_ != nullptr) std::exchange(exchange_, nullptr)->detach();
}

void Http2Stream::retire() {
  for (std::string* buffer : {&input_, &taken_, &output_}) empty_buffer(*buffer);
  output_sent_ = 0;
  request_.clear();
  if (std::exchange(has_wide_window_, false)) --link_.wide_windows;
  link_.last_closed = context().now();
  link_.spare.splice(link_.spare.begin(), link_.open, place_);
}

}  // namespace throttle::http
