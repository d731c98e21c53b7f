#include "engine/local_reply.hpp"

#include <fmt/core.h>

#include <charconv>
#include <numeric>

#include "base/duration.hpp"
#include "base/error_page.hpp"
#include "engine/error_format.hpp"
#include "engine/standing_report.hpp"
#include "limit/calendar.hpp"
#include "store/backend.hpp"

namespace throttle::engine {
namespace {

constexpr std::string_view kAskedMethod = "Access-Control-Request-Method";
constexpr int kStoreFailureStatus = 503;
constexpr std::string_view kStoreFailureMessage = "The rate limit cannot be checked just now. Please try again later.";

// A structured field's string is ASCII. A rule's name has no quote or backslash to escape.
void append_name(std::string& item, const store::Charge& charge, const limit::Limit& limit) {
  item += '"';
  for (const char c : charge.rule) {
    if (const auto byte = static_cast<unsigned char>(c); byte >= 0x80) {
      item += fmt::format("%{:02X}", byte);
    } else {
      item += c;
    }
  }
  if (charge.limits.size() > 1) base::append_integer(item += '-', &limit - charge.limits.data() + 1);
  item += '"';
}

void append_parameter(std::string& item, std::string_view name, std::int64_t value) {
  item.append(";").append(name).append("=");
  base::append_integer(item, value);
}

struct RatePerSeconds {
  std::int64_t count = 0;
  std::int64_t seconds = 0;
};

/// The drafts count in whole seconds. A window of 2.5 s is a quota that can be spent at once, so it is rounded up; a
/// shorter one and a bucket are rates, and are scaled to the fewest seconds that state them exactly.
RatePerSeconds stated_rate(const limit::Limit& limit, base::Millis now) {
  const std::int64_t count = limit.capacity() > 0 ? limit.count : 0;
  if (limit.follows_calendar()) {
    const limit::Period period = limit::period_at(limit, now);
    return {count, base::seconds_rounded_up(period.end - period.start)};
  }
  const bool is_rate = limit.algorithm == limit::Algorithm::bucket || limit.window < base::kSecond;
  if (!is_rate || limit.window % base::kSecond == 0) return {count, base::seconds_rounded_up(limit.window)};
  const std::int64_t common = std::gcd(count * base::kSecond, limit.window);
  return {count * base::kSecond / common, limit.window / common};
}

/// The request's origin, "*", or nothing if its scripts may not read the answer.
std::string_view allowed_origin(const policy::ResponseSettings& settings, const policy::Attributes& request) {
  if (settings.cors_origins.empty()) return {};
  const std::string_view origin = base::find_field(request.headers, "Origin");
  const auto lists = [&](std::string_view wanted) {
    return std::ranges::any_of(settings.cors_origins,
                               [&](const std::string& entry) { return base::equal_ignoring_case(entry, wanted); });
  };
  if (origin.empty() || lists(origin)) return origin;
  return lists("*") ? "*" : "";
}

/// A browser hides a refused preflight from its script, which then cannot tell a limit from a network failure. A rule
/// that names OPTIONS means to refuse it, and under forward-auth a success would let it through.
bool is_preflight_to_answer(const policy::Policy& policy, const policy::Attributes& request, const policy::Rule& rule) {
  const auto names_options = [](const policy::Route& route) {
    return route.methods() != policy::kEveryMethod && (route.methods() & policy::parse_methods("OPTIONS")) != 0;
  };
  return request.method == "OPTIONS" && !base::find_field(request.headers, kAskedMethod).empty() &&
         !policy.server.forward_auth && !(rule.match && std::ranges::any_of(*rule.match, names_options));
}

}  // namespace

void LocalReply::make(const policy::Policy& policy, const Admission& admission, const policy::Attributes& request,
                      const policy::Rule* rule, const Veto* veto) {
  const policy::ResponseSettings& settings = policy.response;
  headers_.clear();
  add_limit_headers(settings, admission);
  limit_header_count_ = headers_.size();
  status_ = 200;
  body_ = {};
  if (admission.allowed) return;

  std::string_view message = rule->message ? *rule->message : settings.message;
  status_ = rule->status.value_or(settings.status);
  if (veto != nullptr) {
    status_ = veto->status;
    message = veto->message;
  } else if (admission.charge->cause == store::Cause::store) {
    status_ = kStoreFailureStatus;
    message = kStoreFailureMessage;
  }

  const std::string_view origin = allowed_origin(settings, request);
  const bool passes_preflight = !origin.empty() && veto == nullptr && is_preflight_to_answer(policy, request, *rule);
  if (passes_preflight) {
    answer_preflight(request);
  } else {
    make_body(settings, request, message, admission);
  }
  headers_.push_back({"Cache-Control", "no-store"});
  if (!origin.empty()) add_cors_headers(origin);
}

void LocalReply::make_body(const policy::ResponseSettings& settings, const policy::Attributes& request,
                           std::string_view message, const Admission& admission) {
  if (settings.has_page && base::asks_for_page(request.headers)) {
    const auto wait = admission.retry_after == limit::kNever ? std::nullopt : std::optional{admission.retry_after};
    base::make_error_page(text_, settings.page, status_, message, wait);
    body_ = text_;
    return headers_.push_back({"Content-Type", "text/html; charset=utf-8"});
  }
  const store::Charge& speaker = *admission.charge;
  const bool is_shut_out = speaker.rule.empty();
  make_json(settings.format, message,
            !is_shut_out && speaker.cause != store::Cause::store && speaker.cause != store::Cause::unreadable);
  body_ = json_;
  headers_.push_back({"Content-Type", error_content_type(settings.format)});
  // OpenAI's clients would sleep through any Retry-After.
  if (settings.format == policy::BodyFormat::openai && admission.retry_after > base::kMinute) {
    headers_.push_back({"x-should-retry", "false"});
  }
}

void LocalReply::make_standing(const policy::Policy& policy, const policy::Attributes& request,
                               std::span<const store::Charge> charges) {
  headers_.clear();
  limit_header_count_ = 0;
  const policy::ResponseSettings& settings = policy.response;
  // What stands in for a failing Redis knows nothing of the month so far.
  const store::Source keeper = store::is_memory_url(policy.store.url) ? store::Source::memory : store::Source::redis;
  if (std::ranges::count(charges, keeper, &store::Charge::source) < std::ssize(charges)) {
    status_ = kStoreFailureStatus;
    make_json(settings.format, kStoreFailureMessage, false);
    body_ = json_;
    headers_.push_back({"Content-Type", error_content_type(settings.format)});
  } else {
    status_ = 200;
    body_ = text_ = standing_report(charges);
    headers_.push_back({"Content-Type", "application/json"});
  }
  headers_.push_back({"Cache-Control", "no-store"});
  if (const std::string_view origin = allowed_origin(settings, request); !origin.empty()) add_cors_headers(origin);
}

void LocalReply::add_limit_headers(const policy::ResponseSettings& settings, const Admission& admission) {
  const bool can_retry = !admission.allowed && admission.retry_after != limit::kNever;
  if (can_retry) add_number("Retry-After", base::seconds_rounded_up(admission.retry_after));
  if (admission.quota_limit == nullptr) return;

  if (settings.x_ratelimit) {
    add_number("X-RateLimit-Limit", admission.quota_limit->capacity());
    add_number("X-RateLimit-Remaining", admission.remaining);
    if (can_retry) {
      add_number("X-RateLimit-Reset", base::seconds_rounded_up(admission.charge->decided_at + admission.retry_after));
    }
  }
  if (settings.draft != policy::IetfDraft::none) add_ietf_headers(settings.draft, admission);
}

// The numeric headers come first, so each has its own buffer.
void LocalReply::add_number(std::string_view name, std::int64_t value) {
  auto& digits = numbers_.at(headers_.size());
  const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
  headers_.push_back({name, {digits.data(), end}});
}

void LocalReply::add_ietf_headers(policy::IetfDraft draft, const Admission& admission) {
  const store::Charge& charge = *admission.quota_charge;
  ietf_policy_.clear();
  for (const limit::Limit& limit : charge.limits) {
    if (!ietf_policy_.empty()) ietf_policy_ += ", ";
    const RatePerSeconds rate = stated_rate(limit, charge.decided_at);
    append_name(ietf_policy_, charge, limit);
    append_parameter(ietf_policy_, "q", rate.count);
    append_parameter(ietf_policy_, "w", rate.seconds);
  }

  ietf_limit_.clear();
  append_name(ietf_limit_, charge, *admission.quota_limit);
  const bool draft_11 = draft == policy::IetfDraft::draft_11;
  append_parameter(ietf_limit_, draft_11 ? "r" : "a", admission.remaining);
  if (const base::Millis wait = admission.allowed ? admission.reset : admission.retry_after; wait != limit::kNever) {
    append_parameter(ietf_limit_, draft_11 ? "t" : "w", base::seconds_rounded_up(wait));
  }
  headers_.push_back({"RateLimit-Policy", ietf_policy_});
  headers_.push_back({"RateLimit", ietf_limit_});
}

void LocalReply::add_cors_headers(std::string_view origin) {
  headers_.push_back({"Access-Control-Allow-Origin", origin});
  if (origin != "*") headers_.push_back({"Access-Control-Allow-Credentials", "true"});
  headers_.push_back({"Vary", "Origin"});
  headers_.push_back(
      {"Access-Control-Expose-Headers",
       "Retry-After, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, RateLimit, RateLimit-Policy"});
}

// The answer is not the application's, so no browser may keep it.
void LocalReply::answer_preflight(const policy::Attributes& request) {
  status_ = 204;
  headers_.push_back({"Access-Control-Allow-Methods", base::find_field(request.headers, kAskedMethod)});
  if (const auto asked = base::find_field(request.headers, "Access-Control-Request-Headers"); !asked.empty()) {
    headers_.push_back({"Access-Control-Allow-Headers", asked});
  }
  headers_.push_back({"Access-Control-Max-Age", "0"});
}

void LocalReply::make_json(policy::BodyFormat format, std::string_view message, bool is_limit) {
  if (status_ == body_status_ && format == body_format_ && message == body_message_) return;
  json_ = formatted_error(format, status_, message, is_limit);
  body_status_ = status_;
  body_format_ = format;
  body_message_ = message;
}

}  // namespace throttle::engine
