#include "admin/dashboard/overview.hpp"

#include <boost/json/serialize.hpp>
#include <numeric>

#include "admin/dashboard/key_spelling.hpp"
#include "admin/dashboard/rule_view.hpp"
#include "admin/dashboard/site_view.hpp"
#include "admin/policy_plans.hpp"
#include "admin/views.hpp"
#include "base/version.hpp"
#include "insight/finding_json.hpp"
#include "insight/history.hpp"

namespace throttle::admin {
namespace {

namespace json = boost::json;

// The dashboard is drawn every 2 seconds, whatever the size of the policy.
constexpr std::size_t kMostRulesShown = 100;
constexpr std::size_t kMostFindingsOfACode = 100;

json::object store_view(const store::Health& health, const store::Settings& settings) {
  return {{"name", base::valid_utf8(health.description)},
          {"is_redis", health.is_redis},
          {"unsaved_because", text_or_null(health.unsaved ? health.cause : "")},
          {"errors", health.errors},
          {"calls", std::accumulate(health.latency_counts.begin(), health.latency_counts.end(), std::int64_t{0})},
          {"latency_sum_us", health.latency_sum_us},
          {"keys", health.memory.keys},
          {"max_keys", settings.max_keys},
          {"evictions", health.memory.evictions}};
}

json::object causes_view(const insight::Snapshot& snapshot) {
  json::object view;
  for (std::size_t cause = 1; cause < store::kCauses; ++cause) {
    view[name_of(static_cast<store::Cause>(cause))] = snapshot.refused_by.at(cause);
  }
  return view;
}

json::object busy_key_view(const insight::RuleKey& entry) {
  return {{"rule", entry.rule}, {"key", spelt_key(entry.key)}, {"count", entry.count}};
}

void add_rules(json::object& view, const Context& context, const insight::Snapshot& snapshot, std::string_view filter) {
  const policy::Policy& policy = *context.engine.policy;
  const auto waiting = context.queues.waiting_by_rule();
  const auto waiting_for = [&](const std::string& name) { return waiting.contains(name) ? waiting.at(name) : 0; };

  std::vector<std::size_t> matching;
  std::optional<insight::Flow> flow;
  std::int64_t all_waiting = 0;
  for (std::size_t i = 0; i < snapshot.rules.size(); ++i) {
    const insight::RuleSnapshot& seen = snapshot.rules[i];
    const policy::Rule* const rule = policy.find_rule(seen.name);
    if (rule == nullptr) continue;  // A reload is on its way.
    if (filter.empty() || rule_fits(*rule, filter)) matching.push_back(i);
    if (rule->in_flight == 0 && rule->delay == 0) continue;
    flow = flow.value_or(insight::Flow{}) + seen.flow;
    all_waiting += waiting_for(seen.name);
  }
  view["flow"] = flow ? json::value(flow_view(*flow, all_waiting)) : json::value();
  view["rule_count"] = policy.rules.size();
  view["rules_matching"] = matching.size();
  std::vector<std::size_t> shown = insight::most_urgent(snapshot, std::move(matching), kMostRulesShown);
  std::ranges::sort(shown);
  view["rules"] = array_of(shown, [&](std::size_t i) {
    const insight::RuleSnapshot& seen = snapshot.rules[i];
    return rule_view(*policy.find_rule(seen.name), seen, waiting_for(seen.name));
  });
}

}  // namespace

std::string overview_json(const Context& context, std::string_view rule_filter) {
  const policy::Policy& policy = *context.engine.policy;
  const store::Health health = context.backend.health();
  context.monitor.set_health(health, base::now());
  const insight::Snapshot snapshot = context.monitor.snapshot(kMostRulesShown);
  const std::vector<insight::Finding> findings = context.monitor.findings(kMostFindingsOfACode);
  const Reloads reloads = context.reloads();
  json::object view{{"version", base::version()},
                    {"policy_file", text_or_null(policy.file)},
                    {"stopping", context.stopping},
                    {"reloads", reloads.applied},
                    {"reload_error", text_or_null(reloads.error)},
                    {"findings", insight::to_json_array(findings)},
                    {"most_findings_of_a_code", kMostFindingsOfACode},
                    {"addresses_unreliable", insight::addresses_unreliable(findings)},
                    {"store", store_view(health, policy.store)},
                    {"durable", context.backend.is_durable()},
                    {"connections", context.traffic.open_connections.load()},
                    {"denied_ranges", policy.client.deny.range_count()},
                    {"plan_names", array_of(plan_names(policy), base::valid_utf8)},
                    {"requests", snapshot.requests},
                    {"refused_by", causes_view(snapshot)},
                    {"step_ms", insight::kHistoryStep},
                    {"step_began_ms", snapshot.step_began},
                    {"history", history_view(snapshot.history)},
                    {"busiest", array_of(snapshot.busiest, busy_key_view)}};
  add_sites(view, context);
  add_rules(view, context, snapshot, rule_filter);
  return json::serialize(view);
}

}  // namespace throttle::admin
