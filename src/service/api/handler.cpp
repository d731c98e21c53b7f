#include "service/api/handler.hpp"

#include <fmt/core.h>

#include <functional>

#include "base/json.hpp"
#include "service/api/answers.hpp"
#include "service/api/calls.hpp"
#include "service/api/fields.hpp"
#include "service/departure.hpp"
#include "service/envoy/grpc.hpp"
#include "service/envoy/rate_limit_service.hpp"
#include "store/tickets/record.hpp"

namespace throttle::service::api {
namespace {

using store::TicketFate;

constexpr std::size_t kMostBodyBytes = 256 * std::size_t{1024};

std::optional<store::Operation> operation_at(std::string_view path) {
  if (path == "/v1/take") return store::Operation::take;
  if (path == "/v1/peek") return store::Operation::peek;
  if (path == "/v1/reset") return store::Operation::reset;
  return std::nullopt;
}

class ApiHandler final : public http::Handler {
 public:
  ApiHandler(const admin::Guard& guard, Worker& worker, TicketDesk& tickets, std::shared_ptr<LimitCache> limits)
      : guard_{guard}, worker_{worker}, tickets_{tickets}, limits_{std::move(limits)} {}

  void on_request(http::Exchange& exchange) override {
    departure_.restart();
    if (grpc::is_call(exchange.request())) return envoy_.serve(exchange);
    if (!guard_.admit(exchange)) return;
    operation_ = operation_at(exchange.request().path);
    if (!operation_ && exchange.request().path != "/v1/settle") {
      return exchange.respond_error(404,
                                    "Not found. The routes are /v1/take, /v1/peek, /v1/reset and /v1/settle. gRPC "
                                    "needs HTTP/2 and its Content-Type.");
    }
    if (exchange.request().method != "POST") {
      constexpr base::Field kAllow{"Allow", "POST"};
      return exchange.respond_error(405, "This route takes POST only.", {&kAllow, 1});
    }
    exchange_ = &exchange;
    exchange.read_text(kMostBodyBytes, [this](std::string_view body) { serve(body); });
  }

  void on_client_left() override { departure_.signal(); }

 private:
  void serve(std::string_view body) {
    try {
      operation_ ? decide(*operation_, body) : settle(Settlement::read(body));
    } catch (const BadCall& bad) {
      refuse(bad);
    }
  }

  void refuse(const BadCall& bad) {
    const base::FieldError error{bad.field, bad.what()};
    exchange_->respond(bad.status, http::kJsonHeaders,
                       base::error_body("Bad call: " + error.message + ".", {&error, 1}));
  }

  void decide(store::Operation operation, std::string_view body) {
    ruling_.plan(worker_.engine(), operation, worker_.loop().now());
    calls_.read(body, ruling_);
    if (const auto hold = calls_.hold()) {
      ruling_.prepare_hand_over(worker_.engine(), std::bind_front(&Calls::ticket_covers, &calls_), *hold);
    }
    if (ruling_.decide([this] { exchange_->guard([this] { on_decided(); }); }, departure_.token())) on_decided();
  }

  void on_decided() {
    if (operation_ == store::Operation::reset) return answer_reset();
    if (const auto hold = calls_.hold(); hold && ruling_.allowed()) return open_ticket(*hold);
    answer({});
  }

  void answer(std::string_view ticket) {
    write_answer(answer_, ruling_, ticket);
    exchange_->respond(200, http::kJsonHeaders, answer_);
  }

  void answer_reset() {
    if (tickets_.is_on_redis() && ruling_.ticket().missed_redis()) {
      return exchange_->respond_error(503, "Redis did not answer, so it may still hold the counters. Try again.");
    }
    exchange_->respond(204, {}, {});
  }

  void open_ticket(base::Millis hold) {
    store::NewTicket ticket{store::new_ticket_record(), hold, ruling_.policy().server.max_open_tickets};
    bool counted_in_redis = !ruling_.ticket().missed_redis();
    for (const store::Charge& charge : ruling_.charges()) {
      // One with a cause is a shadow rule's, which spent nothing.
      if (charge.cause != store::Cause::none || !calls_.ticket_covers(charge)) continue;
      store::append_to_record(ticket.record, charge);
      counted_in_redis &= !charge.holds_place || charge.is_leased;
    }
    tickets_.open(std::move(ticket), counted_in_redis, [this, hold](const store::TicketAnswer& opened) {
      exchange_->guard([&] { on_opened(opened, hold); });
    });
  }

  void on_opened(const store::TicketAnswer& opened, base::Millis hold) {
    if (opened.fate == TicketFate::done) {
      if (auto bans = ruling_.hand_over()) tickets_.defer_bans(opened.text, std::move(bans), hold);
      return answer(opened.text);
    }
    // Whatever follows on this loop reaches the store after the refund.
    ruling_.finish(engine::Ending::cancelled, worker_.loop().now());
    refuse({"ticket",
            fmt::format("no more tickets may be open (max_open_tickets is {}): settle each, or give a shorter hold",
                        ruling_.policy().server.max_open_tickets),
            429});
  }

  void settle(const Settlement& settlement) {
    tickets_.settle(settlement,
                    [this](const store::TicketAnswer& settled) { exchange_->guard([&] { on_settled(settled); }); });
  }

  void on_settled(const store::TicketAnswer& settled) {
    if (settled.fate == TicketFate::done) return exchange_->respond(204, {}, {});
    if (settled.fate == TicketFate::claimed) return refuse({"ticket", "the ticket has been settled already", 409});
    if (settled.fate == TicketFate::unknown) return refuse({"ticket", "the ticket is unknown, or has lapsed", 404});
    exchange_->respond_error(
        503, fmt::format("Redis failed ({}), so the ticket may still be open. Try again.", settled.text));
  }

  const admin::Guard& guard_;
  Worker& worker_;
  TicketDesk& tickets_;
  std::shared_ptr<LimitCache> limits_;
  http::Exchange* exchange_ = nullptr;
  std::optional<store::Operation> operation_;  ///< None for a settlement.
  Departure departure_;
  Calls calls_{*limits_};  ///< Before the ruling, which views it.
  engine::Ruling ruling_;
  std::string answer_;
  RateLimitService envoy_{guard_, worker_, departure_.token()};
};

}  // namespace

http::Server::MakeHandler handlers_for(const admin::Guard& guard, Worker& worker, TicketDesk& tickets) {
  return [&guard, &worker, &tickets, limits = std::make_shared<LimitCache>()] {
    return std::make_unique<ApiHandler>(guard, worker, tickets, limits);
  };
}

}  // namespace throttle::service::api
