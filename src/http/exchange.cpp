#include "http/exchange.hpp"

#include <algorithm>
#include <utility>

#include "base/file.hpp"
#include "base/status.hpp"
#include "http/channel.hpp"
#include "http/exchange_pool.hpp"

namespace throttle::http {
namespace {

constexpr Fault kHandlerFailed{500, "The server failed to handle the request."};
constexpr Fault kNoMemoryForBody{503, "Too many large bodies are arriving just now. Try again."};

// So that those who fill the budget with slow bodies cannot shut out a login that comes in two packets.
constexpr std::size_t kAlwaysInspected = 2048;

constexpr std::size_t kLargestKeptBuffer = 16'384;

}  // namespace

Exchange::Exchange(Context& context, ExchangePool& pool, std::unique_ptr<Handler> handler)
    : context_{context}, pool_{pool}, resume_{context.loop, [this] { advance(); }}, handler_{std::move(handler)} {}

void Exchange::start(Downstream& downstream) {
  pool_.acquire(*this);
  downstream_ = &downstream;
  state_ = State::starting;
  status_ = 0;
  told_of_leaving_ = body_taken_ = false;
  peeked_ = Peeked::whole;
}

void Exchange::advance() {
  if (state_ == State::unused) return;
  advancing_ = true;
  do {
    woken_ = false;
    guard([this] { step(); });
  } while (woken_ && open());
  advancing_ = false;
  if (state_ == State::answered && !held_) finish();
}

void Exchange::step() {
  if (state_ == State::starting) {
    state_ = State::handling;
    handler_->on_request(*this);
  }
  if (!open() && !held_) return;
  if (!told_of_leaving_ && (downstream_ == nullptr || downstream_->half_closed())) {
    told_of_leaving_ = true;
    handler_->on_client_left();
  }
  if (state_ == State::reading) collect_body();
  if (state_ == State::streaming) responder_->advance();
}

void Exchange::respond(int status, base::Fields headers, std::string_view body) {
  if (handler_may_respond()) send_whole({.status = status, .headers = headers}, body);
}

void Exchange::respond_with_trailers(int status, base::Fields headers, std::string_view body, base::Fields trailers) {
  if (!handler_may_respond()) return;
  send_whole({.status = status, .headers = headers, .trailers = trailers}, body);
}

void Exchange::respond_error(int status, std::string_view message, base::Fields headers) {
  if (handler_may_respond()) send_error({status, message}, headers, false);
}

void Exchange::fail(Fault fault, base::Fields headers) {
  if (!open()) return;
  if (!fault || status_ != 0) return abandon();
  send_error(fault, headers, fault.status < 500);
}

void Exchange::send_error(Fault fault, base::Fields headers, bool request_was_faulty) {
  const FaultReply reply = reply_to(fault);
  send_whole({.status = reply.status,
              .headers = reply.headers,
              .more_headers = headers,
              .request_was_faulty = request_was_faulty},
             reply.body);
}

void Exchange::send_whole(ResponseStart response, std::string_view body) {
  // Before the output's flush is scheduled, so that the answers to pipelined requests can share it.
  wake();
  response.request_was_faulty |= peeked_ == Peeked::late;
  response.reason = base::reason_phrase(response.status);
  if (status_allows_body(response.status)) response.length = std::ssize(body);
  begin_response(response);
  if (downstream_ != nullptr && response_has_body(response.status)) downstream_->send_body(body);
  conclude(true);
}

void Exchange::begin_response(const ResponseStart& response) {
  if (downstream_ == nullptr) return;
  status_ = response.status;
  downstream_->send_head(response);
}

bool Exchange::response_has_body(int status) const { return status_allows_body(status) && request().method != "HEAD"; }

void Exchange::abandon() {
  if (!open()) return;
  Responder* const responder = responder_;
  conclude(false);
  if (responder != nullptr) responder->cancel();
}

void Exchange::conclude(bool complete) {
  if (!open()) return;
  state_ = State::answered;
  complete_ = complete;
  responder_ = nullptr;
  body_read_ = nullptr;
  wake();
}

void Exchange::peek_body(std::size_t max_bytes, BodyRead done, bool may_be_long) {
  if (state_ != State::handling) return;
  wake();
  state_ = State::reading;
  body_wanted_ = max_bytes;
  body_asked_at_ = context_.now();
  body_read_ = std::move(done);
  only_whole_body_ = body_is_text_ = false;
  body_may_be_long_ = may_be_long;
  if (downstream_ != nullptr) downstream_->watch_deadlines();
}

void Exchange::read_body(std::size_t max_bytes, BodyRead done) {
  if (state_ != State::handling) return;
  peek_body(max_bytes, std::move(done), true);
  only_whole_body_ = true;
}

void Exchange::read_text(std::size_t max_bytes, BodyRead done) {
  if (state_ != State::handling) return;
  read_body(max_bytes, std::move(done));
  body_is_text_ = true;
}

// Any request that waits may have a window of its body unread, so one of that size is not counted.
bool Exchange::make_room_to_wait() { return body_.size() <= kWindowBytes || waiting_bytes_.set(std::ssize(body_)); }

void Exchange::replace_body(std::string body) {
  body_ = std::move(body);
  head_.framing = Framing::length;
  head_.content_length = std::ssize(body_);
}

void Exchange::collect_body() {
  using enum BodyProgress::State;
  if (downstream_ == nullptr) return abandon();
  const auto too_long = [this] { return std::cmp_greater(downstream_->body_progress().least_size, body_wanted_); };
  if (only_whole_body_ && too_long()) return fail(kBodyTooLarge);
  downstream_->send_continue();
  while (body_.size() <= body_wanted_) {
    const std::string_view piece = downstream_->take_body();
    if (piece.empty()) break;
    body_.append(piece);
  }

  const BodyProgress::State progress = downstream_->body_progress().state;
  if (progress == malformed) return fail(kMalformedBody);
  if (only_whole_body_ && too_long()) return fail(kBodyTooLarge);
  if (progress == complete || (too_long() && body_.size() >= body_wanted_)) {
    show_body(too_long() ? Peeked::start : Peeked::whole);
  } else if (progress == cut_short) {
    fail(kUnfinishedRequest);
  } else if (!arriving_bytes_.set(std::ssize(body_)) && body_.size() > kAlwaysInspected) {
    only_whole_body_ ? fail(kNoMemoryForBody) : show_body(Peeked::no_memory);
  }
}

void Exchange::show_body(Peeked peeked) {
  arriving_bytes_.set(0);
  peeked_ = peeked;
  state_ = State::handling;
  const std::string_view shown = std::string_view{body_}.substr(0, body_wanted_);
  std::exchange(body_read_, nullptr)(body_is_text_ ? base::without_bom(shown) : shown);
}

std::string_view Exchange::take_body() {
  if (!std::exchange(body_taken_, true) && !body_.empty()) return body_;
  if (!body_.empty()) drop_body();  // A response may stream for minutes.
  return downstream_ != nullptr ? downstream_->take_body() : std::string_view{};
}

void Exchange::drop_body() {
  body_.clear();
  if (body_.capacity() > kLargestKeptBuffer) std::string{}.swap(body_);
}

bool Exchange::attach(Responder& responder) {
  if (state_ != State::handling) return false;
  wake();
  state_ = State::streaming;
  responder_ = &responder;
  waiting_bytes_.set(0);
  if (downstream_ != nullptr) downstream_->watch_deadlines();
  return true;
}

void Exchange::hold_response() {
  if (state_ == State::unused) return;
  held_ = true;
  if (downstream_ != nullptr) downstream_->set_holding(true);
}

void Exchange::release_response() {
  if (!std::exchange(held_, false)) return;
  wake();
  if (downstream_ != nullptr) downstream_->set_holding(false);
}

void Exchange::check_deadline(base::Millis now) {
  guard([this, now] {
    // A responder that is about to be advanced does not know yet what has happened.
    if (state_ == State::streaming && !resume_.scheduled()) responder_->check_deadline(now);
    if (state_ != State::reading) return;
    const Options& options = context_.options;
    const base::Millis allowed =
        body_may_be_long_ ? options.idle_timeout : std::min(options.header_timeout, options.idle_timeout);
    if (now - body_asked_at_ < allowed) return;
    only_whole_body_ ? fail(kSlowRequest) : show_body(Peeked::late);
  });
}

void Exchange::detach() {
  downstream_ = nullptr;
  if (state_ == State::streaming) pool_.watch_deadlines(*this);
  wake();
}

void Exchange::cut_off() {
  guard([this] {
    if (open() && !std::exchange(told_of_leaving_, true)) handler_->on_client_left();
    if (state_ != State::handling) abandon();
  });
}

// Whatever threw may have been about to release the response, and now never will.
void Exchange::recover() noexcept {
  net::log_exception();
  release_response();
  try {
    if (Responder* const responder = std::exchange(responder_, nullptr)) responder->cancel();
    fail(kHandlerFailed);
  } catch (...) {
    conclude(false);
  }
}

void Exchange::finish() {
  state_ = State::unused;
  resume_.cancel();
  try {
    handler_->on_finish(status_);
  } catch (...) {
    net::log_exception();
  }
  arriving_bytes_.set(0);
  waiting_bytes_.set(0);
  drop_body();
  Downstream* const downstream = std::exchange(downstream_, nullptr);
  pool_.release(*this);
  if (downstream != nullptr) downstream->on_exchange_end(complete_);
}

}  // namespace throttle::http
