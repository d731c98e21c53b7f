#include <throttle/limiter.hpp>
#include <utility>

#include "base/errors.hpp"
#include "engine/ticket.hpp"
#include "library/access.hpp"
#include "library/arguments.hpp"
#include "library/limiter_rule.hpp"
#include "library/limiter_store.hpp"
#include "library/receipt.hpp"
#include "library/refunded_takes.hpp"
#include "library/settings.hpp"
#include "library/waiting_take.hpp"
#include "store/memory/fingerprint.hpp"

namespace throttle {
namespace {

using engine::Ticket;
using store::Operation;
using Hold = library::LimiterRule::Hold;

/// Null once this thread's objects have been destroyed: a static object's destructor may still call a limiter.
Ticket* ticket_of_this_thread() {
  // In a shared library each look at a thread's variable is a call, so the usual way has only one.
  thread_local Ticket* ticket = nullptr;
  if (ticket != nullptr) return ticket;
  struct Kept {
    Kept() { ticket = &own; }
    ~Kept() { ticket = nullptr; }
    Ticket own;
  };
  thread_local Kept kept;
  return ticket;
}

/// A limiter is a policy of one rule, and passes the same checks.
std::shared_ptr<const policy::Policy> policy_of_limiter(const Limits& limits, const LimiterSettings& settings) {
  return library::load_policy({.store = settings.store,
                               .rules = {{.name = settings.name.empty() ? "unnamed" : settings.name,
                                          .limit = limits,
                                          .timezone = settings.timezone}}});
}

std::shared_ptr<library::LimiterStore> store_of_limiter(const store::Settings& store, const LimiterSettings& settings) {
  if (settings.name.empty() && !store::is_memory_url(store.url)) {
    throw base::UsageError{R"(a limiter on Redis needs a name, which keeps its counters apart: add .name = "login")"};
  }
  return library::LimiterStore::open(store, settings.clock);
}

}  // namespace

class Limiter::State : public std::enable_shared_from_this<State> {
 public:
  using Done = std::function<void(Decision)>;

  State(const std::shared_ptr<const policy::Policy>& policy, const LimiterSettings& settings)
      : clock_{settings.clock},
        shared_{store_of_limiter(policy->store, settings)},
        rule_{shared_->engine_for(policy)},
        refunded_{std::max(policy->store.max_keys, store::Settings{}.max_keys)} {}

  library::LimiterRule& rule() { return rule_; }
  const library::OwnStore& store() const { return shared_->store(); }

  auto planner(Operation operation, std::string_view key, std::int64_t cost) const {
    return [this, operation, key, cost](Ticket& ticket) { return rule_.plan(ticket, operation, key, cost); };
  }

  auto pause_planner(std::string_view key, std::chrono::milliseconds duration) {
    return [this, key, duration](Ticket& ticket) {
      rule_.plan_pause(ticket, key, duration.count());
      return Hold{};
    };
  }

  template <typename Plan>
  Decision run(std::string_view key, Plan plan) {
    Ticket* const ticket = is_in_memory_ ? ticket_of_this_thread() : nullptr;
    if (ticket == nullptr) return run_waiting(key, plan);
    const Hold hold = plan(*ticket);
    return decide_in_memory(*ticket, key);
  }

  template <typename Plan>
  void run_async(std::string_view key, Plan plan, Done done) {
    if (is_in_memory_) return done(run(key, plan));
    const auto ticket = std::make_shared<Ticket>();
    const Hold hold = plan(*ticket);
    ticket->set_time(library::read(clock_));
    const auto answer = [self = shared_from_this(), hold, ticket, blank = blank_decision(key), done = std::move(done)] {
      done(self->filled(blank, *ticket));
    };
    if (ticket->decide(answer)) answer();
  }

  Decision wait(std::string_view key, std::chrono::milliseconds longest, std::int64_t cost,
                const std::stop_token& stop) {
    const auto take = waiting_take(key, longest, cost, stop);
    if (stop.stop_requested()) return {};
    store().wait_for([&](store::Store::Done done) { return take->start(std::move(done)); }, true);
    return filled(blank_decision(key), take->ticket());
  }

  void wait_async(std::string_view key, std::chrono::milliseconds longest, std::int64_t cost,
                  const std::stop_token& stop, Done done) {
    const auto take = waiting_take(key, longest, cost, stop);
    if (stop.stop_requested()) return done({});
    const auto answer = [self = shared_from_this(), take, blank = blank_decision(key), done = std::move(done)] {
      done(self->filled(blank, take->ticket()));
    };
    if (take->start([answer] { library::call_logging_exceptions(answer); })) answer();
  }

  void refund(std::string_view key, Decision& decision) {
    auto& receipt = library::Access::receipt(decision);
    if (receipt.cost == 0) return;
    if (receipt.payer != payer(key)) {
      throw base::UsageError{"this decision is another limiter's or another key's: refund where it was taken"};
    }
    const std::int64_t cost = std::exchange(receipt.cost, 0);
    const auto [limits, windows] = library::read_receipt(decision, rule_.limits_for(key).limits);
    const base::Instant now = library::read(clock_);
    if (limits.empty() || !refunded_.add(receipt.serial, limits, now)) return;
    Ticket ticket;
    store::Charge& charge = rule_.plan_refund(ticket, key, limits, cost);
    charge.spent = true;
    charge.source = static_cast<store::Source>(receipt.store);
    for (std::size_t i = 0; i < limits.size(); ++i) charge.quotas[i].receipt = windows[i];
    ticket.resume();
    ticket.finish(engine::Ending::cancelled, now);
  }

 private:
  Decision decide_in_memory(Ticket& ticket, std::string_view key) {
    // Whatever does not need the counter is done while that is on its way from memory.
    ticket.prefetch();
    Decision decision = blank_decision(key);
    ticket.set_time(library::read(clock_));
    ticket.decide();
    fill(decision, ticket);
    return decision;
  }

  template <typename Plan>
  Decision run_waiting(std::string_view key, Plan plan) {
    Ticket ticket;
    const Hold hold = plan(ticket);
    ticket.set_time(library::read(clock_));
    if (ticket.charges().empty()) {
      ticket.decide();
    } else {
      store().wait_for([&](store::Store::Done done) { return ticket.decide(std::move(done)); });
    }
    return filled(blank_decision(key), ticket);
  }

  std::shared_ptr<library::WaitingTake> waiting_take(std::string_view key, std::chrono::milliseconds longest,
                                                     std::int64_t cost, const std::stop_token& stop) {
    rule_.expect_pauses();  // The first may begin during the wait.
    return std::make_shared<library::WaitingTake>(rule_, key, cost, shared_->read_clock(),
                                                  library::checked_wait(longest).count(), stop);
  }

  Decision blank_decision(std::string_view key) const {
    Decision decision;
    library::Access::receipt(decision).payer = payer(key);
    library::Access::receipt(decision).serial = library::RefundedTakes::new_serial();
    return decision;
  }

  Decision filled(Decision decision, const Ticket& ticket) const {
    fill(decision, ticket);
    return decision;
  }

  void fill(Decision& decision, const Ticket& ticket) const {
    const engine::Admission& admission = ticket.admission();
    decision.allowed = admission.allowed;
    decision.limit = admission.quota_limit != nullptr ? admission.quota_limit->capacity() : 0;
    decision.remaining = admission.remaining;
    decision.retry_after = library::public_wait(admission.retry_after);
    decision.reset_after = library::public_wait(admission.reset);
    decision.degraded = !is_in_memory_ && ticket.missed_redis();
    if (ticket.charges().empty()) return;
    const store::Charge& charge = ticket.charges().front();
    if (charge.spent) library::write_receipt(decision, charge);
    // A pause has no limit of its own to tell of.
    if (library::LimiterRule::pause_left(ticket) > 0) {
      decision.limit = std::ranges::min(charge.limits, {}, &limit::Limit::capacity).capacity();
    }
  }

  // This catches a caller's slip, so the hash need not be keyed.
  std::size_t payer(std::string_view key) const { return store::rule_hash(key) ^ id_; }

  const std::uint64_t id_ = library::RefundedTakes::new_serial();
  const Clock clock_;
  const std::shared_ptr<library::LimiterStore> shared_;
  const bool is_in_memory_ = shared_->store().memory() != nullptr;
  library::LimiterRule rule_;
  library::RefundedTakes refunded_;
};

Limiter::Limiter(const Limits& limits, const LimiterSettings& settings) {
  library::check_given(limits);
  state_ = std::make_shared<State>(policy_of_limiter(limits, settings), settings);
}

Decision Limiter::take(std::string_view key, std::int64_t cost) const {
  return state_->run(key, state_->planner(Operation::take, key, cost));
}

Decision Limiter::peek(std::string_view key, std::int64_t cost) const {
  return state_->run(key, state_->planner(Operation::peek, key, cost));
}

bool Limiter::reset(std::string_view key) const {
  return !state_->run(key, state_->planner(Operation::reset, key, 0)).degraded;
}

void Limiter::refund(std::string_view key, Decision& decision) const { state_->refund(key, decision); }

void Limiter::take_async(std::string_view key, std::int64_t cost, std::function<void(Decision)> done) const {
  state_->run_async(key, state_->planner(Operation::take, key, cost), std::move(done));
}

void Limiter::peek_async(std::string_view key, std::int64_t cost, std::function<void(Decision)> done) const {
  state_->run_async(key, state_->planner(Operation::peek, key, cost), std::move(done));
}

void Limiter::reset_async(std::string_view key, std::function<void(bool)> done) const {
  state_->run_async(key, state_->planner(Operation::reset, key, 0),
                    [done = std::move(done)](const Decision& decision) { done(!decision.degraded); });
}

Decision Limiter::wait(std::string_view key, std::chrono::milliseconds longest_wait, std::int64_t cost,
                       const std::stop_token& stop) const {
  return state_->wait(key, longest_wait, cost, stop);
}

void Limiter::wait_async(std::string_view key, std::chrono::milliseconds longest_wait, std::int64_t cost,
                         const std::stop_token& stop, std::function<void(Decision)> done) const {
  state_->wait_async(key, longest_wait, cost, stop, std::move(done));
}

bool Limiter::pause(std::string_view key, std::chrono::milliseconds duration) const {
  return !state_->run(key, state_->pause_planner(key, duration)).degraded && !state_->rule().is_unlimited(key);
}

void Limiter::pause_async(std::string_view key, std::chrono::milliseconds duration,
                          std::function<void(bool)> done) const {
  state_->run_async(key, state_->pause_planner(key, duration),
                    [done = std::move(done), counts = !state_->rule().is_unlimited(key)](const Decision& decision) {
                      done(counts && !decision.degraded);
                    });
}

void Limiter::set_limits(const Limits& limits) const { state_->rule().set_limits(limits); }

StoreHealth Limiter::health() const { return state_->store().health(); }

}  // namespace throttle
