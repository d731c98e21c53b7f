#include "admin/dashboard/let_in_route.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "admin/dashboard/key_spelling.hpp"
#include "admin/respond.hpp"
#include "base/log.hpp"
#include "policy/key.hpp"

namespace throttle::admin {
namespace {

constexpr std::size_t kMaxLetInBytes = 1 << 20;
constexpr std::size_t kMostLetInAtOnce = 1000;

/// Empty unless it is an object with such text.
std::string_view text_member(const boost::json::value& entry, std::string_view name) {
  const boost::json::value* const member = entry.is_object() ? entry.get_object().if_contains(name) : nullptr;
  return member != nullptr && member->is_string() ? std::string_view{member->get_string()} : std::string_view{};
}

}  // namespace

void LetInRoute::serve(http::Exchange& exchange) {
  exchange_ = &exchange;
  exchange.read_text(kMaxLetInBytes, [this](std::string_view body) {
    if (read_order(body)) return lift_hand_bans();
    exchange_->respond_error(
        400, fmt::format(R"(Send a list of up to {} such as {{"rule":"api","key":"user:42"}}.)", kMostLetInAtOnce));
  });
}

bool LetInRoute::read_order(std::string_view body) {
  policy_ = context_.engine.policy;
  hand_bans_.clear();
  keys_.clear();
  stand_ins_.clear();
  failure_.reset();
  boost::json::error_code error;
  const boost::json::value order = boost::json::parse(body, error);
  if (!order.is_array() || order.get_array().size() > kMostLetInAtOnce) return false;
  for (const boost::json::value& entry : order.get_array()) {
    const std::string name{text_member(entry, "rule")};
    const std::string key = key_spelt_as(text_member(entry, "key"));
    if (key.empty() || key.size() > policy::kMaxKeyBytes) return false;
    if (name.empty()) {
      hand_bans_.push_back(key);
      continue;
    }
    const policy::Rule* const rule = policy_->find_rule(name);
    if (rule != nullptr) keys_.push_back({rule, key});
    if (rule == nullptr || rule->ban == 0) keys_.push_back({&stand_ins_.emplace_back(rule_that_only_bans(name)), key});
  }
  return true;
}

void LetInRoute::lift_hand_bans() {
  if (hand_bans_.empty()) return reset_keys();
  context_.store_admin.lift(hand_bans_.back(), base::now(),
                            guarded(*exchange_, [this](const store::AdminAnswer<bool>& lifted) {
                              if (lifted.error) failure_ = lifted.error;
                              if (lifted.error || lifted.value) log("unban", hand_bans_.back());
                              hand_bans_.pop_back();
                              lift_hand_bans();
                            }));
}

void LetInRoute::reset_keys() {
  work_.reset(keys_, guarded(*exchange_, [this](bool answered) {
                if (!answered) failure_ = work_.failure("its counters there may not have been cleared");
                for (std::size_t i = 0; i < keys_.size(); ++i) {
                  const Standing& each = keys_[i];
                  if (i > 0 && keys_[i - 1].key == each.key && keys_[i - 1].rule->name == each.rule->name) continue;
                  if (answered) context_.earned_bans.remove(each.rule->name, each.key);
                  log("reset rule=" + base::printable(each.rule->name_as_word()), each.key);
                }
                failure_ ? respond_error(*exchange_, *failure_) : exchange_->respond(204, {}, {});
              }));
}

void LetInRoute::log(std::string_view deed, std::string_view key) const {
  base::log(failure_ ? base::LogLevel::warning : base::LogLevel::info,
            fmt::format("{} key={} by={}{}", deed, base::in_quotes(key), exchange_->request().peer.to_string(),
                        failure_ ? " may have failed" : ""));
}

}  // namespace throttle::admin
