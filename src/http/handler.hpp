#pragma once

#include "base/json.hpp"
#include "http/fault.hpp"

namespace throttle::http {

class Exchange;

/// The context of one request, from on_request() to on_finish(). It is then used again, for a request of any client,
/// so it can keep its storage. None of the on_ functions is called from inside a call to the exchange.
class Handler {
 public:
  Handler() = default;
  Handler(const Handler&) = delete;
  Handler& operator=(const Handler&) = delete;
  virtual ~Handler() = default;

  /// As soon as the head has been read, and before the body is asked for.
  virtual void on_request(Exchange& exchange) = 0;

  /// At most once: the client has reset the connection or closed its side, or the server has cut it off. The request
  /// must still be answered or abandoned. A client that has only closed its side gets that answer.
  virtual void on_client_left() {}

  /// Exactly once for each on_request(), however the exchange ended, with the status that the client was sent or 0.
  /// The request can be read until this returns.
  virtual void on_finish(int /*status*/) {}

  /// Words each error that the server sends, such as a relay's 502. There may be no request, if its head was at fault.
  virtual FaultReply reply_to(Fault fault) const {
    return {fault.status, kJsonHeaders, base::error_body(fault.message)};
  }
};

}  // namespace throttle::http
