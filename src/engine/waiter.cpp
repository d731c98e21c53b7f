#include "engine/waiter.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "engine/settlement.hpp"

namespace throttle::engine {
namespace {

// Waking takes a moment, so a turn that was foreseen for the very end of the delay comes just after it.
constexpr base::Millis kGrace = 100;

// Nothing tells of a place that another process frees. Many queues ask less often each, so that Redis's load is
// bounded.
constexpr base::Millis kShortestPoll = 10;
constexpr base::Millis kLongestPoll = 200;
constexpr base::Millis kPollIntervalForEachKey = 4;

base::Millis longest_wait_of(const store::Charge& charge) {
  base::Millis wait = 0;
  for (const limit::Quota& quota : std::span{charge.quotas}.first(charge.limits.size())) {
    if (!quota.allowed) wait = std::max(wait, quota.wait);
  }
  return wait;
}

store::Charge& add_overdraft(store::Batch& batch, const store::Charge& charge, base::Millis length) {
  store::Charge& overdraft = batch.add(charge);
  overdraft.overdraft = length;
  return overdraft;
}

}  // namespace

Waiter::Waiter(store::Store& store, Scheduler& scheduler, WaitQueues& queues, store::Batch& batch, std::stop_token stop,
               std::function<void()> done)
    : store_{store},
      scheduler_{scheduler},
      queues_{queues},
      batch_{batch},
      stop_{std::move(stop)},
      done_{std::move(done)},
      arrived_at_{batch.now.steady_ms} {}

Waiter::~Waiter() {
  if (entry_) queues_.leave(*entry_);
}

bool Waiter::start(bool may_queue) {
  if (!may_queue) last_attempt_ = LastAttempt::due;
  entry_.emplace(poster(&Waiter::on_wake));
  if (!send_attempt()) return false;
  if (is_final()) return true;
  post(&Waiter::on_answer);
  return false;
}

bool Waiter::send_attempt() {
  state_ = State::asking;
  woken_while_asking_ = false;
  if (last_attempt_ == LastAttempt::due) last_attempt_ = LastAttempt::made;
  for (store::Charge& charge : batch_.charges()) {
    if (charge.delay > 0) charge.ahead = queues_.ahead_of(*entry_, charge);
  }
  return store_.run(batch_, [this] { on_answer(); });
}

void Waiter::attempt() {
  if (send_attempt()) on_answer();
}

void Waiter::on_answer() {
  read_clock();
  if (!timer_) delayed_from_ = batch_.now.steady_ms;
  if (is_final()) return finish();
  if (last_attempt_ == LastAttempt::due) return attempt();
  if (stop_.stop_requested()) return give_up();
  if (!timer_) {
    timer_ = scheduler_.make_timer([this] {
      // A timer may be a moment early, and a clock that a caller sets does not move by itself.
      const base::Millis early = std::max<base::Millis>(timer_due_ - batch_.now.steady_ms, 0);
      batch_.now = {batch_.now.unix_ms + early, batch_.now.steady_ms + early};
      on_wake();
    });
    on_stop_.emplace(stop_, poster(&Waiter::on_wake));
  }
  store::Charge& charge = slowest_charge();
  may_reserve(charge) ? reserve_for(charge) : queue_for(charge);
}

// A refusal that has earned a ban needs one more attempt, since the store starts none while there is a delay.
bool Waiter::is_final() {
  if (batch_.allowed()) return true;
  const auto is_hopeless = [this](const store::Charge& charge) { return charge.refuses() && !may_wait_for(charge); };
  if (std::ranges::none_of(batch_.charges(), is_hopeless)) return last_attempt_ == LastAttempt::made;
  for (store::Charge& charge : batch_.charges()) {
    if (charge.refuses() && may_wait_for(charge)) {
      // It would only have delayed the request, so it does not speak for the refusal.
      charge.cause = store::Cause::none;
      for (limit::Quota& quota : charge.quotas) quota.wait = 0;
    } else if (charge.cause == store::Cause::limit && charge.ban > 0 && std::exchange(charge.delay, 0) > 0) {
      last_attempt_ = LastAttempt::due;
    }
  }
  return last_attempt_ != LastAttempt::due;
}

bool Waiter::may_wait_for(const store::Charge& charge) const {
  if (charge.delay == 0) return false;
  if (charge.cause == store::Cause::in_flight) return time_left_for(charge) > 0;
  return charge.cause == store::Cause::limit && longest_wait_of(charge) <= time_left_for(charge);
}

base::Millis Waiter::time_left_for(const store::Charge& charge) const {
  const base::Millis grace = has_slept_ && charge.cause == store::Cause::limit ? kGrace : 0;
  return delayed_from_ + charge.delay + grace - batch_.now.steady_ms;
}

store::Charge& Waiter::slowest_charge() {
  return *std::ranges::max_element(batch_.charges(), {}, [this](const store::Charge& charge) {
    return std::tuple{charge.refuses(), longest_wait_of(charge), -time_left_for(charge)};
  });
}

// Tokens that were held through a wait for something else would be used together, later, past the bucket's burst.
bool Waiter::may_reserve(const store::Charge& charge) const {
  const auto has_delay = [](const store::Charge& each) { return each.delay > 0; };
  return charge.limits.size() == 1 && charge.limits[0].algorithm == limit::Algorithm::bucket && charge.in_flight == 0 &&
         charge.ahead.requests == 0 && std::ranges::count_if(batch_.charges(), has_delay) == 1;
}

void Waiter::queue_for(store::Charge& charge) {
  if (awaited_ != &charge) {
    awaited_ = &charge;
    // Others may have joined since the store was asked, and what was given back meanwhile has woken nobody.
    return queues_.join(*entry_, charge, store_, scheduler_) ? attempt() : give_up();
  }
  state_ = State::queued;
  charge.delayed = true;
  if (woken_while_asking_) return on_wake();
  sleep(queues_.turn_of(*entry_).first ? time_to_next_attempt(charge) : time_left_for(charge));
}

base::Millis Waiter::time_to_next_attempt(const store::Charge& charge) {
  if (charge.cause == store::Cause::limit) return longest_wait_of(charge);
  if (charge.source != store::Source::redis) return time_left_for(charge);
  poll_interval_ = std::clamp(2 * poll_interval_, kShortestPoll, kLongestPoll);
  const auto shared_interval = kPollIntervalForEachKey * static_cast<base::Millis>(queues_.keys());
  return std::min(time_left_for(charge), std::max(poll_interval_, shared_interval));
}

void Waiter::reserve_for(store::Charge& charge) {
  awaited_ = &charge;
  overdraft_.restart(store::Operation::take, batch_.now);
  if (!queues_.join(*entry_, add_overdraft(overdraft_, charge, time_left_for(charge)), store_, scheduler_)) {
    return give_up();
  }
  if (store_.run(overdraft_, [this] { on_reserved(); })) on_reserved();
}

void Waiter::on_reserved() {
  read_clock();
  if (!overdraft_.allowed()) {
    // Others were quicker, so the wait is now too long: an ordinary refusal.
    awaited_->delay = 0;
    return give_up();
  }
  const store::Charge& paid = overdraft_.charges().front();
  const Reservation reservation{batch_.now.steady_ms + paid.quotas[0].wait, paid.source, paid.quotas[0].receipt};
  if (!queues_.add_reservation(*entry_, reservation)) {
    reservation_ = reservation;
    settle_reservation(false);
    return give_up();
  }
  state_ = State::reserved;
  awaited_->delayed = true;
  has_slept_ = true;
  timer_->stop();
  on_wake();
}

void Waiter::sleep(base::Millis time) {
  has_slept_ = true;
  timer_due_ = batch_.now.steady_ms + time;
  timer_->start(time);
}

void Waiter::on_wake() {
  woken_while_asking_ = state_ == State::asking;
  if (woken_while_asking_) return;
  read_clock();
  const WaitQueues::Turn turn = queues_.turn_of(*entry_);
  if (stop_.stop_requested() || !turn.queued) return give_up();
  if (state_ == State::reserved) return await_tokens(turn);
  const base::Millis time_left = time_left_for(*awaited_);
  turn.first || time_left <= 0 ? attempt() : sleep(time_left);
}

void Waiter::await_tokens(const WaitQueues::Turn& turn) {
  if (!turn.first) return;
  if (turn.ready_at > batch_.now.steady_ms) return sleep(turn.ready_at - batch_.now.steady_ms);
  reservation_ = queues_.take_reservation(*entry_);
  if (!reservation_) return give_up();
  awaited_->prepaid = true;
  last_attempt_ = LastAttempt::due;
  attempt();
}

// A client that is still there gets a fresh answer, with the wait as it is now.
void Waiter::give_up() {
  queues_.leave(*entry_);
  state_ = State::asking;
  last_attempt_ = LastAttempt::due;
  client_left_ = stop_.stop_requested();
  // Posted, so that what the queue gives back is there for whoever hears of this.
  client_left_ ? post(&Waiter::finish) : attempt();
}

void Waiter::finish() {
  queues_.leave(*entry_);
  settle_reservation(batch_.allowed());
  const auto done = std::move(done_);
  done();
}

void Waiter::settle_reservation(bool keep) {
  const std::optional<Reservation> reservation = std::exchange(reservation_, std::nullopt);
  if (!reservation) return;
  awaited_->prepaid = false;
  if (!keep) {
    overdraft_.restart(store::Operation::refund, batch_.now);
    reservation->restore(add_overdraft(overdraft_, *awaited_, 1));
    send_settlement(store_, &queues_, overdraft_);
  } else if (reservation->source == awaited_->source) {
    reservation->restore(*awaited_);
  }
}

void Waiter::read_clock() {
  if (const base::Instant now = scheduler_.now(); now.steady_ms > batch_.now.steady_ms) batch_.now = now;
}

std::function<void()> Waiter::poster(Step step) {
  return [&scheduler = scheduler_, weak = weak_from_this(), step] {
    scheduler.post([weak, step] {
      if (const std::shared_ptr<Waiter> waiter = weak.lock()) std::invoke(step, *waiter);
    });
  };
}

}  // namespace throttle::engine
