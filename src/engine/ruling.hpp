#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/known_addresses.hpp"
#include "engine/limit_picker.hpp"
#include "engine/local_reply.hpp"
#include "engine/metering.hpp"
#include "engine/ticket.hpp"
#include "engine/veto.hpp"
#include "policy/attributes.hpp"
#include "policy/caller.hpp"
#include "policy/matcher.hpp"

namespace throttle::engine {

/// One request's way through a policy, whichever program asks. It works out the charges, and has a Ticket make and
/// settle them; the observer hears of each step. Reuse one: it keeps its storage. It belongs to one thread at a time.
class Ruling {
 public:
  Ruling() = default;
  ~Ruling() { finish(Ending::served, now()); }
  Ruling(const Ruling&) = delete;
  Ruling& operator=(const Ruling&) = delete;

  /// Starts on an HTTP request, with a charge for each rule that matches. What the request views must last until the
  /// ruling has been settled, finished or reused; its body only until decide is called.
  void plan(const Engine& engine, const policy::Attributes& request, base::Instant now,
            store::Operation operation = store::Operation::take);
  /// Starts on a request for the caller's own standing, which spends nothing. Its reply is the report.
  void plan_standing(const Engine& engine, const policy::Attributes& request, base::Instant now);

  /// Starts with no request and no charges, for a caller that names rules and keys itself.
  void plan(const Engine& engine, store::Operation operation, base::Instant now);

  /// Whether the request's body, which it gave as unread, is needed. It must then be planned again, with the body.
  /// Deciding it first is optional: that spends nothing, and a refusal is final and spares reading the body.
  bool needs_body() const { return needs_body_; }
  /// Whether it is needed as a prompt, which may be far longer than a form.
  bool needs_prompt() const { return needs_prompt_; }

  /// Adds a rule of policy() to a planned request, keyed by its `by`, whether or not its `match` covers the request.
  /// `limits` are as for the third form.
  void add(const policy::Match& match, std::optional<std::span<const limit::Limit>> limits = {});
  /// Adds a charge on a canonical key; costs on one rule and key add up. A reset covers the counters of every plan.
  void add(const policy::Rule& rule, std::string_view key, std::string_view plan, std::int64_t cost);
  /// The same under limits of the caller's choosing, which must last as long as the request. Empty: unlimited.
  void add(const policy::Rule& rule, std::string_view key, std::span<const limit::Limit> limits, std::int64_t cost);
  /// The same for a key that has not been added yet. It refuses as one request would be refused, but spends nothing.
  void add_check(const policy::Rule& rule, std::string_view key, std::span<const limit::Limit> limits);

  /// The limits that the planned request's caller has on that key. They last as long as the request.
  std::span<const limit::Limit> limits_for(const policy::Rule& rule, std::string_view key) {
    return picker_.limits_for(rule, key, client_.plan, !client_.user.empty());
  }

  /// For a caller that has no request.
  LimitPicker& picker() { return picker_; }

  /// Whether the rule's `when` and `unless` let it cover the planned request, on the plan that its key has.
  bool meets_conditions(const policy::Match& match);

  /// For a request that is judged in stages, before decide: leaves out the charges that are another stage's.
  using ChargeTest = std::function<bool(const store::Charge&)>;
  void remove_if(const ChargeTest& unwanted);
  /// Leaves only the limits and bans that `is_certain`, and spends nothing on them. A refusal is final; a request that
  /// is allowed must be planned again.
  void refuse_early_by(const ChargeTest& is_certain);
  /// Once it is allowed: gives back those charges, and settles them no more.
  void withdraw_if(const ChargeTest& unwanted, base::Instant now);

  /// Ticket::prepare_hand_over for each of those charges.
  void prepare_hand_over(const Engine& engine, const ChargeTest& is_handed_over, base::Millis lease);

  /// These are the Ticket's.
  void prefetch();
  bool decide(store::Store::Done done = {}, const std::stop_token& stop = {});
  void settle(int status, base::Instant now, base::Fields headers = {});
  void count_refusal(int status) { ticket_.count_refusal(status); }
  bool finish(Ending ending, base::Instant now, store::Store::Done done = {});
  std::unique_ptr<DeferredBans> hand_over();

  /// Null unless the request has a cost that its response tells. Give it that response's body, between settle and
  /// finish.
  Metering* metering() { return is_metered_ ? metering_.get() : nullptr; }

  /// Before decide: see Ticket::forbid_queueing.
  void forbid_queueing() { ticket_.forbid_queueing(); }

  const Ticket& ticket() const { return ticket_; }
  const Admission& admission() const { return ticket_.admission(); }
  bool allowed() const { return admission().allowed; }
  /// Set if it was refused as shut out or unreadable, and not by a counter.
  const Veto& veto() const { return veto_; }
  base::Instant now() const { return ticket_.now(); }
  std::span<const store::Charge> charges() const { return ticket_.charges(); }
  const policy::Rule& rule_of(const store::Charge& charge) const { return ticket_.rule_of(charge); }

  /// The headers to send, and a refusal's status and body. Made on the first call.
  const LocalReply& reply();

  const policy::Policy& policy() const { return *policy_; }

  /// False for the second kind of plan, which leaves request() and client() empty.
  bool has_request() const { return has_request_; }
  /// Under forward-auth, the request that the proxy asks about.
  const policy::Attributes& request() const { return request_; }
  const policy::Caller& client() const { return client_; }

  /// The rules that cover the request, with those that do not count it: an exempt client, an "unlimited" key.
  std::span<const policy::Rule* const> matched() const { return matched_; }

 private:
  bool admit_caller(const Engine& engine, const policy::Attributes& request);
  void note_need_of_body(std::span<const policy::Match> matches);
  void reserve();
  void settle_costs(Ending ending);
  void add_match(const policy::Match& match, const std::span<const limit::Limit>* limits = nullptr);
  void remember(std::string_view spelling);
  void complete_plan();
  void keep_only_addresses();
  void add_ban_check(const policy::Rule& rule);
  bool charge(const std::stop_token& stop);
  void on_charged();
  void resume();
  store::Charge& add_charge(const policy::Rule& rule, std::span<const limit::Limit> limits, std::int64_t cost);
  bool keep_if_it_limits(store::Charge& last);
  void add_reset(const policy::Rule& rule, std::string_view key);

  std::shared_ptr<const policy::Policy> policy_;
  Observer* observer_ = nullptr;
  store::Store* store_ = nullptr;

  bool has_request_ = false;
  bool needs_body_ = false;
  bool needs_prompt_ = false;
  bool is_metered_ = false;
  bool plan_is_complete_ = false;
  bool only_refuses_ = false;
  bool reports_standing_ = false;
  policy::Attributes request_;
  std::string_view uncut_body_;
  policy::Caller client_;
  policy::Matcher matcher_;
  std::vector<const policy::Rule*> matched_;

  Veto veto_;
  KnownAddresses known_;
  std::unique_ptr<Metering> metering_;
  LimitPicker picker_;
  Ticket ticket_;
  store::Store::Done done_;

  LocalReply reply_;
  bool reply_made_ = false;
};

}  // namespace throttle::engine
