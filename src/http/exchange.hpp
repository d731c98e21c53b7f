#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>

#include "http/context.hpp"
#include "http/downstream.hpp"
#include "http/fault.hpp"
#include "http/handler.hpp"
#include "http/head.hpp"
#include "http/held_bytes.hpp"

namespace throttle::http {

class ExchangePool;

/// For all of a process's bodies that are being read.
inline constexpr std::int64_t kMostInspectedBytes = 64 << 20;
/// For all that have been read, and whose requests wait.
inline constexpr std::int64_t kMostWaitingBodyBytes = 256 << 20;

/// Makes a response piece by piece, as the relay does.
class Responder {
 public:
  Responder() = default;
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  virtual ~Responder() = default;

  /// Does whatever has become possible, and in the end calls the exchange's end_response(), fail() or abandon().
  virtual void advance() = 0;
  virtual void check_deadline(base::Millis now) = 0;

  /// The exchange is ending without it.
  virtual void cancel() = 0;
};

/// One request and its answer, in no particular protocol. Its handler ends it with respond(), respond_error(),
/// abandon() or a Relay, at once or later, on the server's loop. Until Handler::on_finish() the exchange, its request
/// and its handler stay alive, even if the client vanishes.
class Exchange {
 public:
  /// The view lasts until the exchange finishes or is asked for more.
  using BodyRead = std::function<void(std::string_view body)>;

  enum class Peeked : std::uint8_t {
    whole,
    start,      ///< Of a longer body.
    late,       ///< What had come by the deadline.
    no_memory,  ///< What had come when those that are still arriving passed kMostInspectedBytes.
  };

  Exchange(Context& context, ExchangePool& pool, std::unique_ptr<Handler> handler);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  // For the handler.

  const Request& request() const { return head_.request; }

  /// It has reset the connection or closed its side, or has been cut off.
  bool client_left() const { return downstream_ == nullptr || downstream_->probe_hangup(); }

  /// Copies what it is given, and adds Date, Content-Length and Connection. HEAD, 204 and 304 get no body. Control
  /// characters in a header's value become spaces.
  void respond(int status, base::Fields headers, std::string_view body);

  /// For gRPC, and so for HTTP/2 alone. With an empty body, the trailers go among the headers.
  void respond_with_trailers(int status, base::Fields headers, std::string_view body, base::Fields trailers);

  /// In the words of Handler::reply_to().
  void respond_error(int status, std::string_view message, base::Fields headers = {});

  /// Ends the exchange with no response, or no more of one, and the client's connection with it.
  void abandon();

  /// Passes `done` the body's first `max_bytes`, or all of a shorter one. A relay still sends the whole body. If it is
  /// malformed (400) or never comes, the exchange ends without `done`.
  /// One that `may_be_long` has Options::idle_timeout to come, in place of Options::header_timeout.
  void peek_body(std::size_t max_bytes, BodyRead done, bool may_be_long = false);
  /// Once the whole body has been peeked at: a relay sends this one instead.
  void replace_body(std::string body);

  /// Counts what has been peeked at towards kMostWaitingBodyBytes, until it is relayed or the exchange finishes. False
  /// if it does not fit: the request must not be kept waiting.
  bool make_room_to_wait();

  /// What was passed to `done`.
  Peeked peeked() const { return peeked_; }

  bool has_body() const { return head_.has_body(); }
  /// Whether peek_body() would have nothing to wait for.
  bool body_has_come() const { return downstream_ != nullptr && downstream_->body_progress().rest_has_come; }

  /// As peek_body(), but a longer body gets 413, one that takes over Options::idle_timeout 408, and one for which there
  /// is no memory 503.
  void read_body(std::size_t max_bytes, BodyRead done);

  /// As read_body(), without the byte order mark that a body sent from a file may have.
  void read_text(std::size_t max_bytes, BodyRead done);

  /// Until release_response(), what has not been sent yet stays unsent, the exchange does not finish and the client's
  /// next request is not started. Nothing here limits how long that is.
  void hold_response();
  void release_response();

  /// Runs work of the handler's that the exchange did not call for, such as a callback from the store. As in the
  /// handler's phases, an exception is logged and answered with 500, or cuts a response that has begun.
  template <typename Work>
  void guard(Work work) {
    try {
      work();
    } catch (...) {
      recover();
    }
  }

  // For a responder.

  /// False if the request has been answered already.
  bool attach(Responder& responder);

  /// Has the responder advanced later in this iteration of the loop.
  void wake() { advancing_ ? void(woken_ = true) : resume_.schedule(); }

  const RequestHead& head() const { return head_; }
  Context& context() const { return context_; }

  /// Null once the client can be sent nothing more.
  Downstream* downstream() const { return downstream_; }

  /// As Downstream::take_body(), beginning with what has been peeked at.
  std::string_view take_body();

  void begin_response(const ResponseStart& response);
  bool response_has_body(int status) const;

  /// The response is whole and the responder is done.
  void end_response() { conclude(true); }

  /// Answers with the fault. If there is none, or a response has begun, it abandons.
  void fail(Fault fault, base::Fields headers = {});

  // For the downstream.

  /// Where it puts the request before start(). The head views the text.
  std::string& text() { return text_; }
  RequestHead& mutable_head() { return head_; }

  /// For a request that is too faulty to start.
  FaultReply reply_to(Fault fault) const { return handler_->reply_to(fault); }

  /// The first advance() gives the request to the handler.
  void start(Downstream& downstream);

  /// Does whatever has become possible. The exchange may be serving another request when this returns.
  void advance();

  void check_deadline(base::Millis now);

  /// It has no deadline until it calls Downstream::watch_deadlines().
  bool waits_for_handler() const { return state_ == State::handling || state_ == State::answered; }

  void detach();

  /// For a server that stops, after detach(). What waits for anything but its handler ends.
  void cut_off();

 private:
  friend class ExchangePool;

  enum class State : std::uint8_t { unused, starting, handling, reading, streaming, answered };

  bool handler_may_respond() const { return state_ == State::handling || state_ == State::reading; }
  bool open() const { return handler_may_respond() || state_ == State::streaming; }
  void step();
  void collect_body();
  void drop_body();
  void show_body(Peeked peeked);
  void send_whole(ResponseStart response, std::string_view body);
  void send_error(Fault fault, base::Fields headers, bool request_was_faulty);
  void conclude(bool complete);
  void recover() noexcept;
  void finish();

  Context& context_;
  ExchangePool& pool_;
  std::list<Exchange>* list_ = nullptr;  ///< Which of the pool's it is in, and where.
  std::list<Exchange>::iterator place_;
  Downstream* downstream_ = nullptr;
  Responder* responder_ = nullptr;
  net::Deferred resume_;

  State state_ = State::unused;
  int status_ = 0;
  bool complete_ = false;
  bool held_ = false;
  bool told_of_leaving_ = false;
  bool advancing_ = false;
  bool woken_ = false;

  std::string text_;
  RequestHead head_;

  std::string body_;
  std::size_t body_wanted_ = 0;
  base::Millis body_asked_at_ = 0;
  BodyRead body_read_;
  bool only_whole_body_ = false;
  bool body_is_text_ = false;
  bool body_may_be_long_ = false;
  Peeked peeked_ = Peeked::whole;
  HeldBytes arriving_bytes_{context_.counters.inspected_bytes, kMostInspectedBytes};
  HeldBytes waiting_bytes_{context_.counters.waiting_bytes, kMostWaitingBodyBytes};
  bool body_taken_ = false;

  std::unique_ptr<Handler> handler_;
};

}  // namespace throttle::http
