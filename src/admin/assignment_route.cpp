#include "admin/assignment_route.hpp"

#include <algorithm>
#include <utility>

#include "admin/assignment_list.hpp"
#include "admin/assignment_order.hpp"
#include "admin/policy_plans.hpp"
#include "admin/respond.hpp"
#include "base/errors.hpp"
#include "base/log.hpp"
#include "engine/limit_picker.hpp"

namespace throttle::admin {
namespace {

constexpr std::size_t kMaxAssignmentOrderBytes = 16'384;

}  // namespace

void AssignmentRoute::put_plan(http::Exchange& exchange, std::string typed_key) {
  begin(exchange, {}, std::move(typed_key));
  read_order(&AssignmentRoute::follow_plan_order);
}

void AssignmentRoute::delete_plan(http::Exchange& exchange, std::string typed_key) {
  begin(exchange, {}, std::move(typed_key));
  undo();
}

void AssignmentRoute::put_override(http::Exchange& exchange, std::string rule, std::string typed_key) {
  if (rule.empty()) return exchange.respond_error(404, no_such_rule(*context_.engine.policy, rule));
  begin(exchange, std::move(rule), std::move(typed_key));
  read_order(&AssignmentRoute::follow_override_order);
}

void AssignmentRoute::begin(http::Exchange& exchange, std::string rule, std::string typed_key) {
  exchange_ = &exchange;
  policy_ = context_.engine.policy;
  typed_key_ = std::move(typed_key);
  key_ = {};
  change_ = {.rule = std::move(rule)};
}

void AssignmentRoute::read_order(void (AssignmentRoute::*follow)(std::string_view)) {
  exchange_->read_text(kMaxAssignmentOrderBytes, [this, follow](std::string_view body) {
    try {
      (this->*follow)(body);
    } catch (const base::UsageError& fault) {
      respond_bad(*exchange_, change_.is_plan() ? "plan" : "override", fault.what());
    }
  });
}

void AssignmentRoute::follow_plan_order(std::string_view body) {
  change_.value = read_plan_order(body);
  if (change_.value.empty()) return undo();
  set(key_for_plan(*policy_, rules_with_plan(*policy_, change_.value), typed_key_));
}

void AssignmentRoute::follow_override_order(std::string_view body) {
  change_.value = read_override_order(body);
  if (change_.value.empty()) return undo();
  const policy::Rule* const rule = policy_->find_rule(change_.rule);
  if (rule == nullptr) return exchange_->respond_error(404, no_such_rule(*policy_, change_.rule));
  engine::parse_override(*rule, change_.value);
  set(key_for_override(*policy_, *rule, typed_key_));
}

// Text that reads as a hash is one, unless it is known as a token: by its counters, or by what has been set for it.
void AssignmentRoute::set(AssignedKey key) {
  key_ = std::move(key);
  change_.key = key_.key;
  if (key_.if_a_token.empty()) return carry_out();
  work_.peek(key_.if_a_token, {}, guarded(*exchange_, [this](bool answered) {
               if (!answered) return respond_error(*exchange_, work_.failure("nothing has been changed"));
               const std::shared_ptr<const store::AssignmentTable> table = context_.backend.assignments().all();
               const auto known = std::ranges::find_if(key_.if_a_token, [&](const Standing& each) {
                 return each.in_use || !table->find({}, each.key).empty() ||
                        !table->find(each.rule->name, each.key).empty();
               });
               if (known != key_.if_a_token.end()) change_.key = known->key;
               carry_out();
             }));
}

void AssignmentRoute::undo() {
  context_.store_admin.refresh_assignments(guarded(*exchange_, [this](const store::AdminAnswer<bool>& refreshed) {
    if (refreshed.error) return respond_error(*exchange_, *refreshed.error);
    try {
      change_.key = key_to_undo(*policy_, *context_.backend.assignments().all(), change_.rule, typed_key_);
    } catch (const base::UsageError& fault) {
      return respond_bad(*exchange_, "key", fault.what());
    }
    change_.key.empty() ? answer_nothing_to_undo() : carry_out();
  }));
}

// A PUT says how things are to be, so that a billing system may send it twice.
void AssignmentRoute::answer_nothing_to_undo() {
  if (exchange_->request().method == "DELETE") return exchange_->respond_error(404, kNoPlanIsSet);
  if (!change_.is_plan() && policy_->find_rule(change_.rule) == nullptr) {
    return exchange_->respond_error(404, no_such_rule(*policy_, change_.rule));
  }
  exchange_->respond(204, {}, {});
}

void AssignmentRoute::carry_out() {
  context_.store_admin.assign(
      change_, guarded(*exchange_, [this](const store::AdminAnswer<bool>& outcome) { answer(outcome); }));
}

void AssignmentRoute::answer(const store::AdminAnswer<bool>& outcome) const {
  const bool undoes = change_.value.empty();
  // What was typed as a hash may be the secret itself.
  const bool may_be_secret = !key_.if_a_token.empty() && change_.key == key_.key;
  std::string line = change_.is_plan() ? "plan" : "override";
  line += outcome.error ? " failed" : undoes ? " undone" : "";
  if (!change_.is_plan()) line += " rule=" + base::in_quotes(change_.rule);
  line += " key=" + (may_be_secret ? "(a hash)" : base::in_quotes(change_.key));
  if (!undoes) line += " to=" + base::in_quotes(change_.value);
  base::log(outcome.error ? base::LogLevel::warning : base::LogLevel::info,
            line + " by=" + exchange_->request().peer.to_string());

  if (outcome.error) return respond_error(*exchange_, *outcome.error);
  exchange_->respond(204, base::Fields{&kNotDurable, context_.backend.is_durable() || undoes ? 0U : 1U}, {});
}

}  // namespace throttle::admin
