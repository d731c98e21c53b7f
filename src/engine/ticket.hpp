#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <utility>
#include <vector>

#include "engine/admission.hpp"
#include "engine/ban_holds.hpp"
#include "engine/engine.hpp"

namespace throttle::engine {

class DeferredBans;
class Waiter;

/// How a request's life ends.
enum class Ending : std::uint8_t {
  served,     ///< The application had it, or may have: what it was charged stands.
  failed,     ///< The same, but no answer came: a cost that only the answer tells is nothing.
  unreached,  ///< The application could not be reached: `refund` and `reset` rules are given back.
  cancelled,  ///< It is taken back: every charge is given back.
};

/// What one request is charged, from its admission to its end. Every charge of every program is made and settled here.
///
///   start, add...  ->  decide: allow | wait | refuse  ->  settle(response)  ->  finish(ending)
///
/// The last two act once, whoever calls them how often, and a ticket that is restarted or destroyed finishes by itself.
/// Reuse one: it keeps its storage. It belongs to one thread at a time.
class Ticket {
 public:
  Ticket() = default;
  ~Ticket();
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;

  void start(const Engine& engine, store::Operation operation, base::Instant now);

  /// A charge on the rule's terms, for the caller to give its key. The rule and the limits must outlast the request.
  store::Charge& add(const policy::Rule& rule, std::span<const limit::Limit> limits, std::int64_t cost);
  void remove_last();
  template <typename Predicate>
  void remove_if(Predicate unwanted) {
    std::size_t kept = 0;
    for (store::Charge& charge : charges()) {
      if (unwanted(charge)) continue;
      notes_[kept] = note_of(charge);
      std::swap(charges()[kept++], charge);
    }
    while (notes_.size() > kept) remove_last();
  }

  /// After all other charges: one that only looks for the rule's ban, and that is dropped unless it finds one.
  store::Charge& add_ban_check(const policy::Rule& rule);
  /// Lets a take's charge wait this long, whatever its rule says. The engine must have a scheduler.
  void allow_delay(store::Charge& charge, base::Millis delay) {
    charge.delay = delay;
    may_wait_ = true;
  }
  /// Refuses a take that would have to wait, as a full queue does.
  void forbid_queueing() { may_queue_ = false; }
  /// Has the rule's `reset` only refund this charge.
  void forbid_reset(const store::Charge& charge) { note_of(charge).may_reset = false; }
  /// The charge is only a reserve, which `finish` replaces with its real cost.
  void defer_cost(const store::Charge& charge) { note_of(charge).costs_later = true; }
  bool costs_later(const store::Charge& charge) const { return note_of(charge).costs_later; }
  void set_real_cost(const store::Charge& charge, std::int64_t cost);
  /// For a request that will be settled or finished. Null: bans do not wait.
  void hold_bans_in(BanHolds* ban_holds) { ban_holds_ = ban_holds; }

  /// Optional, once all is added: see Store::prefetch.
  void prefetch() { store_->prefetch(batch_); }
  /// For a caller that reads the clock while the counters are being fetched.
  void set_time(base::Instant now) { batch_.now = now; }

  /// Asks the store, and waits where a rule's `delay` says so. Returns true if the admission is there already;
  /// otherwise calls `done` later, and this ticket must last until then. `stop` ends a wait with a refusal.
  bool decide(store::Store::Done done = {}, const std::stop_token& stop = {});
  /// In place of decide, for charges whose results the caller has kept from an earlier ticket.
  void resume() { awaits_status_ = open_ = true; }

  /// Just before decide, for a request that will report no response. The charge's place outlasts this process, for
  /// `lease`, and its rule's ban waits for it in `ban_holds`, if there are any.
  void prepare_hand_over(store::Charge& charge, base::Millis lease, BanHolds* ban_holds);
  /// Ends an allowed request here and leaves it unsettled, for a caller that has kept its charges. That caller must end
  /// the result, which is null if no ban waits for them.
  std::unique_ptr<DeferredBans> hand_over();
  /// In place of add and decide: goes on with a charge that was handed over, by any process and under any policy.
  /// What it views must outlast the request.
  store::Charge& take_over(const store::Charge& charge);

  /// Turns an allowed request into one that was refused for this cause. What it was charged stands.
  void overrule(const policy::Rule& rule, std::string_view key, store::Cause cause, base::Millis wait);

  const Admission& admission() const { return admission_; }

  /// Whether the application's answer matters even if the client leaves: to a rule's outcomes or its `in_flight`.
  bool needs_response() const { return holds_places_ || (awaits_status_ && depends_on_status_); }
  bool may_wait() const { return may_wait_; }
  /// Allowed, and not finished.
  bool is_open() const { return open_; }
  bool awaits_status() const { return awaits_status_; }
  bool holds_places() const { return holds_places_; }

  /// Reports the application's answer, for the rules that have `count`, `refund` or `reset`.
  void settle(const policy::Response& response, base::Instant now);

  /// Gives back one charge of an allowed request, with its place. It is left without limits, and settles nothing.
  void withdraw(store::Charge& charge, base::Instant now);

  /// Charges a refused request's `count` rules as if it had been answered with that status.
  void count_refusal(int status);

  /// Ends the request. Returns false if the store has yet to free its places or correct its costs, and then calls
  /// `done`, which is optional. The ticket is free at once.
  bool finish(Ending ending, base::Instant now, store::Store::Done done = {});

  base::Instant now() const { return batch_.now; }
  store::Operation operation() const { return batch_.operation; }
  std::span<store::Charge> charges() { return batch_.charges(); }
  std::span<const store::Charge> charges() const { return batch_.charges(); }
  const policy::Rule& rule_of(const store::Charge& charge) const { return *note_of(charge).rule; }

  /// On a Redis store: whether some charge was answered by the failure policy instead.
  bool missed_redis() const;

 private:
  /// What is kept beside each charge.
  struct Note {
    const policy::Rule* rule = nullptr;
    bool may_reset = true;
    bool costs_later = false;
    std::int64_t correction = 0;  ///< The real cost, less what was spent.
    policy::Effect effect = policy::Effect::keeps;
  };

  struct HeldBan {
    std::size_t charge = 0;
    BanHolds::Hold hold;
  };

  Note& note_of(const store::Charge& charge) { return notes_[&charge - charges().data()]; }
  const Note& note_of(const store::Charge& charge) const { return notes_[&charge - charges().data()]; }
  bool must_finish() const { return holds_places_ || has_corrections_ || !held_bans_.empty(); }
  void hold_bans();
  void hold_ban(store::Charge& charge);
  bool follow_up();
  bool start_earned_bans();
  bool overdraw();
  void note_overdrawn();
  void release_bans(base::Instant now);
  void close_holds(base::Instant now);
  bool send_back(policy::Effect effect, store::Store::Done done = {});
  void read_ban_checks();
  void send_effect(policy::Effect effect, store::Operation operation, base::Instant now);
  bool start_waiter(const std::stop_token& stop);
  void conclude_decision();
  void on_decided();
  bool charge_excess(base::Instant now, store::Store::Done done);
  bool give_back(Ending ending, bool unanswered, base::Instant now, store::Store::Done&& done);
  store::Charge& add_to_settlement(const store::Charge& charge, bool with_limits, bool with_place);

  store::Store* store_ = nullptr;
  Scheduler* scheduler_ = nullptr;
  WaitQueues* queues_ = nullptr;
  BanHolds* ban_holds_ = nullptr;
  store::OnFailure on_failure_ = store::OnFailure::local;

  store::Batch batch_;
  std::vector<Note> notes_;
  std::vector<HeldBan> held_bans_;
  store::Store::Done done_;
  std::shared_ptr<Waiter> waiter_;
  Admission admission_;
  store::Batch settlement_;

  bool may_wait_ = false;
  bool may_queue_ = true;
  bool depends_on_status_ = false;
  bool checks_bans_ = false;
  bool overdraws_ = false;
  bool open_ = false;
  bool awaits_status_ = false;
  bool holds_places_ = false;
  bool has_corrections_ = false;
};

}  // namespace throttle::engine
