#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <type_traits>

#include "base/json.hpp"
#include "http/exchange.hpp"
#include "service/access_record.hpp"
#include "service/departure.hpp"
#include "shortener/web/site.hpp"

namespace throttle::shortener {

/// Takes a request through authentication and the limiter to its route's action, which answers it
/// through this, once.
class Call final : public http::Handler {
 public:
  using Headers = std::initializer_list<base::Field>;

  static constexpr std::string_view kNoStore = "no-store";

  Call(Site& site, service::AccessLog& log) : site_{site}, record_{log} {}

  void on_request(http::Exchange& exchange) override;
  void on_client_left() override { departure_.signal(); }
  void on_finish(int status) override;

  Site& site() const { return site_; }
  const http::Request& request() const { return exchange_->request(); }
  base::Millis unix_ms() const { return site_.loop.now().unix_ms; }

  /// On a route for owners.
  OwnerId owner() const { return owner_; }

  /// On a route whose path has one.
  std::string_view code() const { return match_.code; }

  /// What short links start with, for this caller.
  std::string base_url() const { return site_.settings.base_url_for(request()); }

  /// Answers 413 itself, and a BadRequest that `done` throws.
  void read_text(http::Exchange::BodyRead done);

  /// Runs `work` on that thread, and gives its result to `then` on this one; or answers 503. The work may outlive the
  /// call, so it must own what it uses.
  template <typename Work, typename Then>
  void ask(DatabaseThread& thread, Work work, Then then) {
    const auto result = std::make_shared<std::invoke_result_t<Work, Database&>>();
    submit(
        thread, [result, work = std::move(work)](Database& database) { *result = work(database); },
        [this, result, then = std::move(then)](const std::string& failure) {
          failure.empty() ? then(std::move(*result)) : respond_unavailable(failure);
        });
  }

  /// All of these add the limiter's headers.
  void respond(int status, Headers headers = {}, std::string_view body = {}, std::string_view cache_control = kNoStore);
  void respond_json(int status, std::string_view json);
  /// As a page if a visitor's browser asks, and else as JSON.
  void respond_error(int status, std::string_view message);

 private:
  void submit(DatabaseThread& thread, DatabaseThread::Work work, DatabaseThread::Done done);
  void authenticate();
  void check_limits();
  void act_on(Verdict verdict);
  void answer_bad_request(const auto& step);
  bool wants_page() const;
  void respond_page(int status, std::string_view message, std::optional<base::Millis> wait);
  void respond_unavailable(const std::string& failure);
  void send(int status, std::string_view body);

  std::string user() const { return owner_ == kNobody ? std::string{} : std::to_string(owner_); }

  bool is_for_owners() const { return match_.route->callers == Route::Callers::owners; }
  bool authentication_failed() const { return is_for_owners() && owner_ == kNobody && lookup_failure_.empty(); }

  static constexpr OwnerId kNobody = 0;

  Site& site_;
  service::AccessRecord record_;
  std::string peer_;
  std::vector<Header> request_headers_;
  std::vector<base::Field> response_headers_;

  http::Exchange* exchange_ = nullptr;
  RouteMatch match_;
  OwnerId owner_ = kNobody;
  std::string lookup_failure_;  ///< Why the token could not be looked up.
  service::Departure departure_;
  std::optional<Verdict> verdict_;
};

}  // namespace throttle::shortener
