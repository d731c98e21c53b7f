#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/clock.hpp"
#include "base/field.hpp"
#include "http/fault.hpp"

namespace throttle::http {

class PinnedUpstream;

struct BodyProgress {
  enum class State : std::uint8_t { arriving, complete, malformed, cut_short };

  State state = State::complete;
  std::int64_t least_size = 0;  ///< What has come, and what has been announced.
  bool rest_has_come = false;   ///< It is known that no more has to be waited for.
};

struct ResponseStart {
  int status = 0;
  std::string_view reason;
  base::Fields headers;
  base::Fields more_headers;
  bool has_date = false;
  std::optional<std::int64_t> length;  ///< Of the body, or of the one that a GET would have had.
  bool request_was_faulty = false;     ///< Nothing more of it can be believed, not even where it ends.
  base::Fields trailers;               ///< HTTP/1 drops them.
};

/// The way to a request's client, in whatever protocol. It calls Exchange::advance() whenever any of this changes, and
/// Exchange::detach() if it closes first.
class Downstream {
 public:
  Downstream() = default;
  Downstream(const Downstream&) = delete;
  Downstream& operator=(const Downstream&) = delete;
  virtual ~Downstream() = default;

  /// The client has been seen to close its sending side.
  virtual bool half_closed() const = 0;
  /// The same or a reset, looking past input that there has been no room to read. That may take a system call.
  virtual bool probe_hangup() const = 0;

  /// Tells a client that waits for it to send its body.
  virtual void send_continue() = 0;
  /// The next piece, which lasts for this iteration of the loop. Empty if no more has come. After a 101, the body is
  /// whatever the client sends.
  virtual std::string_view take_body() = 0;
  virtual BodyProgress body_progress() const = 0;

  virtual void send_interim(int status, std::string_view reason, base::Fields headers) = 0;
  virtual void send_head(const ResponseStart& response) = 0;
  virtual void send_body(std::string_view piece) = 0;
  virtual void send_end() = 0;

  /// While this is on, nothing leaves.
  virtual void set_holding(bool holding) = 0;

  /// Bytes that wait for the client to take them, and when it last took any.
  virtual std::size_t unsent() const = 0;
  virtual base::Millis last_sent() const = 0;

  virtual PinnedUpstream& pinned_upstream() = 0;

  /// The exchange no longer waits for its handler, and needs its check_deadline() called.
  virtual void watch_deadlines() = 0;

  /// The exchange is over. Unless `complete`, the client must be able to tell that it has no whole response.
  virtual void on_exchange_end(bool complete) = 0;
};

/// Answers a request that is too faulty to become an exchange.
void send_fault(Downstream& client, const FaultReply& reply, bool head_only);

}  // namespace throttle::http
