#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "http/exchange.hpp"
#include "http/forwarding.hpp"
#include "http/upstream_call.hpp"

namespace throttle::http {

/// What a listener wants of a response's body.
struct BodyInterest {
  bool reads = false;
  bool edits = false;  ///< Its length is then not promised to the client.
};

/// The head of the upstream's final response (or its 101), before it is sent on.
struct UpstreamResponse {
  int status = 0;
  std::vector<base::Field>& headers;  ///< The upstream's, without framing and hop-by-hop ones. Edit at will.
  base::Fields added;                 ///< Forwarding::response_headers. Replace at will.
  BodyInterest interest;              ///< Set at will.
};

/// Carries an exchange's request to an upstream and the response back, both bodies at once and each only as fast as it
/// is taken. After a 101 the two bodies simply have no end. A handler keeps one, for request after request.
class Relay final : private Responder, private Channel::Owner {
 public:
  /// Is not called from inside start().
  class Listener {
   public:
    Listener() = default;
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    virtual ~Listener() = default;

    /// At most once.
    virtual void on_upstream_response(UpstreamResponse& response) = 0;

    /// Only for a body that it reads. Each returns what the client is to get. The second comes if the body is whole.
    virtual std::string_view on_response_body(std::string_view piece) { return piece; }
    virtual std::string_view on_response_end() { return {}; }
    /// Whether to read on without a client, for up to Options::upstream_timeout.
    virtual bool needs_rest_of_body() { return false; }

    /// Exactly once, before Handler::on_finish(). The upstream's connection has been closed or released, and the
    /// response's last bytes have not left yet: see Exchange::hold_response(). If no response came, the relay answers
    /// the client itself. `reached`: the upstream may have seen the request.
    virtual void on_relay_end(bool reached) = 0;
  };

  explicit Relay(Listener& listener) : listener_{listener} {}

  /// Answers the exchange, in place of its handler.
  void start(Exchange& exchange, const std::shared_ptr<UpstreamGroup>& upstream, const Forwarding& forwarding);

 private:
  /// One direction's progress.
  enum class Stage : std::uint8_t { head, body, done };

  void advance() override;
  void check_deadline(base::Millis now) override;
  void cancel() override;

  void on_activity(Channel& /*channel*/) override { exchange_->advance(); }
  void on_input(Channel& /*channel*/) override { exchange_->wake(); }

  Downstream* client() const { return exchange_->downstream(); }
  bool can_outlast_client() const {
    return response_stage_ == Stage::head
               ? outlast_client_ && call_.reached()
               : response_stage_ == Stage::body && interest_.reads && listener_.needs_rest_of_body();
  }
  bool tunnelling() const { return response_stage_ != Stage::head && response_.status == 101; }
  bool exceeds_body_limit() const;
  bool claim_share(const UpstreamGroup& upstream, const base::IpAddress& visitor);
  void go_on_without_client();
  void send_request_body();
  void break_off_request(Fault fault);
  void receive_heads();
  void await_head();
  bool retry();
  void forward_interim_head();
  void forward_final_head();
  void expect_response_body();
  void send_response_body();
  void pass_on(std::string_view piece);
  void finish_if_complete();
  void time_out();
  void fail(Fault fault);
  void fail_upstream(Counters::Count& counter, Fault fault, std::string_view cause);

  Listener& listener_;
  Exchange* exchange_ = nullptr;
  UpstreamCall call_{*this};
  UpstreamShares::Claim share_;  ///< Only under HTTP/2.
  base::Fields added_headers_;
  base::Millis waiting_since_ = 0;
  std::optional<Fault> refusal_;  ///< Why the request is not sent at all.
  Fault request_fault_;           ///< Why it was broken off, while the upstream's status is still awaited.

  HeadScanner scanner_;
  ResponseHead response_;
  BodyDecoder response_body_;
  BodyInterest interest_;
  std::optional<base::Millis> alone_since_;  ///< When the body began to be read for no client.
  Stage request_stage_ = Stage::head;
  Stage response_stage_ = Stage::head;
  bool running_ = false;
  bool outlast_client_ = false;
  bool open_ended_ = false;  ///< A tunnel or an event stream, which may rightly be quiet for long.
};

}  // namespace throttle::http
