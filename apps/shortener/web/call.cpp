#include "shortener/web/call.hpp"

#include <fmt/core.h>

#include "base/crypto.hpp"
#include "base/error_page.hpp"
#include "shortener/database/tokens.hpp"
#include "shortener/link/link_fields.hpp"

namespace throttle::shortener {
namespace {

constexpr std::size_t kMaxBodyBytes = 65'536;
constexpr base::Millis kWaitForDatabase = 5 * base::kSecond;

}  // namespace

void Call::on_request(http::Exchange& exchange) {
  exchange_ = &exchange;
  record_.begin(site_.loop.now());
  peer_.clear();
  request().peer.append_to(peer_);
  match_ = find_route(site_.routes, request());
  owner_ = kNobody;
  lookup_failure_.clear();
  departure_.restart();
  is_for_owners() ? authenticate() : check_limits();
}

// This comes before the limiter, which can then count a wrong guess in the same step that admits it: guesses in flight
// never overshoot. Every token takes the same way, so a refusal's timing does not tell that a guess was right.
void Call::authenticate() {
  const std::string token{base::bearer_token(request().header("Authorization"))};
  const auto owner = std::make_shared<OwnerId>(kNobody);
  if (!token.empty() && base::equal_in_constant_time(token, site_.settings.api_token)) *owner = kEnvironmentOwner;
  submit(
      site_.storage.reader(),
      [token, owner](Database& database) { *owner = find_token_owner(database, token).value_or(*owner); },
      [this, owner, has_token = !token.empty()](const std::string& failure) {
        // A token that cannot be looked up is not counted. So the environment's must fail too, or it could be guessed
        // at no cost.
        if (has_token) lookup_failure_ = failure;
        owner_ = failure.empty() ? *owner : kNobody;
        check_limits();
      });
}

void Call::check_limits() {
  request_headers_.clear();
  for (const base::Field& field : request().headers) request_headers_.push_back({field.name, field.value});
  const std::string name = user();
  const Policy& policy = lookup_failure_.empty() ? match_.route->limits : site_.policy;
  policy.check_async_until({.method = request().method,
                            .target = request().target,
                            .headers = request_headers_,
                            .peer = peer_,
                            .user = name,
                            .authentication_failed = authentication_failed(),
                            .routed_path = match_.path},
                           departure_.token(),
                           [this](Verdict verdict) { exchange_->guard([&] { act_on(std::move(verdict)); }); });
}

void Call::answer_bad_request(const auto& step) {
  try {
    step();
  } catch (const BadRequest& error) {
    respond_json(error.status, base::error_body(error.what(), error.errors));
  }
}

void Call::act_on(Verdict verdict) {
  verdict_ = std::move(verdict);
  response_headers_.clear();
  for (const Header& header : verdict_->headers()) response_headers_.push_back({header.name, header.value});

  if (!verdict_->allowed()) return send(verdict_->status(), verdict_->body());
  if (!lookup_failure_.empty()) return respond_unavailable(lookup_failure_);
  if (!authentication_failed()) return answer_bad_request([this] { match_.route->action(*this); });
  response_headers_.push_back({"WWW-Authenticate", "Bearer"});
  respond_error(401, "The token is missing or wrong. Send it as \"Authorization: Bearer TOKEN\".");
}

void Call::read_text(http::Exchange::BodyRead done) {
  exchange_->read_text(kMaxBodyBytes, [this, done = std::move(done)](std::string_view body) {
    answer_bad_request([&] { done(body); });
  });
}

void Call::submit(DatabaseThread& thread, DatabaseThread::Work work, DatabaseThread::Done done) {
  thread.submit(std::move(work),
                [&loop = site_.loop, exchange = exchange_, done = std::move(done)](const std::string& failure) {
                  loop.post([exchange, done, failure] { exchange->guard([&] { done(failure); }); });
                });
}

void Call::respond(int status, Headers headers, std::string_view body, std::string_view cache_control) {
  response_headers_.insert(response_headers_.end(), headers);
  response_headers_.push_back({"Cache-Control", cache_control});
  send(status, body);
}

void Call::respond_json(int status, std::string_view json) {
  respond(status, {{"Content-Type", "application/json"}}, json);
}

bool Call::wants_page() const { return !is_for_owners() && base::asks_for_page(request().headers); }

void Call::respond_page(int status, std::string_view message, std::optional<base::Millis> wait) {
  std::string page;
  base::make_error_page(page, {}, status, message, wait);
  respond(status, {{"Content-Type", "text/html; charset=utf-8"}}, page);
}

void Call::respond_error(int status, std::string_view message) {
  wants_page() ? respond_page(status, message, std::nullopt) : respond_json(status, base::error_body(message));
}

void Call::respond_unavailable(const std::string& failure) {
  const std::string seconds = std::to_string(kWaitForDatabase / base::kSecond);
  response_headers_.push_back({"Retry-After", seconds});
  if (wants_page()) return respond_page(503, "This link cannot be looked up just now.", kWaitForDatabase);
  respond_error(503, fmt::format("The database is not available ({}). Please try again later.", failure));
}

void Call::send(int status, std::string_view body) {
  // Before the client can hear of it, so that its next request finds this one settled.
  if (verdict_) verdict_->settle(status);
  exchange_->respond(status, response_headers_, body);
}

// The server may have answered by itself, as it does a body that is too large.
void Call::on_finish(int status) {
  std::optional<Verdict> verdict = std::exchange(verdict_, std::nullopt);
  if (verdict && status != 0) verdict->settle(status);
  if (!record_) return;
  const std::string name = user();
  service::AccessRecord::Decision decision{.user = name};
  if (verdict) decision = {verdict->allowed(), verdict->rule(), name, verdict->waited().count()};
  record_.end(request(), status, site_.loop.now(), decision);
}

}  // namespace throttle::shortener
