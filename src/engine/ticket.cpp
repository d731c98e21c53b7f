#include "engine/ticket.hpp"

#include <algorithm>
#include <utility>

#include "engine/waiter.hpp"
#include "policy/key.hpp"

namespace throttle::engine {

using store::Operation;

Ticket::~Ticket() {
  if (must_finish()) finish(Ending::served, now());
}

void Ticket::start(const Engine& engine, Operation operation, base::Instant now) {
  if (must_finish()) finish(Ending::served, now);
  store_ = engine.store;
  scheduler_ = engine.scheduler;
  queues_ = engine.queues;
  ban_holds_ = nullptr;
  on_failure_ = engine.policy->store.on_failure;
  if (may_wait_) waiter_.reset();  // Left by a decision that threw.
  may_queue_ = true;
  may_wait_ = depends_on_status_ = checks_bans_ = overdraws_ = open_ = awaits_status_ = false;
  notes_.clear();
  batch_.restart(operation, now);
}

store::Charge& Ticket::add(const policy::Rule& rule, std::span<const limit::Limit> limits, std::int64_t cost) {
  notes_.emplace_back().rule = &rule;
  store::Charge& charge = batch_.add(rule.name, limits, cost);
  charge.ban = rule.ban;
  charge.later_bans = rule.later_bans;
  charge.shadow = rule.shadow;
  charge.on_failure = rule.on_failure.value_or(on_failure_);
  if (!rule.count.empty() || rule.gives_back()) depends_on_status_ = true;
  if (batch_.operation != Operation::reset) charge.in_flight = rule.in_flight;
  if (rule.overdraw && batch_.operation == Operation::take) overdraws_ = true;
  if (rule.delay == 0 || batch_.operation != Operation::take) return charge;
  if (rule.shadow) {
    charge.overdraft = rule.delay;  // It holds nobody up, but its buckets can count as if it did.
  } else if (scheduler_ != nullptr) {
    allow_delay(charge, rule.delay);
  }
  return charge;
}

void Ticket::remove_last() {
  batch_.remove_last();
  notes_.pop_back();
}

store::Charge& Ticket::add_ban_check(const policy::Rule& rule) {
  checks_bans_ = true;
  notes_.emplace_back().rule = &rule;
  store::Charge& charge = batch_.add(rule.name, {}, 0);
  charge.ban = rule.ban;
  charge.shadow = rule.shadow;
  return charge;  // It has no on_failure: "closed" on a login must not shut the whole site.
}

bool Ticket::decide(store::Store::Done done, const std::stop_token& stop) {
  if (!charges().empty()) {
    if (done) done_ = std::move(done);
    if (depends_on_status_ && ban_holds_ != nullptr) hold_bans();
    if (!(may_wait_ ? start_waiter(stop) : store_->run(batch_, [this] { on_decided(); }))) return false;
    if (!follow_up()) return false;
    done_ = nullptr;
  }
  conclude_decision();
  return true;
}

bool Ticket::start_waiter(const std::stop_token& stop) {
  waiter_ = std::make_shared<Waiter>(*store_, *scheduler_, *queues_, batch_, stop, [this] { on_decided(); });
  return waiter_->start(may_queue_);
}

// What a refusal leaves to be done before it is told. Returns as Store::run does, with on_decided as its `done`.
bool Ticket::follow_up() {
  return (held_bans_.empty() || start_earned_bans()) && (!std::exchange(overdraws_, false) || overdraw());
}

void Ticket::on_decided() {
  if (!follow_up()) return;
  conclude_decision();
  if (const store::Store::Done done = std::exchange(done_, {})) done();
}

void Ticket::conclude_decision() {
  if (checks_bans_) read_ban_checks();
  if (batch_.operation == Operation::reset) {
    admission_ = {};
  } else {
    conclude(charges(), admission_);
  }
  if (waiter_) {
    admission_.waited = waiter_->waited();
    admission_.client_left = waiter_->client_left();
    waiter_.reset();
  }
  open_ = awaits_status_ = admission_.allowed && batch_.operation == Operation::take;
  holds_places_ = open_ && std::ranges::any_of(charges(), &store::Charge::holds_place);
  if (!open_ && !held_bans_.empty()) release_bans(now());
}

// With the rule's limits, a ban's refusal has the same headers on every path.
void Ticket::read_ban_checks() {
  remove_if([](const store::Charge& charge) { return charge.only_checks_ban() && charge.cause == store::Cause::none; });
  for (store::Charge& charge : charges()) {
    if (!charge.only_checks_ban()) continue;
    const policy::Rule& rule = rule_of(charge);
    charge.limits = rule.limits_for(charge.key, {}, policy::names_a_user(charge.key));
    if (charge.limits.empty()) charge.limits = rule.limit.guests;
    charge.quotas.fill({});
  }
}

void Ticket::overrule(const policy::Rule& rule, std::string_view key, store::Cause cause, base::Millis wait) {
  finish(Ending::served, now());
  notes_.emplace_back().rule = &rule;
  store::Charge& charge = batch_.add(rule.name, {}, 0);
  charge.key = key;
  charge.begin_answer(store::Source::none, now().unix_ms);
  charge.cause = cause;
  admission_ = {.allowed = false, .charge = &charge, .retry_after = wait};
}

bool Ticket::missed_redis() const {
  return std::ranges::any_of(charges(),
                             [](const store::Charge& charge) { return charge.source != store::Source::redis; });
}

}  // namespace throttle::engine
