#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "engine/scheduler.hpp"
#include "engine/wait_queues.hpp"
#include "store/store.hpp"

namespace throttle::engine {

/// Runs a take that has a `delay`, until it is allowed, refused for good, or its client leaves. Each attempt is all or
/// nothing, as any take is, so waiting can let nothing more through. In between it waits in the queue of the charge
/// that holds it up longest.
///
/// It starts on any thread, and goes on on the scheduler's.
class Waiter : public std::enable_shared_from_this<Waiter> {
 public:
  /// `done` may destroy the waiter.
  Waiter(store::Store& store, Scheduler& scheduler, WaitQueues& queues, store::Batch& batch, std::stop_token stop,
         std::function<void()> done);
  ~Waiter();
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

  /// Returns as Store::run does. The batch then has the last attempt's answers. Unless it `may_queue`, the first is the
  /// last.
  bool start(bool may_queue);

  base::Millis waited() const { return has_slept_ ? batch_.now.steady_ms - arrived_at_ : 0; }
  bool client_left() const { return client_left_; }

 private:
  enum class State : std::uint8_t { asking, queued, reserved };
  enum class LastAttempt : std::uint8_t { not_yet, due, made };

  bool send_attempt();
  void attempt();
  void on_answer();
  bool is_final();
  bool may_wait_for(const store::Charge& charge) const;
  base::Millis time_left_for(const store::Charge& charge) const;
  store::Charge& slowest_charge();
  bool may_reserve(const store::Charge& charge) const;

  void queue_for(store::Charge& charge);
  base::Millis time_to_next_attempt(const store::Charge& charge);
  void reserve_for(store::Charge& charge);
  void on_reserved();
  void sleep(base::Millis time);
  void on_wake();
  void await_tokens(const WaitQueues::Turn& turn);

  void give_up();
  void finish();
  void settle_reservation(bool keep);

  void read_clock();
  using Step = void (Waiter::*)();
  /// Runs `step` on the scheduler's thread, unless this is gone by then.
  void post(Step step) { poster(step)(); }
  /// The same, for any thread to call later.
  std::function<void()> poster(Step step);

  store::Store& store_;
  Scheduler& scheduler_;
  WaitQueues& queues_;
  store::Batch& batch_;
  std::stop_token stop_;
  std::function<void()> done_;

  const base::Millis arrived_at_;
  /// Delays count from the store's first answer, since the waits that it foresees count from then too.
  base::Millis delayed_from_ = arrived_at_;
  State state_ = State::asking;
  LastAttempt last_attempt_ = LastAttempt::not_yet;
  std::optional<WaitQueues::Entry> entry_;
  store::Charge* awaited_ = nullptr;        ///< Whose queue it is in.
  store::Batch overdraft_;                  ///< On the bucket of that charge.
  std::optional<Reservation> reservation_;  ///< Of that charge, once it is out of the queue's hands.

  std::unique_ptr<Scheduler::Timer> timer_;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
  base::Millis timer_due_ = 0;
  base::Millis poll_interval_ = 0;
  bool woken_while_asking_ = false;
  bool has_slept_ = false;
  bool client_left_ = false;
};

}  // namespace throttle::engine
