#pragma once

#include "engine/ruling.hpp"
#include "http/relay.hpp"
#include "service/access_record.hpp"
#include "service/departure.hpp"
#include "service/worker.hpp"
#include "site_router.hpp"

namespace throttle::app {

/// Joins a request's exchange to its ticket: judges it, refuses it or sends it on, and settles as it goes.
class Gateway final : public http::Handler, private http::Relay::Listener {
 public:
  Gateway(service::Worker& worker, PublicPorts ports, service::AccessLog& log)
      : worker_{worker}, router_{ports}, record_{log} {}

  void on_request(http::Exchange& exchange) override;
  void on_client_left() override;
  void on_finish(int status) override;
  http::FaultReply reply_to(http::Fault fault) const override;

 private:
  void on_upstream_response(http::UpstreamResponse& response) override;
  std::string_view on_response_body(std::string_view piece) override;
  std::string_view on_response_end() override;
  bool needs_rest_of_body() override;
  void on_relay_end(bool reached) override;

  std::int64_t max_inspected_bytes() const { return worker_.engine().policy->server.max_inspected_bytes; }
  bool asks_for_standing() const;
  policy::Attributes attributes(const policy::Body& body) const;
  void plan(const policy::Body& body);
  void plan_with(std::string_view peeked);
  void read_body();
  void read_prompt();
  void decide();
  void act_on_admission();
  void start_relay();
  void end(engine::Ending ending);

  service::Worker& worker_;
  SiteRouter router_;
  service::AccessRecord record_;
  http::Exchange* exchange_ = nullptr;
  std::string_view peeked_body_;
  service::Departure departure_;
  engine::Ruling ruling_;
  http::Relay relay_{*this};
  net::Deferred decision_{worker_.loop(), [this] { exchange_->guard([this] { decide(); }); }};
};

}  // namespace throttle::app
