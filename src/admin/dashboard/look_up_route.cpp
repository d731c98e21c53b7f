#include "admin/dashboard/look_up_route.hpp"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>

#include "admin/dashboard/look_up_view.hpp"
#include "admin/dashboard/present_state.hpp"
#include "admin/respond.hpp"
#include "admin/views.hpp"
#include "base/errors.hpp"

namespace throttle::admin {
namespace {

constexpr std::size_t kMaxTypedBytes = 16'384;

/// The list of bans only suggests keys to peek at, so an older one will do.
constexpr int kRestsOfBanList = 3;

/// A plan that comes with requests is known only to the process that has seen them.
bool may_have_unseen_plans(const Context& context) {
  const policy::Policy& policy = *context.engine.policy;
  return context.backend.is_durable() && (!policy.client.plan_header.empty() || policy.client.jwt || policy.server.api);
}

void refuse_typed(http::Exchange& exchange, std::string_view fault) {
  exchange.respond_error(400, fmt::format("That names no client: {}.", fault));
}

}  // namespace

void LookUpRoute::serve(http::Exchange& exchange) {
  exchange.read_text(kMaxTypedBytes, [this, &exchange](std::string_view typed) {
    leads_.reset();
    policy_ = context_.engine.policy;
    try {
      client_.emplace(*policy_, typed);
    } catch (const base::UsageError& fault) {
      return refuse_typed(exchange, fault.what());
    }
    context_.earned_bans.when_fresh(context_.store_admin, kRestsOfBanList,
                                    [this, &exchange] { exchange.guard([&] { peek(exchange); }); });
  });
}

void LookUpRoute::peek(http::Exchange& exchange) {
  insight::Snapshot snapshot = context_.monitor.snapshot(0);
  refusals_ = take_refusals(snapshot);
  Leads& leads = leads_.emplace(*policy_, *client_);
  leads.add_refusals(refusals_);
  leads.add_bans(context_.earned_bans.list().bans);
  if (may_have_unseen_plans(context_)) leads.assume_plans();
  leads.assume_sign_in();
  work_.peek(leads.standings(), {}, guarded(exchange, [this, &exchange](bool /*answered*/) { answer(exchange); }));
}

void LookUpRoute::answer(http::Exchange& exchange) {
  boost::json::object view = look_up_view(context_, *policy_, *client_, *leads_);
  leads_.reset();  // It is large, under many rules.
  if (!client_->fault.empty() && view.at("keys").as_array().empty()) return refuse_typed(exchange, client_->fault);
  view["outage"] = work_.missed_redis() ? text_or_null(work_.failure("this is how this server alone judges it").message)
                                        : boost::json::value();
  respond(exchange, 200, kJsonType, boost::json::serialize(view));
}

}  // namespace throttle::admin
